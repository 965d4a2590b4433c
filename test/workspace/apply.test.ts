import { join } from 'node:path';
import { expect } from 'vitest';
import { expectOutcome, NO_REPAIRS, PARTS, part, shellWorkers, taskOf, test } from '../support/world.ts';
import { asOrdinaryUser, FINISH, FINISHED, verified } from './rig.ts';

const LINES = Array.from({ length: 20 }, (_, at) => `line ${at}\n`).join('');

test('the result lands beside the user’s own edits, once, from any directory', async ({ world }) => {
  world.init({ ...PARTS, long: LINES, same: 'x\n'.repeat(20), 'old/only': '' });
  await verified(world, `${FINISH}; sed -i 's/line 3$/theirs/' long; sed -i '10a y' same; rm -r old`, FINISHED);
  world.sh("sed -i 's/line 5$/mine/' long; chmod 700 long; chmod 600 parts/a; echo mine > parts/b; git add parts/b");
  const index = world.sh('cksum .git/index');
  const apply = () => world.fak(['ultracode', 'apply', '--json'], { cwd: join(world.repo, 'notes') });
  expect((await apply()).json).toMatchObject({ applied: ['long', 'old/only', 'parts/a', 'same'], already: false });
  expect(world.read('long')).toBe(LINES.replace('line 3\n', 'theirs\n').replace('line 5\n', 'mine\n'));
  expect([world.sh('stat -c %a long parts/a'), world.sh('cksum .git/index'), world.exists('old')]).toEqual([
    '700\n600',
    index,
    false,
  ]);
  const once = world.fingerprint();
  expect((await apply()).json.already).toBe(true);
  expect(world.fingerprint()).toBe(once);
});

test('whatever is in the way is named, and nothing is written', async ({ world, skip }) => {
  world.init({ ...PARTS, doomed: 'old\n', 'folder/old': '' });
  const script = `${FINISH}; rm -r doomed folder; touch folder fresh; mkdir deep; touch deep/new; echo new > parts/c; echo 4 >> notes/readme`;
  await verified(world, script, FINISHED);
  const ordinary = asOrdinaryUser(world);
  for (const [obstacle, path] of [
    ['echo mine > parts/c', 'parts/c'],
    ['rm parts/c', 'parts/c'],
    ['echo mine >> doomed', 'doomed'],
    ['echo mine > fresh', 'fresh'],
    ['touch deep', 'deep'],
    ['ln -s notes deep', 'deep'],
    ['touch folder/mine', 'folder/mine'],
    ['chmod 555 parts', 'parts/a'],
  ]) {
    skip(!ordinary && obstacle.startsWith('chmod'), 'no ordinary user can read this checkout');
    world.sh(`git reset -q --hard; git clean -fdq; ${obstacle}`);
    const before = world.fingerprint();
    const { code, stderr } = await world.ultracode('apply');
    expect([code, stderr], obstacle).toEqual([1, expect.stringContaining(` ${path} `)]);
    expect(world.fingerprint(), obstacle).toBe(before);
  }
});

test('diff prints a patch of the run’s own work, and the work of a rejected assignment', async ({ world }) => {
  world.init().write({ 'notes/readme': 'uncommitted\n' });
  const workers = shellWorkers({ a: String.raw`printf 'ready\0' > parts/a`, b: 'echo wrong > parts/b' });
  expectOutcome(await world.run(taskOf([part('a'), part('b')]), workers, NO_REPAIRS), 'partial');
  const { stdout } = await world.ultracode('diff');
  world.write({ '../patch': stdout });
  expect(world.sh('git apply --numstat --apply ../patch')).toBe('-\t-\tparts/a');
  expect(world.read('parts/a')).toBe('ready\0');
  expect((await world.ultracode('diff', '--assignment', 'b', '--json')).json.diff).toContain('+wrong');
  expect((await world.ultracode('diff', '--assignment', 'z')).code).toBe(2);
});

test('a later result takes back what only an earlier one changed', async ({ world }) => {
  const first = 'echo draft > draft; echo draft >> parts/b';
  const script = `${FINISH}; if [ -e draft ]; then rm draft; echo empty > parts/b; else ${first}; fi`;
  await verified(world.init(), script, FINISHED);
  expect([(await world.ultracode('apply')).code, world.exists('draft')]).toEqual([0, true]);
  await world.ultracode('resume', '--message', 'Drop the draft.');
  expect((await world.ultracode('apply', '--force')).code).toBe(0);
  expect(world.git('status', '--porcelain')).toBe('M parts/a');
});
