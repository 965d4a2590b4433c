import { readdirSync } from 'node:fs';
import { describe, expect } from 'vitest';
import { homeOf } from '../../src/journal/layout.ts';
import { liveLeases } from '../../src/lease/table.ts';
import { cancelRun } from '../../src/run/cancel.ts';
import { findRepository } from '../../src/workspace/git/repository.ts';
import { canUnshare, replaceProgram, startContainer } from '../support/elsewhere.ts';
import { CHAIN, cachedCheckouts, crash, launchStalled, resumeToVerified } from '../support/stops.ts';
import { expectOutcome, part, shellWorkers, taskOf, test } from '../support/world.ts';

const halfOf = (world, { assignments }) => world.git('show', `${assignments[1].ref}:parts/b`);
const recordsOf = (world) => readdirSync(`${world.repo}/.git/fak/supervisors`);
const refusal = (code, pattern) => ({ code, stderr: expect.stringMatching(pattern) });

/** Makes the supervisor's record say that it ran on another host. */
function editHost(world, host) {
  const path = `.git/fak/supervisors/${recordsOf(world).find((name) => name.endsWith('.json'))}`;
  const record = JSON.parse(world.read(path));
  world.write({ [path]: JSON.stringify({ ...record, host: { ...record.host, ...host } }) });
}

describe.concurrent.runIf(canUnshare)('across process namespaces', () => {
  test.for(['host', 'container'])('a run on the %s is live for the other, who can cancel it', async (at, { world }) => {
    const container = await startContainer(world.init(), { sharedCache: true });
    const [owner, other] = at === 'host' ? [world, container] : [container, world];
    const { hang, id } = await launchStalled(owner);
    const cached = () => world.sh('ls -d ~/.cache/fak/*/checkouts/* ~/.cache/fak/*/runs/*/scratch/*');
    const before = cached();

    expect((await other.status()).state).toBe('running');
    expect(await other.ultracode('resume')).toMatchObject(refusal(1, /still running/));
    expect(await other.launch(CHAIN, shellWorkers())).toMatchObject(refusal(7, id));
    expect((await other.ultracode('clean', '--all', '--json')).json.kept).toEqual([{ run_id: id, reason: 'running' }]);
    world.sh('touch -d "40 days ago" ~/.cache/fak/*');
    expect((await other.fak(['internal', 'trim', `${world.home}/.cache/fak`])).code).toBe(0);
    expect(cached()).toBe(before);

    const second = ['run', '--task', world.taskFile(taskOf([part('c')])), '--json', shellWorkers()];
    expectOutcome(await other.ultracode(...second), 'verified');
    expect(cachedCheckouts(world).map((name) => name.replace(/^\w+-/, ''))).toEqual(['0', '1']);

    const { code, json } = await other.ultracode('cancel', id, '--json');
    expect([code, json.stopped, hang.alive(), halfOf(world, json)]).toEqual([0, 'cancelled', 0, 'half']);
    expect(recordsOf(world)).toEqual([]);
  });

  test('a suspended supervisor is live, is not signalled, and stops once it is continued', async ({ world }) => {
    const container = await startContainer(world.init());
    const { hang, id } = await launchStalled(container);
    const { supervisor_pid } = await world.status();
    await container.start('sh', '-c', `kill -STOP ${supervisor_pid}`);
    const repository = await findRepository(world.repo);
    const cancelling = cancelRun({ home: homeOf(repository.commonDir), id }, repository, { graceMs: 50 });
    await expect(cancelling).rejects.toThrow(/asked to stop, and has not/);
    expect([(await world.status()).state, hang.alive()]).toEqual(['running', 2]);
    await container.start('sh', '-c', `kill -CONT ${supervisor_pid}`);
    expect((await world.ultracode('wait', '--json')).json.stopped).toBe('cancelled');
  });

  test("the leases last until a killed supervisor's agents are dead", async ({ world }) => {
    const container = await startContainer(world.init());
    const { hang } = await launchStalled(world, '--no-sandbox');
    const [supervisor, reaper] = liveLeases(`${world.repo}/.git`)[0].holders;
    process.kill(reaper.pid, 'SIGSTOP');
    try {
      process.kill(supervisor.pid, 'SIGKILL');
      expect((await world.ultracode('wait', '--json')).json.stopped).toBe('crashed');
      expect([(await container.launch(CHAIN, shellWorkers())).code, hang.alive()]).toEqual([7, 2]);
    } finally {
      process.kill(reaper.pid, 'SIGCONT');
    }
    expect([(await container.ultracode('wait', '--json')).json.stopped, hang.alive()]).toEqual(['crashed', 0]);
  });

  test('a run whose container was stopped has crashed, and its work is kept', async ({ world }) => {
    const container = await startContainer(world.init());
    await launchStalled(container);
    await container.stop();
    expect((await world.status()).stopped).toBe('crashed');
    expect(world.git('show', `${(await resumeToVerified(world)).result.commit}:parts/b`)).toBe('half\nready');
  });

  test('without named pipes, the other side refuses to guess', async ({ world }) => {
    replaceProgram(world.init(), 'mkfifo', 'exit 1');
    const container = await startContainer(world);
    const { hang } = await launchStalled(world);
    expect(await container.status()).toMatchObject({ state: 'running', warnings: [{ code: 'unseen_supervisor' }] });
    expect(await container.ultracode('cancel')).toMatchObject(refusal(1, /--assume-dead/));
    expect(hang.alive()).toBe(2);
    await world.ultracode('cancel');
  });
});

describe.concurrent('liveness', () => {
  test.runIf(process.platform === 'linux')(
    'no agent inherits the pipes of a detached supervisor',
    async ({ world }) => {
      const workers = shellWorkers({ a: '! ls -l /proc/$$/fd | grep supervisors/ && echo ready > parts/a' });
      await world.init().launch(taskOf([part('a')]), workers, '--no-sandbox');
      expectOutcome(await world.ultracode('wait', '--json'), 'verified');
    },
  );

  test('without named pipes, a run is live, can be cancelled and can crash', async ({ world }) => {
    replaceProgram(world.init(), 'mkfifo', 'exit 1');
    const { hang } = await launchStalled(world);
    expect([recordsOf(world).length, (await world.run(CHAIN, shellWorkers())).code]).toEqual([1, 7]);
    expect([(await world.ultracode('cancel', '--json')).json.stopped, hang.alive()]).toEqual(['cancelled', 0]);
    await launchStalled(world);
    await crash(world);
    await resumeToVerified(world);
  });

  test('a run on another kernel counts as running until the user says that it is dead', async ({ world }) => {
    const { id } = await launchStalled(world.init());
    await crash(world);
    editHost(world, { boot: 'earlier', local: false });
    expect((await world.status()).stopped, 'this machine, rebooted').toBe('crashed');

    editHost(world, { machine: 'another' });
    expect(await world.status()).toMatchObject({ state: 'running', warnings: [{ code: 'unseen_supervisor' }] });
    for (const command of ['resume', 'cancel'])
      expect(await world.ultracode(command)).toMatchObject(refusal(1, /cancel .*--assume-dead/));
    expect((await world.run(CHAIN, shellWorkers())).code).toBe(7);
    expect((await world.ultracode('clean', '--all', '--json')).json.kept).toEqual([{ run_id: id, reason: 'running' }]);

    const { json } = await world.ultracode('cancel', '--assume-dead', '--json');
    expect([json.stopped, halfOf(world, json)]).toEqual(['cancelled', 'half']);
  });
});
