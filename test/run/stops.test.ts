import { describe } from 'vitest';
import { pidIsAlive } from '../../src/process/identity.ts';
import { packageFile } from '../../src/support/installation.ts';
import {
  CHAIN,
  entriesIn,
  inTwoHalves,
  killedAfter,
  launchStalled,
  processesIn,
  resumeToVerified,
  stall,
} from '../support/stops.ts';
import { eventually, expectOutcome, part, shellWorkers, taskOf, test } from '../support/world.ts';

/** Runs its arguments on a terminal, which it closes when its own input ends. Prints how they exited. */
const CLOSING_TERMINAL = `import os, pty, sys
pid, terminal = pty.fork()
if pid == 0: os.execv(sys.argv[1], sys.argv[1:])
sys.stdin.read()
os.close(terminal)
print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))`;

const halfOf = (world, { assignments }) => world.git('show', `${assignments[1].ref}:parts/b`);

async function expectResumesFromHalf(world, expect, ...flags) {
  const { result, assignments } = await resumeToVerified(world, ...flags);
  expect(world.git('show', `${result.commit}:parts/b`)).toBe('half\nready');
  expect(assignments.map(({ attempts }) => attempts)).toEqual([1, 1]);
}

describe.concurrent('cancel', () => {
  test('ends every process, pins the half-done work and frees the leases', async ({ world, expect }) => {
    const { hang, id } = await launchStalled(world.init());
    const { code, json } = await world.ultracode('cancel', '--json');
    expect([code, hang.alive(), pidIsAlive(json.supervisor_pid)]).toEqual([0, 0, false]);
    expect(json).toMatchObject({ state: 'attention', stopped: 'cancelled' });
    expect(json.assignments.map(({ state }) => state)).toEqual(['accepted', 'stopped']);
    expect(halfOf(world, json)).toBe('half');
    expectOutcome(await world.run(CHAIN, shellWorkers()), 'verified');
    await expectResumesFromHalf(world, expect, id);
  });

  test('works right after the launch, and again on the stopped run', async ({ world, expect }) => {
    const hang = stall();
    const { json } = await world.init().launch(taskOf(), shellWorkers({ '*': hang.command }));
    const [{ supervisor }] = entriesIn(
      `${world.repo}/.git/fak/fak-orchestration-runs/${json.launch.run_id}/journal.ndjson`,
    );
    // Sooner than any `cancel` could, perhaps before the supervisor listens for it.
    process.kill(supervisor.pid, 'SIGTERM');
    const first = await world.ultracode('cancel', '--json');
    expect([first.code, first.json.stopped, hang.alive()]).toEqual([0, 'cancelled', 0]);
    expect((await world.ultracode('cancel', '--json')).json).toEqual(first.json);
  });

  test('wakes a suspended supervisor, whose leases held meanwhile', async ({ world, expect }) => {
    const { hang } = await launchStalled(world.init());
    process.kill((await world.status()).supervisor_pid, 'SIGSTOP');
    expect((await world.run(CHAIN, shellWorkers())).code).toBe(7);
    const { json } = await world.ultracode('cancel', '--json');
    expect([json.stopped, hang.alive(), halfOf(world, json)]).toEqual(['cancelled', 0, 'half']);
  });

  test('pins what a crash left, even when it is asked twice at once', async ({ world, expect }) => {
    await launchStalled(world.init());
    process.kill((await world.status()).supervisor_pid, 'SIGKILL');
    const both = await Promise.all([1, 2].map(() => world.ultracode('cancel', '--json')));
    for (const { code, json } of both)
      expect([code, json.stopped, halfOf(world, json)]).toEqual([0, 'cancelled', 'half']);
  });

  test.for([
    ['setup', '--setup', 'true'],
    ['a check of the base', '--check', 'true'],
    ['a check of the result', '--check', 'grep -q ready parts/a'],
  ])('during %s blames nobody', async ([, flag, when], { world, expect }) => {
    const hang = stall();
    const command = `if [ -n "$STALL" ] && ${when}; then ${hang.command}; fi`;
    const task = world.init().taskFile(taskOf([part('a')]));
    const launch = ['ultracode', '--task', task, '--launch', shellWorkers(), '--env', 'STALL', flag, command];
    await world.fak(launch, { env: { STALL: '1' } });
    await hang.reached();
    const { json } = await world.ultracode('cancel', '--json');
    expect([json.stopped, hang.alive()]).toEqual(['cancelled', 0]);
    expect((await resumeToVerified(world)).assignments[0].attempts).toBe(1);
  });

  test('leaves a finished run as it is', async ({ world, expect }) => {
    const before = expectOutcome(await world.init().run(taskOf([part('a')]), shellWorkers()), 'verified');
    expect(await world.ultracode('cancel', '--json')).toMatchObject({ code: 0, json: before });
  });
});

