import { expect } from 'vitest';
import { expectOutcome, test } from '../support/world.ts';
import { FINISH, FINISHED, verified, work } from './rig.ts';

const BY_ATTEMPT = `${FINISH}; echo "attempt $FAK_ATTEMPT" >> parts/a`;
const goOn = async (world) =>
  expectOutcome(await world.ultracode('resume', '--json', '--assignment', 'fix', '--message', 'Again.'), 'verified')
    .result;

test('--base and --branch give one commit by the user, on that base', async ({ world }) => {
  world.init().sh('git tag -a v1 -m One; echo later > parts/b; git commit -qam Later; echo mine > uncommitted');
  const flags = ['--base', 'v1', '--branch', 'fix/a'];
  const { run_id } = await verified(world, FINISH, `${FINISHED} && ! grep later parts/b`, { flags });
  expect(world.git('log', '--format=%an|%s|%(trailers:key=Fak-Run,valueonly)', 'v1..fix/a')).toBe(
    `Tester|Fix it|${run_id}`,
  );
  for (const refused of ['--branch=fix/a', '--branch=fix', '--branch=a..b', '--base=nowhere'])
    expect((await work(world, FINISH, FINISHED, { flags: [refused] })).code, refused).toBe(2);
});

test('a run that goes on moves its branch, and applies over its earlier result', async ({ world }) => {
  const { result: first } = await verified(world.init(), BY_ATTEMPT, FINISHED);
  await world.ultracode('apply');
  const second = await goOn(world);
  expect([second.ref, world.git('rev-parse', first.ref)]).toEqual([first.ref, second.commit]);
  expect((await world.ultracode('apply')).code).toBe(0);
  expect(world.read('parts/a')).toBe('ready\nattempt 2\n');
});

test.for([
  ['checked out', 'git checkout -q mine'],
  ['begun to rebase', 'git worktree add -q ../other mine; ! git -C ../other rebase -q --exec false mine~'],
  ['built on', 'git branch -f mine $(git commit-tree -p mine -m More mine^{tree})'],
])('a branch that the user has %s stays where it is', async ([, script], { world }) => {
  const { run_id } = await verified(world.init(), BY_ATTEMPT, FINISHED, { flags: ['--branch', 'mine'] });
  world.sh(script);
  const state = () => [world.git('rev-parse', 'mine'), world.fingerprint()];
  const before = state();
  expect((await goOn(world)).ref).toBe(`refs/heads/fak-${run_id}`);
  expect(state()).toEqual(before);
});
