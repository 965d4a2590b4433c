import { describe, expect, vi } from 'vitest';
import { BaseChecksStore } from '../../src/jobs/base-checks-store.ts';
import { emptyReport } from '../../src/runners/report.ts';
import { eventsOf } from '../support/judged.ts';
import { expectOutcome, NO_REPAIRS, PARTS, part, shellWorkers, taskOf, test } from '../support/world.ts';

const ranOnBase = (status, command) => {
  const { tree } = eventsOf(status, 'launched')[0].base;
  return eventsOf(status, 'checked').some((run) => run.command === command && run.tree === tree && !run.reused);
};

describe.concurrent('the next run on an unchanged base', () => {
  test('checks it again only where a failure is to be proof, or a variable differs', async ({ world }) => {
    world.init({ ...PARTS, 'fak.yaml': 'checks: [echo GUARDED; sh guard.sh]\n' }).write({ 'notes/readme': 'edited\n' });
    const guard = 'echo GUARDED; sh guard.sh';
    const run = async (...flags) =>
      expectOutcome(await world.run(taskOf([part('a')]), shellWorkers(), ...flags), 'verified');
    expect(ranOnBase(await run(), guard)).toBe(true);
    const second = await run();
    expect([ranOnBase(second, guard), ranOnBase(second, 'sh check.sh a')]).toEqual([false, true]);
    const { log_path } = eventsOf(second, 'checked').find(({ reused }) => reused);
    expect([log_path.includes(second.run_id), world.read(log_path)]).toEqual([
      true,
      expect.stringContaining('GUARDED'),
    ]);
    world.env.COLOUR = 'red';
    expect(ranOnBase(await run('--env', 'COLOUR'), guard)).toBe(true);
  });

  test('blames nobody for what has changed on the machine since', async ({ world }) => {
    const tool = `${world.root}/tools/tool`;
    world.init({ ...PARTS, 'fak.yaml': `checks: [test -e ${tool}]\n` }).write({ [tool]: '' });
    const run = () => world.run(taskOf([part('a')]), shellWorkers(), '--no-sandbox', NO_REPAIRS);
    expectOutcome(await run(), 'verified');
    world.sh(`rm ${tool}`);
    const { checks } = expectOutcome(await run(), 'unverified', { a: 'accepted' });
    expect(checks[0]).toMatchObject({ base: 'failed', result: 'failed' });
  });

  test('finds proof in a check beside the repository that the user has rewritten since', async ({ world }) => {
    const script = `${world.root}/tools/check.sh`;
    world.init(PARTS).write({ [script]: 'true\n', 'parts/a': 'ready\n' });
    const verify = () => world.fak(['verify', '--check', `sh ${script}`, '--allow-read', `${world.root}/tools`]);
    expect((await verify()).code).toBe(6);
    world.write({ [script]: 'grep -q ready parts/a\n' });
    expect((await verify()).code).toBe(0);
  });
});

describe('within one process', () => {
  const base = { commit: 'c', tree: 't' };
  const job = { tree: { ...base, changes: [] }, command: 'test' };
  const runOf = (state, ...failed) => {
    const tests = failed.map((name) => ({ file: 'f', name, status: 'failed' }));
    return {
      state,
      log_path: '/none.log',
      tail: '',
      ended_at: Date.now(),
      reports: [{ ...emptyReport('any'), tests }],
    };
  };

  function storesIn(world, onTestFinished) {
    vi.stubEnv('XDG_CACHE_HOME', world.home);
    onTestFinished(() => void vi.unstubAllEnvs());
    const repository = { root: world.repo, gitDir: `${world.repo}/.git`, commonDir: `${world.repo}/.git` };
    const { signal } = new AbortController();
    return (more) => new BaseChecksStore({ repository, base, logs: world.root, since: 0, signal, ...more });
  }

  test('runs at once share one check, and make it again if its owner is cancelled', async ({
    world,
    onTestFinished,
  }) => {
    const open = storesIn(world, onTestFinished);
    const check = vi.fn(async () => [runOf('failed')]);
    const cancelled = open().orRun(job, 'shared', () => Promise.reject(new Error('Cancelled')));
    const others = [open(), open(), open()].map((store) => store.orRun(job, 'shared', check));
    await expect(cancelled).rejects.toThrow('Cancelled');
    expect((await Promise.all(others)).map(([{ state }]) => state)).toEqual(['failed', 'failed', 'failed']);
    expect(check).toHaveBeenCalledOnce();
  });

  test.for([
    ['a pass', [runOf('passed')], false, true],
    ['the same failing tests', [runOf('failed', 'x'), runOf('passed', 'x')], false, true],
    ['a pass, after a remedy', [runOf('passed')], true, false],
    ['a pass of last week', [{ ...runOf('passed'), ended_at: Date.now() - 7 * 86_400_000 }], false, false],
    ['a flaky test', [runOf('failed', 'x'), runOf('passed')], false, false],
    ['a failure that names no test', [runOf('failed'), runOf('failed')], false, false],
  ])('what a later command takes over: %s', async ([, runs, afresh, isReused], { world, onTestFinished }) => {
    const open = storesIn(world, onTestFinished);
    const first = open();
    await first.orRun(job, 'key', async () => runs);
    await first.saveAfter(async () => {});
    const [run] = await open({ since: Date.now() + 1, afresh }).orRun(job, 'key', async () => runs);
    expect(run.reused ?? false).toBe(isReused);
  });

  test('nothing is kept of a tree that was damaged', async ({ world, onTestFinished }) => {
    const open = storesIn(world, onTestFinished);
    const first = open();
    await first.orRun(job, 'key', async () => [runOf('passed')]);
    await expect(first.saveAfter(() => Promise.reject(new Error('Damaged')))).rejects.toThrow('Damaged');
    expect(await open().orRun(job, 'key', async () => [runOf('failed')])).toMatchObject([{ state: 'failed' }]);
  });
});
