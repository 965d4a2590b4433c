import { describe, expect } from 'vitest';
import { attempts, each, pasteNext } from '../support/judged.ts';
import { complete, expectOutcome, NO_REPAIRS, part, shellWorkers, taskOf, test } from '../support/world.ts';

const CHAIN = taskOf([part('c', { after: ['b'] }), part('b', { after: ['a'] }), part('a')]);
const COPIES = { b: 'cp parts/a parts/b', c: 'cp parts/b parts/c' };
const ALL_READY = ['--check', 'sh check.sh'];
/** Nobody is asked to complete `c`. */
const SHORT = taskOf([part('a'), part('b', { write: ['parts/b', 'parts/c'] })]);

describe.concurrent('after', () => {
  test('a chain runs in its order, and gives one commit for each link', async ({ world }) => {
    const { result } = expectOutcome(await world.init().run(CHAIN, shellWorkers(COPIES)), 'verified');
    expect(world.git('log', '--reverse', '--format=', '--name-only', `HEAD..${result.ref}`)).toBe(
      'parts/a\nparts/b\nparts/c',
    );
  });

  test('nothing starts after work that fails its own check, until that is mended', async ({ world }) => {
    const workers = shellWorkers({ ...COPIES, a: attempts('echo wrong > parts/a', complete('a')) });
    const run = await world.init().run(CHAIN, workers, NO_REPAIRS);
    const status = expectOutcome(run, 'refuted', { a: 'check_failed', b: 'blocked', c: 'blocked' });
    expect(each(status, 'attempts')).toEqual({ a: 1, b: 0, c: 0 });
    expect(each(expectOutcome(await pasteNext(world, status), 'verified'), 'attempts')).toEqual({ a: 2, b: 1, c: 1 });
  });

  test('a repair sends the chain back to work, at no cost to its own rounds', async ({ world }) => {
    const workers = shellWorkers({
      ...COPIES,
      a: attempts('echo ready BROKEN > parts/a', 'echo ready again > parts/a'),
      b: attempts(COPIES.b, 'echo wrong > parts/b', COPIES.b),
    });
    const status = expectOutcome(await world.init().run(CHAIN, workers, '--check', 'sh guard.sh'), 'verified');
    expect(each(status, 'attempts')).toEqual({ a: 2, b: 3, c: 2 });
    expect(world.git('show', `${status.result.ref}:parts/c`)).toBe('ready again');
  });

  test('work that was built on a late rejection is left out with it', async ({ world }) => {
    const task = taskOf([part('a'), part('b', { after: ['a'] }), part('c')]);
    const run = await world
      .init()
      .run(task, shellWorkers({ a: 'echo ready BROKEN > parts/a' }), '--check', 'sh guard.sh', NO_REPAIRS);
    const { result } = expectOutcome(run, 'partial', { a: 'check_failed', b: 'blocked', c: 'accepted' });
    expect(world.git('diff', '--name-only', 'HEAD', result.ref)).toBe('parts/c');
  });
});

describe.concurrent('reconcile', () => {
  test('waits for repairs to be allowed, then starts from the combined work and is told the failure', async ({
    world,
  }) => {
    const workers = shellWorkers({ reconcile: 'grep -q "c is not ready" && cp parts/a parts/c' });
    const status = expectOutcome(await world.init().run(SHORT, workers, ALL_READY, NO_REPAIRS), 'refuted');
    expect(each(status, 'state')).toEqual({ a: 'accepted', b: 'accepted' });
    expect(status.result.ref).toMatch(/^refs\/fak\//);
    const again = expectOutcome(await pasteNext(world, status), 'verified');
    expect(again.assignments[2]).toMatchObject({
      id: 'reconcile',
      write: ['parts/a', 'parts/b', 'parts/c'],
      proof: 'check',
    });
  });

  test("keeps to the run's leases and to its checks, and may try again", async ({ world }) => {
    const reconcile = attempts(': > check.sh', 'echo wrong > parts/c', complete('c'));
    const run = await world.init().run(SHORT, shellWorkers({ reconcile }), ALL_READY);
    const status = expectOutcome(run, 'refuted', { a: 'accepted', b: 'accepted', reconcile: 'check_failed' });
    expect(status.outcome.reason).toBe('The check `sh check.sh` fails on the result.');
    expectOutcome(await pasteNext(world, status), 'verified', { reconcile: 'accepted' });
  });

  test('is not assigned when someone was rejected', async ({ world }) => {
    const status = expectOutcome(await world.init().run(taskOf(), shellWorkers({ c: 'true' }), ALL_READY), 'refuted');
    expect(each(status, 'reason')).toEqual({ a: null, b: null, c: 'no_effect' });
    expect(status.outcome.reason).toContain('which lacks c (no_effect)');
  });
});
