import { execFileSync, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import type { Socket } from 'node:net';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { ownCommand } from '../support/installation.ts';
import { identify, type ProcessId, signalIfAlive } from './identity.ts';
import { supervisedPipes } from './presence.ts';
import type { ProcessTree } from './supervise.ts';

/** The variable by which the processes of one tree are found. */
export const PROCESS_TAG = 'FAK_PROCESS_TAG';

function tagged(tag: string): number[] {
  const mark = `${PROCESS_TAG}=${tag}`;
  if (process.platform !== 'linux') {
    const table = execFileSync('/bin/ps', ['axeww', '-o', 'pid=,command='], { encoding: 'utf8', maxBuffer: 2 ** 28 });
    return table.split('\n').flatMap((line) => (line.includes(mark) ? [Number.parseInt(line, 10)] : []));
  }
  return readdirSync('/proc').flatMap((pid) => {
    try {
      return readFileSync(`/proc/${pid}/environ`, 'latin1').includes(mark) ? [Number(pid)] : [];
    } catch {
      return [];
    }
  });
}

/** Kills by group and by tag, since a process can leave its group or clear its environment. Doing both escapes. */
async function killTree(group: number, tag: string): Promise<void> {
  if (group) signalIfAlive(-group, 'SIGKILL');
  for (let left = tagged(tag); left.length > 0; left = tagged(tag)) {
    for (const pid of left.flatMap((each) => [-each, each])) signalIfAlive(pid, 'SIGKILL');
    await sleep(5);
  }
}

/** The reaper's own program: it reads which trees are running, and kills them when the supervisor's pipe closes. */
export async function reapOnHangUp(): Promise<void> {
  const running = new Map<string, number>();
  for await (const line of createInterface({ input: process.stdin })) {
    const [tag = '', group] = line.split(' ');
    if (group) running.set(tag, Number(group));
    else running.delete(tag);
  }
  await Promise.all([...running].map(([tag, group]) => killTree(group, tag)));
}

export interface Reaper {
  process: ProcessId;
  track(command: Omit<ProcessTree, 'watch'>): ProcessTree;
  /** Ends the reaper, and with it whatever is still tracked. */
  close(): void;
}

/** Where there is no process namespace, a second process kills the agents if the supervisor dies. */
export function startReaper(): Reaper {
  // It holds the supervisor's named pipes too, so that no lease is free until the agents are dead.
  const reaper = spawn(...ownCommand('internal', 'reap'), {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore', ...supervisedPipes()],
  });
  const orders = reaper.stdin as Socket;
  reaper.unref();
  orders.on('error', () => {}).unref();
  return {
    process: identify(reaper.pid ?? 0),
    close: () => orders.end(),
    track(command) {
      const tag = randomUUID();
      // The supervisor may die between starting a command and learning its group.
      orders.write(`${tag} 0\n`);
      return {
        ...command,
        env: { ...command.env, [PROCESS_TAG]: tag },
        watch({ pid }) {
          if (pid === undefined) return { kill() {}, cleanUp() {} };
          orders.write(`${tag} ${pid}\n`);
          return {
            kill: () => signalIfAlive(-pid, 'SIGKILL'),
            async cleanUp() {
              await killTree(pid, tag);
              orders.write(`${tag}\n`);
            },
          };
        },
      };
    },
  };
}
