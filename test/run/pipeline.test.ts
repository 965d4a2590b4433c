import { describe, expect } from 'vitest';
import { attempts, each, eventsOf, says } from '../support/judged.ts';
import { stall } from '../support/stops.ts';
import { complete, expectOutcome, NO_REPAIRS, part, shellWorkers, taskOf, test } from '../support/world.ts';

const WRONG = 'echo wrong > parts/a';
const NEEDS_B = part('a', { checks: ['sh check.sh a b'] });

/** Resolves once a run has printed this. */
const printed = ({ child }, words) =>
  new Promise((resolve) => {
    let all = '';
    child.stderr.on('data', (text) => (all += text).includes(words) && resolve(undefined));
  });

/** Runs a task in which `b` goes on working until the run has printed `words`. */
async function besideSlowSibling(world, assignments, scripts, words, ...flags) {
  const slow = stall();
  const workers = shellWorkers({ ...scripts, b: `${slow.command}; ${scripts.b ?? complete('b')}` });
  const run = world.init().run(taskOf([...assignments, part('b')]), workers, ...flags);
  await Promise.all([printed(run, words), slow.reached()]);
  slow.release();
  return run;
}

describe.concurrent('while a sibling still works', () => {
  test('wrong work is checked and repaired, and told that it was checked early', async ({ world }) => {
    const a = attempts(WRONG, `grep -q "before the other assignments were all done" && ${complete('a')}`);
    const run = await besideSlowSibling(world, [part('a')], { a }, 'a: started attempt 2');
    const status = expectOutcome(run, 'verified');
    expect([each(status, 'attempts'), each(status, 'proof')]).toEqual([
      { a: 2, b: 1 },
      { a: 'check', b: 'check' },
    ]);
  });

  test('work that only lacked the sibling stands, whatever became of its repair', async ({ world }) => {
    const a = attempts(complete('a'), `${WRONG}; ${says({ status: 'blocked', summary: 'Where is b?' })}`);
    const status = expectOutcome(await besideSlowSibling(world, [NEEDS_B], { a }, 'a: asks'), 'verified');
    expect(world.git('show', `${status.result.ref}:parts/a`)).toBe('ready');
    expect(status.assignments[0]).toMatchObject({ attempts: 2, ref: expect.stringMatching(/effects\/a\/1$/) });
  });

  test('a repair that was not needed does not use up the round', async ({ world }) => {
    const a = attempts('echo ready BROKEN > parts/a', 'true', complete('a'));
    const run = await besideSlowSibling(world, [NEEDS_B], { a }, 'a: started attempt 2', '--check', 'sh guard.sh');
    expect(each(expectOutcome(run, 'verified'), 'attempts')).toEqual({ a: 3, b: 1 });
  });

  test('work that fails on the whole too stays rejected', async ({ world }) => {
    const run = await besideSlowSibling(world, [part('a')], { a: WRONG }, 'a: started attempt 2');
    const status = expectOutcome(run, 'partial', { a: 'check_failed', b: 'accepted' });
    expect([each(status, 'attempts'), eventsOf(status, 'reinstated')]).toEqual([{ a: 2, b: 1 }, []]);
  });

  test('what waits for work that only lacked the sibling starts after all', async ({ world }) => {
    const chain = [NEEDS_B, part('c', { after: ['a'] })];
    const run = await besideSlowSibling(world, chain, {}, 'a: rejected', NO_REPAIRS);
    expect(each(expectOutcome(run, 'verified'), 'attempts')).toEqual({ a: 1, b: 1, c: 1 });
  });

  test('an early check that has not ended is dropped when the last work comes in', async ({ world }) => {
    const [slow, hang] = [stall(), stall()];
    const check = `sh check.sh a || exit; sh check.sh b || ${hang.command}`;
    const workers = shellWorkers({ b: `${slow.command}; ${complete('b')}` });
    const run = world.init().run(taskOf([part('a', { checks: [check] }), part('b')]), workers);
    await Promise.all([hang.reached(), slow.reached()]);
    slow.release();
    expect(each(expectOutcome(await run, 'verified'), 'attempts')).toEqual({ a: 1, b: 1 });
  });
});