describe.concurrent('a foreground run', () => {
  async function startStalled(world, options) {
    const hang = stall();
    const workers = shellWorkers({ b: inTwoHalves('b', hang) });
    const run = world.init().fak(['ultracode', 'run', '--task', world.taskFile(CHAIN), '--json', workers], options);
    await hang.reached();
    return { hang, child: run.child, ended: () => run };
  }

  test.for(['SIGINT', 'SIGTERM'])('is cancelled by %s to its group', async (signal, { world, expect }) => {
    const { hang, child, ended } = await startStalled(world, { detached: true });
    process.kill(-child.pid, signal);
    const status = expectOutcome(await ended(), 'unverified', { a: 'accepted', b: 'stopped' });
    expect([status.stopped, hang.alive(), halfOf(world, status)]).toEqual(['cancelled', 0, 'half']);
  });

  test('is cancelled when its terminal closes, and exits 1 for the status that it cannot print', async ({
    world,
    expect,
  }) => {
    const hang = stall();
    const fak = [
      process.execPath,
      packageFile('bin/fak.js'),
      'ultracode',
      'run',
      'Hang.',
      '--agent-command',
      hang.command,
    ];
    const terminal = world.init().start('python3', ['-c', CLOSING_TERMINAL, ...fak], { stdio: 'pipe' });
    await hang.reached();
    terminal.child.stdin.end();
    expect([(await terminal).stdout, hang.alive(), (await world.status()).stopped]).toEqual(['1\n', 0, 'cancelled']);
  });

  test('is cancelled when nobody reads its progress any more', async ({ world, expect }) => {
    const [first, second] = [stall(), stall()];
    const workers = shellWorkers({ a: inTwoHalves('a', first), b: inTwoHalves('b', second) });
    const run = world.init().run(taskOf([part('a'), part('b')]), workers);
    await Promise.all([first.reached(), second.reached()]);
    for (const pipe of [run.child.stdout, run.child.stderr]) pipe.destroy();
    first.release();
    expect((await run).code).toBe(6);
    const status = await world.status();
    expect([status.stopped, second.alive(), halfOf(world, status)]).toEqual(['cancelled', 0, 'half']);
  });

  test('stops at its deadline, and a resume has the whole time again', async ({ world, expect }) => {
    const hang = stall();
    const task = taskOf([part('a')]);
    const run = await world.init().run(task, shellWorkers({ a: hang.command }), '--max-wall', '1s');
    const { stopped } = expectOutcome(run, 'unverified');
    expect([stopped, hang.alive()]).toEqual(['deadline', 0]);
    await resumeToVerified(world, '--max-wall', '10m', shellWorkers());
  });
});

describe.concurrent('SIGKILL', () => {
  test.for([
    ['in the sandbox', [], []],
    ['without the sandbox', ['--no-sandbox'], []],
    ['in the sandbox, resumed without it', [], ['--no-sandbox']],
  ])('%s leaves no process and loses no work', async ([, flags, corrections], { world, expect }) => {
    const { hang } = await launchStalled(world.init(), flags);
    process.kill((await world.status()).supervisor_pid, 'SIGKILL');
    await eventually(() => hang.alive() + processesIn(world).length === 0);
    const crashed = expectOutcome(await world.ultracode('wait', '--json'), 'unverified', { b: 'stopped' });
    expect(crashed).toMatchObject({ state: 'attention', stopped: 'crashed' });
    await expectResumesFromHalf(world, expect, corrections);
  });

  test.for([[[]], [['--no-sandbox']]])(
    'while an agent is starting leaves none either %j',
    async ([flags], { world, expect }) => {
      const hang = stall();
      const run = ['run', 'Hang.', '--agent-command', hang.command, flags];
      expect((await killedAfter(world.init(), { spawning: hang.command }, ...run)).code).toBe(null);
      await world.ultracode('cancel');
      await eventually(() => hang.alive() + processesIn(world).length === 0);
    },
  );
});
