import { utimesSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { copiedStore } from '../../src/workspace/trees/copied.ts';
import { AGE_MARKER, WatchedStore } from '../../src/workspace/trees/damage.ts';
import { idle, resumeToVerified, stall } from '../support/stops.ts';
import { eventually, expectOutcome, PARTS, part, shellWorkers, taskOf, test } from '../support/world.ts';
import { FINISH, FINISHED, MODES, verified } from './rig.ts';

const CLEAN = 'find "$HOME/.cache" -type f ! -newer "$HOME/cutoff" -delete';

/** Returns once the file system's clock has moved on, so that what is written next is newer than all before. */
const nextTick = (world) =>
  world.sh('cd; touch before cutoff; until [ -n "$(find cutoff -newer before)" ]; do touch cutoff; done');

describe.for(['overlay', 'no sandbox'])('%s', (mode) => {
  test('a cleaner stops the run, its deletions are nobody’s work, and a resume mends it', async ({ world }) => {
    const flags = MODES[mode](world.init());
    await verified(world, FINISH, FINISHED, { flags });
    nextTick(world);
    const hang = stall();
    const worker = `${FINISH}; git rev-parse -q --verify go || ${hang.command}; echo more >> notes/readme`;
    const run = world.run(taskOf([part('a', { write: ['.'] })]), shellWorkers({ a: worker }), flags);
    await hang.reached();
    await eventually(async () => (await world.status()).checks[0].base === 'failed');
    // The run deletes the tree of that check meanwhile, so `find` may miss a directory that it has listed.
    world.sh(`${CLEAN} || true; git tag go`);
    hang.release();
    const stopped = expectOutcome(await run, 'unverified');
    expect([stopped.stopped, stopped.outcome.reason]).toEqual(['environment', expect.stringContaining('cleaner')]);

    const { assignments, result } = await resumeToVerified(world);
    expect(assignments[0].changed).toEqual(['notes/readme', 'parts/a']);
    expect(world.git('show', `${result.commit}:notes/readme`)).toBe(`${PARTS['notes/readme']}more`);
  });

  test('what a cleaner takes from a stopped run is mended', async ({ world }) => {
    const flags = MODES[mode](world.init());
    await verified(world, FINISH, FINISHED, { flags });
    nextTick(world);
    const hang = stall();
    const worker = `test -e moved || { mv notes moved; ${hang.command}; }; ${FINISH}`;
    const run = world.run(taskOf([part('a', { write: ['.'] })]), shellWorkers({ a: worker }), flags);
    await hang.reached();
    await world.ultracode('cancel');
    await run;
    await idle(world);
    world.sh(CLEAN);
    const { assignments } = await resumeToVerified(world);
    expect(assignments[0].changed).toEqual(['moved/readme', 'notes/readme', 'parts/a']);
  });
});

const DAMAGES = [
  ['nothing', 'true', false],
  ['a file of the cached checkout is deleted', 'rm base/files/test/a', true],
  ['a dependency is rewritten', 'echo junk > base/files/node_modules/b', true],
  ['the whole checkout is deleted', 'rm -r base/files', true],
  ['what a setup built is deleted', 'rm prepared/files/built', true],
  ['a cleaner has been in the tree of a check', `rm check/${AGE_MARKER}`, true],
  ['a check deletes its own files', 'rm -r check/files/test', false],
];

// A small tree and a large one are looked through in different ways.
test.for([0, 101].flatMap((files) => DAMAGES.map((each) => [files, ...each])))(
  'damage is found after the trees are gone, with %i more files: %s',
  async ([files, , damage, isFound], { world }) => {
    world.write(Object.fromEntries(Array.from({ length: files }, (_, at) => [`base/files/many/${at}`, ''])));
    world.write({ 'base/files/test/a': '', 'base/files/node_modules/b': '', [`base/${AGE_MARKER}`]: '' });
    const at = (name) => join(world.repo, name);
    const nextYear = Date.now() / 1000 + 365 * 86_400;
    utimesSync(at('base/files/test/a'), nextYear, nextYear);
    const store = new WatchedStore(copiedStore({ base: at('base'), included: [], snapshot: undefined }));
    const prepared = await store.fork(store.root, at('prepared'));
    world.write({ 'prepared/files/built': '' });
    const check = await store.fork(prepared, at('check'));
    store.assertIntact();
    nextTick(world);
    world.sh(damage);
    check.discard();
    prepared.discard();
    if (isFound) expect(() => store.assertIntact()).toThrow(expect.objectContaining({ cause: 'environment' }));
    else expect(() => store.assertIntact()).not.toThrow();
  },
);

test('a git that outlives a killed run writes nothing into the checkout of the next', async ({ world }) => {
  // While `hold` exists, the filter keeps git in the middle of the checkout.
  const hang = stall();
  world.init({ ...PARTS, '.gitattributes': 'check.sh filter=slow\n', 'parts/old': '' });
  world.git('config', 'filter.slow.smudge', `if rm ../hold 2>/dev/null; then ${hang.command}; fi; cat`);
  world.sh('touch ../hold');
  const killed = world.run(taskOf([part('a')]), shellWorkers());
  await hang.reached();
  killed.child.kill('SIGKILL');
  await killed;
  world.sh('git rm -q parts/old; git commit -qm Gone');
  await verified(world, FINISH, FINISHED);
  const checkout = () => world.sh('cd "$HOME"/.cache/fak/*/checkouts/*-0; find files index -type f -exec cksum {} +');
  const before = checkout();
  hang.release();
  await idle(world);
  expect(checkout()).toBe(before);
});
