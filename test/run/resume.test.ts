import { describe } from 'vitest';
import { firstCaller } from '../support/first-caller.ts';
import {
  CHAIN,
  entriesIn,
  idle,
  inTwoHalves,
  killedAfter,
  launchStalled,
  resumeToVerified,
  stall,
} from '../support/stops.ts';
import { complete, eventually, expectOutcome, NO_REPAIRS, part, shellWorkers, taskOf, test } from '../support/world.ts';

const ONE = taskOf([part('a')]);

describe.concurrent('resume', () => {
  test('of a running run is refused, and of two at once only one starts', async ({ world, expect }) => {
    const hang = stall();
    await world.init().launch(ONE, shellWorkers({ a: `${hang.command}; ${complete('a')}` }));
    await hang.reached();
    expect(await world.ultracode('resume')).toMatchObject({ code: 1, stderr: expect.stringMatching(/still running/) });
    await world.ultracode('cancel');

    const both = [1, 2].map(() => world.ultracode('resume', '--json'));
    expect(await Promise.race(both)).toMatchObject({ code: 1, stderr: expect.stringMatching(/still running/) });
    await hang.reached();
    hang.release();
    const { journal_path } = expectOutcome(
      (await Promise.all(both)).find(({ json }) => json),
      'verified',
    );
    expect(entriesIn(journal_path).filter(({ type }) => type === 'resumed')).toHaveLength(1);
  });

  test('exits 7 while another run holds its leases, and changes nothing', async ({ world, expect }) => {
    const { id } = await launchStalled(world.init());
    const { json: stopped } = await world.ultracode('cancel', '--json');
    const rival = await launchStalled(world);
    expect(await world.ultracode('resume', id)).toMatchObject({ code: 7, stderr: expect.stringContaining(rival.id) });
    expect(await world.status(id)).toEqual(stopped);
    await world.ultracode('cancel', rival.id);
    await resumeToVerified(world, id);
  });

  test('of a solo run that was waiting for its lease waits again', async ({ world, expect }) => {
    const holder = await launchStalled(world.init());
    const { json } = await world.launch(ONE, shellWorkers({ single: complete('a') }), '--solo');
    const waiting = () => eventually(async () => (await world.status()).phase?.name === 'leasing');
    await waiting();
    expect((await world.ultracode('cancel', '--json')).json).toMatchObject({ stopped: 'cancelled', workers: [] });
    const resumed = resumeToVerified(world, json.launch.run_id);
    await Promise.race([waiting(), resumed]);
    holder.hang.release();
    expect((await resumed).assignments).toMatchObject([{ id: 'single', attempts: 1 }]);
  });

  test('of a finished run only prints it; a message asks for more', async ({ world, expect }) => {
    const workers = shellWorkers({ 'follow-up-1': 'grep -q "Now b" && grep -q ready parts/a && echo ready > parts/b' });
    const first = expectOutcome(await world.init().run(ONE, workers, '--check', 'sh check.sh a'), 'verified');
    expect(await resumeToVerified(world)).toEqual(first);
    const { json } = await world.ultracode('resume', '--message', 'Now b.', '--json');
    expect(json.assignments).toMatchObject([
      { id: 'a', attempts: 1 },
      { id: 'follow-up-1', state: 'accepted', changed: ['parts/b'] },
    ]);
    expect(world.git('show', `${json.result.commit}:parts/a`, `${json.result.commit}:parts/b`)).toBe('ready\nready');
  });

  test('gives a message to the worker that it names, and refuses a wrong name', async ({ world, expect }) => {
    const workers = shellWorkers({ b: `grep -q Ultramarine && ${complete('b')}; true` });
    expectOutcome(await world.init().run(CHAIN, workers, NO_REPAIRS), 'partial', { b: 'no_effect' });
    const wrong = await world.ultracode('resume', '--assignment', 'z', '--message', 'Hello.');
    expect(wrong).toMatchObject({ code: 2, stderr: expect.stringMatching(/no assignment z\. It has a, b/) });
    const { assignments } = await resumeToVerified(world, '--assignment', 'b', '--message', 'Ultramarine.');
    expect(assignments.map(({ attempts }) => attempts)).toEqual([1, 2]);
  });

  test('takes a corrected setup after the environment stopped the run', async ({ world, expect }) => {
    const stopped = expectOutcome(await world.init().run(ONE, shellWorkers(), '--setup', 'exit 3'), 'unverified');
    expect(stopped.stopped).toBe('environment');
    await resumeToVerified(world, '--setup', 'true');
  });

  test('does not forget that a check was flaky before the stop', async ({ world, expect }) => {
    const [once, first, hang] = [await firstCaller(), await firstCaller(), stall()];
    const flaky = `! grep -q ready parts/a || ! ${once.command}`;
    const slow = `! grep -q ready parts/a || ! ${first.command} || ${hang.command}`;
    const checks = ['--check', flaky, '--check', slow, ...once.flags, ...first.flags, '--check-concurrency', '2'];
    await world.init().fak(['ultracode', '--task', world.taskFile(ONE), '--launch', shellWorkers(), checks]);
    await hang.reached();
    const { journal_path } = await world.status();
    await eventually(() => entriesIn(journal_path).filter(({ command }) => command === flaky).length === 3);
    await world.ultracode('cancel');
    const status = expectOutcome(await world.ultracode('resume', '--json'), 'unverified');
    expect(status.checks[0].result).toBe('flaky');
  });

  test('goes on from the pinned work when the cache is gone', async ({ world, expect }) => {
    await launchStalled(world.init());
    await world.ultracode('cancel');
    world.sh('mv ~/.cache ~/gone');
    expect(world.git('show', `${(await resumeToVerified(world)).result.commit}:parts/b`)).toBe('half\nready');
  });

  test('gets past the lock of a git that died with the machine', async ({ world }) => {
    await killedAfter(world.init(), { type: 'turn_ended' }, 'run', '--task', world.taskFile(ONE), shellWorkers());
    world.write({ [`.git/refs/fak/${(await world.status()).run_id}/effects/a/1.lock`]: '' });
    await resumeToVerified(world);
  });

  test('in a copy of the repository leaves the original alone', async ({ world, expect }) => {
    const workers = shellWorkers({ a: inTwoHalves('a', { command: 'true' }) });
    await killedAfter(world.init(), { type: 'read_back' }, 'run', '--task', world.taskFile(ONE), workers);
    await idle(world);
    world.sh('cp -a . ../copy');
    const refs = world.git('for-each-ref');
    const copied = await world.fak(['ultracode', 'resume', (await world.status()).run_id, '--json'], {
      cwd: `${world.root}/copy`,
    });
    const { result } = expectOutcome(copied, 'verified');
    expect(world.git('-C', '../copy', 'rev-parse', result.ref)).toBe(result.commit);
    expect(world.git('for-each-ref')).toBe(refs);
  });
});
