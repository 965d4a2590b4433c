import { describe, expect } from 'vitest';
import { isNamedLikeSecret } from '../../src/support/secret-names.ts';
import { expectOutcome, PARTS, test } from '../support/world.ts';
import { FINISH, FINISHED, MODES, verified, work } from './rig.ts';

test('examples, templates and code are no secrets', () => {
  const secrets =
    '.env app/.env.local prod.env tls/server.PEM id_ed25519 id_rsa_work .npmrc secrets.yaml a/credentials.json';
  const others = '.env.example .env.local.sample example.env .env.d.ts id_ed25519.pub en/auth.json env.js secrets.py';
  expect(`${secrets} ${others}`.split(' ').filter(isNamedLikeSecret)).toEqual(secrets.split(' '));
});

describe.for(['overlay', 'no sandbox'])('%s', (mode) => {
  test('an untracked secret enters no workspace unless it is listed, and never git', async ({ world }) => {
    world.init({ ...PARTS, '.worktreeinclude': '.env.test\n', 'certs/tracked.pem': 'public\n' });
    const secrets = { '.env': 'PRIVATE 1\n', 'deploy/id_rsa': 'PRIVATE 2\n', '.env.test': 'PRIVATE 3\n' };
    world.write({ ...secrets, '.env.example': 'KEY=\n' });
    world.git('add', '--intent-to-add', 'deploy/id_rsa');
    const sees = 'test ! -e .env -a ! -e deploy/id_rsa -a -e .env.example && grep -q 3 .env.test';
    const script = `${sees} || exit; ${FINISH}; cp .env.test .env; cp .env.test .env.local; echo more >> .env.test
      mv certs tls; echo wanted > wanted.key`;
    const options = { flags: MODES[mode](world), artifacts: ['wanted.key'] };
    const { assignments, warnings } = await verified(world, script, `${sees} && ${FINISHED}`, options);
    expect(assignments[0].changed).toEqual(['certs/tracked.pem', 'parts/a', 'tls/tracked.pem', 'wanted.key']);
    expect(warnings.find(({ code }) => code === 'untracked_secret').message).toContain(': .env, deploy/id_rsa.');

    world.write({ 'wanted.key': 'PRIVATE 4\n' });
    expect((await world.ultracode('apply')).stderr).toContain('wanted.key');
    world.sh('rm wanted.key');
    expect((await world.ultracode('apply')).code).toBe(0);
    expect(Object.keys(secrets).map(world.read)).toEqual(Object.values(secrets));
    expect(world.git('cat-file', '--batch-all-objects', '--batch')).not.toContain('PRIVATE');
  });
});

test('a secret of the user’s stays out even as an artifact', async ({ world }) => {
  world.init({ ...PARTS, '.worktreeinclude': '.env\n', '.gitignore': '.env\n' }).write({ '.env': 'PRIVATE\n' });
  const run = await work(world, `${FINISH}; echo more >> .env`, FINISHED, { artifacts: ['.env'] });
  expectOutcome(run, 'refuted', { fix: 'missing_artifact' });
  expect(world.git('cat-file', '--batch-all-objects', '--batch')).not.toContain('PRIVATE');
});
