import { readFileSync } from 'node:fs';
import { signalIfAlive } from '../../src/process/identity.ts';
import { packageFile } from '../../src/support/installation.ts';
import { processesWhere, sleeperPids } from './processes.ts';
import { eventually, expectOutcome, part, shellWorkers, taskOf } from './world.ts';

/** The sandboxes, gits and deletions that are at work in a world. */
export const processesIn = (world) => processesWhere((line) => line.includes(`${world.root}/`));

/** Resolves once they have all ended. A run deletes its scratch files in the background, after it has returned. */
export const idle = (world) => eventually(() => processesIn(world).length === 0);

/** The names of the cached checkouts, in all the caches of a world. */
export const cachedCheckouts = (world) => world.sh('basename -a ~/.cache/fak/*/checkouts/* | sort').split('\n');

let stalls = 0;

/** A shell command that hangs in two processes, one of them in a session of its own, until it is released. */
export function stall() {
  const seconds = `${process.pid}${String(stalls++).padStart(3, '0')}.5`;
  const pids = () => sleeperPids(seconds);
  return {
    command: `{ setsid sleep ${seconds} & sleep ${seconds}; }`,
    alive: () => pids().length,
    reached: () => eventually(() => pids().length >= 2),
    release() {
      for (const pid of pids()) signalIfAlive(pid, 'SIGTERM');
    },
  };
}

export const CHAIN = taskOf([part('a'), part('b', { after: ['a'] })]);

/** A worker that stalls half way, and that can finish only by going on from that half. */
export const inTwoHalves = (id, { command }) =>
  `grep -q half parts/${id} || { echo half > parts/${id}; ${command}; }; echo ready >> parts/${id}`;

/** Launches CHAIN, and returns once `a` is done and `b` hangs half way. */
export async function launchStalled(world, ...flags) {
  const hang = stall();
  const { json } = await world.launch(CHAIN, shellWorkers({ b: inTwoHalves('b', hang) }), ...flags);
  await hang.reached();
  return { hang, id: json.launch.run_id };
}

/** Kills the newest run's supervisor, and returns once its processes are gone. */
export async function crash(world) {
  process.kill((await world.status()).supervisor_pid, 'SIGKILL');
  await idle(world);
}

export async function resumeToVerified(world, ...flags) {
  return expectOutcome(await world.ultracode('resume', '--json', ...flags), 'verified');
}

export const entriesIn = (journal) =>
  readFileSync(journal, 'utf8')
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));

/** Runs `fak ultracode`, and kills it right after the nth journal line that it writes, the nth of one type, or a spawn. */
export function killedAfter(world, { nth = 1, type = '', spawning }, ...args) {
  const preload = ['--require', packageFile('test/support/kill-self.cjs')];
  return world.start(process.execPath, [...preload, packageFile('bin/fak.js'), 'ultracode', ...args.flat()], {
    env: spawning ? { KILL_SPAWNING: spawning } : { KILL_NTH: String(nth), KILL_TYPE: type },
  });
}
