// Races processes for one lease whose holder is dead: node bench/lease-race.js [CONTENDERS] [ROUNDS]
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import lockfile from 'proper-lockfile';
import { loadSource } from './load-source.js';

const { Leases, identify } = await loadSource('lease/table.ts', 'process/identity.ts');
/** Time for every contender to hear of a round before it starts. */
const NOTICE_MS = 20;

/** For each way to lock: what a dead holder leaves, and one try to take over, which gives a release if it worked. */
const LOCKS = {
  fak: {
    leave(directory, dead) {
      const seats = [{ run: 'dead', holders: [dead], checkout: 0, paths: ['src'] }];
      mkdirSync(join(directory, 'fak/leases'), { recursive: true });
      writeFileSync(join(directory, 'fak/leases/1'), JSON.stringify({ schema: 'fak-leases/1', seats }));
    },
    async take(directory) {
      const leases = new Leases(directory, `run-${process.pid}`, identify(process.pid));
      return leases.take(['src']) ? undefined : () => leases.release();
    },
  },
  proper_lockfile_alone: {
    leave(directory) {
      mkdirSync(join(directory, 'src.lock'), { recursive: true });
      utimesSync(join(directory, 'src.lock'), 0, 0);
    },
    take: (directory) =>
      lockfile.lock(join(directory, 'src'), { realpath: false, onCompromised() {} }).catch(() => undefined),
  },
};

function contend() {
  let release;
  process.on('message', async ({ kind, directory, at }) => {
    await Promise.allSettled([release?.()]);
    if (kind) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, at - Date.now());
    release = kind && (await LOCKS[kind].take(directory));
    process.send(release !== undefined);
  });
  process.send('ready');
}

async function race(count, rounds) {
  const start = () => fork(fileURLToPath(import.meta.url), ['contend']);
  const heard = async (child) => (await once(child, 'message'))[0];
  const [victim, ...contenders] = Array.from({ length: count + 1 }, start);
  await Promise.all([victim, ...contenders].map(heard));
  const dead = identify(victim.pid);
  victim.kill('SIGKILL');
  await once(victim, 'exit');
  const tell = (message) => Promise.all(contenders.map(async (child) => child.send(message) && heard(child)));

  const root = mkdtempSync(join(tmpdir(), 'fak-bench-'));
  const results = {};
  for (const [kind, lock] of Object.entries(LOCKS)) {
    const holders = [];
    for (let round = 0; round < rounds; round++) {
      const directory = join(root, `${kind}-${round}`);
      lock.leave(directory, dead);
      // Nobody lets go until all have answered, so those that say yes hold it at the same time.
      holders.push((await tell({ kind, directory, at: Date.now() + NOTICE_MS })).filter(Boolean).length);
      await tell({});
    }
    results[kind] = {
      rounds_with_no_holder: holders.filter((held) => held === 0).length,
      rounds_with_several_holders: holders.filter((held) => held > 1).length,
      most_holders: Math.max(...holders),
    };
  }
  for (const child of contenders) child.disconnect();
  rmSync(root, { recursive: true });
  return results;
}

if (process.argv[2] === 'contend') contend();
else {
  const [contenders = 16, rounds = 300] = process.argv.slice(2).map(Number);
  const results = await race(contenders, rounds);
  const command = 'node bench/lease-race.js > witnesses/lease-race.json';
  const machine = `${process.platform}, ${availableParallelism()} cores, Node ${process.versions.node}`;
  console.log(JSON.stringify({ command, machine, contenders, rounds, ...results }, null, 2));
  process.exitCode = results.fak.rounds_with_several_holders + results.fak.rounds_with_no_holder > 0 ? 1 : 0;
}
