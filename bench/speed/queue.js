// `queue:job,recovery` measures only those. ITEMS and CHECK_SECONDS size the wave.
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  FAK,
  fakRun,
  interleaved,
  makeRepository,
  rounded,
  SCRATCH,
  sh,
  start,
  target,
  taskFile,
  timed,
  write,
} from '../rig.js';

const ITEMS = Number(process.env.ITEMS ?? 32);
const CHECK_SECONDS = Number(process.env.CHECK_SECONDS ?? 6);
const SLOTS = 2;
const CHAIN = Array.from({ length: 10 }, (_, at) => `p${at}`);

function said({ child }, pattern) {
  let output = '';
  return new Promise((resolve, reject) => {
    for (const stream of [child.stdout, child.stderr])
      stream.on('data', (text) => pattern.test((output += text)) && resolve());
    child.on('close', () => reject(new Error(`It ended without saying ${pattern}:\n${output}`)));
  });
}

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return port;
}

let homes = 0;

/** Lends `work` the flag for a new Redis, and a way to add a worker with a home of its own. */
async function withQueue(work) {
  const port = await freePort();
  const queue = ['--queue', `redis://127.0.0.1:${port}`];
  const started = [start(['redis-server', '--bind', '127.0.0.1', '--port', String(port), '--save', ''], SCRATCH)];
  const killAll = () => started.forEach(({ child }) => void child.kill('SIGKILL'));
  process.once('exit', killAll);
  await said(started[0], /Ready to accept/);
  async function addWorker() {
    const home = join(SCRATCH, `worker-${homes++}`);
    mkdirSync(home);
    const worker = start([...FAK, 'worker', ...queue, '--slots', String(SLOTS)], home, { HOME: home });
    started.push(worker);
    await said(worker, /is ready for jobs/);
    return { child: worker.child };
  }
  return work(queue, addWorker).finally(killAll);
}

/** Each item adds a file and a test of it, so each is verified on its own tests. */
function timeWave(workers) {
  const root = makeRepository(`wave-${workers}`);
  write(join(root, 'fak.yaml'), `checks: ["sleep ${CHECK_SECONDS}; node --test"]\n`);
  write(join(root, 'test/first.test.js'), "require('node:test')('first', () => {});\n");
  sh(root, 'git add -A; git commit -qm Tests');
  const items = Array.from({ length: ITEMS }, (_, at) => `- [ ] Add file ${at + 1}\n`);
  const backlog = write(join(SCRATCH, 'TODO.md'), items.join(''));
  const test = `require('node:test')('$FAK_ITEM', () => require('node:assert').ok(require('node:fs').existsSync('parts/$FAK_ITEM')));`;
  const agent = `echo ready > parts/$FAK_ITEM; echo "${test}" > test/$FAK_ITEM.test.js`;
  return withQueue(async (queue, addWorker) => {
    await Promise.all(Array.from({ length: workers }, addWorker));
    const atOnce = ['--max-workers', String(2 * 4 * SLOTS + 1)];
    return rounded((await timed([...FAK, 'wave', backlog, '--agent-command', agent, ...atOnce, ...queue], root)).ms);
  });
}

async function wave() {
  const wave_ms = { 'one worker': await timeWave(1), 'four workers': await timeWave(4) };
  const speedUp = rounded(wave_ms['one worker'] / wave_ms['four workers'], 2);
  return {
    targets: [target(`a wave of ${ITEMS} items on one worker, over four`, speedUp, { least: 3.5 })],
    wave_ms,
    check_seconds: CHECK_SECONDS,
  };
}

/** Each assignment comes after the last, so no job hides behind another, and each has a tree that has to travel. */
function job() {
  const root = makeRepository('job', 1000, CHAIN);
  const task = taskFile(CHAIN, (id) => ({ after: CHAIN.slice(0, CHAIN.indexOf(id)).slice(-1) }));
  const run = (round) => [...fakRun(task, `echo ready ${round} > parts/$id`), '--check-concurrency', '1'];
  return withQueue(async (queue, addWorker) => {
    const worker = await addWorker();
    let jobs = 0;
    worker.child.stderr.on('data', (text) => (jobs += String(text).match(/: (check|command works) /g)?.length ?? 0));
    const times = await interleaved(5, {
      local: (round) => timed(run(round), root),
      queued(round) {
        jobs = 0;
        return timed([...run(round), ...queue], root);
      },
    });
    const extra = rounded((times.queued.median_ms - times.local.median_ms) / jobs);
    return {
      targets: [target('what a turn or a check costs more than a local one, in ms', extra, { most: 100 })],
      jobs_in_a_run: jobs,
      times,
    };
  });
}

async function secondsUntil(isSo) {
  const begun = performance.now();
  while (!isSo()) await sleep(100);
  return rounded((performance.now() - begun) / 1000);
}

/** A worker dies in a turn and a check. Then the launcher dies. */
function recovery() {
  const root = makeRepository('recovery');
  const [turn, check] = [`sleep 600.${process.pid}1`, `sleep 600.${process.pid}2`];
  const pidOf = (command) => sh(root, `pgrep -fx '${command}' || true`);
  const task = taskFile(['a'], () => ({ checks: [check] }));
  return withQueue(async (queue, addWorker) => {
    const first = await addWorker();
    const launcher = start([...fakRun(task, turn), ...queue], root);
    await secondsUntil(() => pidOf(turn) && pidOf(check));
    await addWorker();
    const before = new Map([turn, check].map((command) => [command, pidOf(command)]));
    const restart = (command) => secondsUntil(() => !['', before.get(command)].includes(pidOf(command)));
    first.child.kill('SIGKILL');
    const [ofTurn, ofCheck] = await Promise.all([restart(turn), restart(check)]);
    launcher.child.kill('SIGKILL');
    const ofAgent = await secondsUntil(() => !pidOf(turn) && !pidOf(check));
    return {
      targets: [
        target("seconds until a dead worker's turn starts again", ofTurn, { most: 15 }),
        target("seconds until a dead worker's check starts again", ofCheck, { most: 15 }),
        target('seconds until a worker has ended the jobs of a dead launcher', ofAgent, { most: 15 }),
      ],
    };
  });
}

const CASES = { wave, job, recovery };

export async function measure(cases = Object.keys(CASES)) {
  const witness = { targets: [] };
  for (const name of cases) {
    if (!CASES[name]) throw new Error(`There is no case ${name}. Choose from: ${Object.keys(CASES).join(', ')}.`);
    const { targets, ...figures } = await CASES[name]();
    witness.targets.push(...targets);
    Object.assign(witness, figures);
  }
  return witness;
}
