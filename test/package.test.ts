import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect } from 'vitest';
import { packageFile } from '../src/support/installation.ts';
import { expectOutcome, test } from './support/world.ts';

test('the tarball holds only what it needs, and its demo catches a false claim', async ({ world }) => {
  const pack = ['pack', '--ignore-scripts', '--json', '--pack-destination', world.root];
  const [{ filename, files }] = JSON.parse(
    execFileSync('npm', pack, { cwd: packageFile(), encoding: 'utf8', stdio: 'pipe' }),
  );
  const tops = new Set(files.map(({ path }) => path.replace(/^(fixtures\/\w+|[^/]+).*/, '$1')));
  expect([...tops].sort((a, b) => a.localeCompare(b))).toEqual([
    'bin',
    'CHANGELOG.md',
    'dist',
    'fixtures/demo',
    'LICENSE',
    'package.json',
    'README.md',
    'schemas',
    'skills',
  ]);

  const prefix = join(world.root, 'installed');
  const install = await world.start('npm', [
    'install',
    '--global',
    '--offline',
    '--prefix',
    prefix,
    join(world.root, filename),
  ]);
  expect(install.code, install.stderr).toBe(0);
  const fak = (args, env) => world.start(join(prefix, 'bin/fak'), args, { env });
  expect((await fak(['--help'])).stdout).toContain('ultracode run');

  const demo = await fak(['ultracode', 'demo', '--json'], {
    CODEX_API_KEY: undefined,
    ANTHROPIC_API_KEY: undefined,
    TMPDIR: world.root,
  });
  const status = expectOutcome(demo, 'verified', { slug: 'accepted', wrap: 'accepted', duration: 'accepted' });
  expect(demo.stderr).toContain('is scripted');
  expect(status.timeline.find(({ reason }) => reason)).toMatchObject({
    assignment: 'duration',
    reason: 'check_failed',
    claim: expect.stringContaining('All tests pass'),
  });
  expect((await world.paste(`${status.outcome.next} && npm test`)).code).toBe(0);
});
