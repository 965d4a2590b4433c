import { expect } from 'vitest';
import { commit, completed } from '../batch/landing/rig.ts';
import { test } from '../support/world.ts';

test('land says where the work is now, and how it got there', async ({ world }) => {
  world.init();
  const landed = async () => {
    const { stdout, code } = await world.fak(['land']);
    expect([code, stdout]).toEqual([
      0,
      expect.stringContaining(`on main as ${world.git('rev-parse', '--short=10', 'main')}`),
    ]);
    return stdout;
  };
  await completed(world, 'a');
  expect(await landed()).toMatch(/^landed {2}on main .* · orch-\w{8}\n.* nothing ran again\.\n\nNext\n {2}git diff /);

  await completed(world, 'b');
  commit(world, { 'notes/readme': 'moved\n' });
  expect(await landed()).toMatch(/\nThe work was replayed .*\n\nChecks.*\n.*passed {2}sh check.sh b/);

  await completed(world, 'c', { others: { land: "printf 'mine\\nready\\n' > parts/c" } });
  commit(world, { 'parts/c': 'mine\n' });
  expect(await landed()).toMatch(/a worker mended it.*\nMended {3}by the assignment land/s);
  expect((await world.fak(['status'])).stdout).toMatch(/^Orchestration orch-\w+ - complete/);
});
