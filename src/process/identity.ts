import { execFileSync, spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import * as z from 'zod';
import * as field from '../support/field.ts';

export const ProcessId = z
  .object({
    pid: field.number('Its id, in its own namespace.'),
    started: field.text('When it started, as the system tells it.'),
  })
  .describe('A process. A pid alone may be reused.');
export type ProcessId = z.infer<typeof ProcessId>;

let bootId: string | undefined;

function startedAt(pid: number): string | undefined {
  try {
    if (process.platform !== 'linux') {
      const env = { PATH: '/bin:/usr/bin', LC_ALL: 'C', TZ: 'UTC' };
      const line = execFileSync('ps', ['-o', 'state=,lstart=', '-p', String(pid)], { encoding: 'utf8', env }).trim();
      return line.startsWith('Z') ? undefined : line.replace(/^\S+\s+/, '');
    }
    const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    bootId ??= readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim();
    return fields[0] === 'Z' || fields[0] === 'X' ? undefined : `${bootId}/${fields[19]}`;
  } catch {
    return undefined;
  }
}

/** A pid alone may be reused, so a process is named by its pid and the moment that it started. */
export function identify(pid: number): ProcessId {
  return { pid, started: startedAt(pid) ?? 'ended' };
}

export function isAlive({ pid, started }: ProcessId): boolean {
  return startedAt(pid) === started;
}

/** Whether a process is stopped, as by Ctrl-Z. */
export function isSuspended(pid: number): boolean {
  return spawnSync('ps', ['-o', 'state=', '-p', String(pid)], { encoding: 'utf8' }).stdout?.startsWith('T') ?? false;
}

/** For a process that someone else recorded by its pid alone. */
export function pidIsAlive(pid: number): boolean {
  return startedAt(pid) !== undefined;
}

/** Sends a signal to a process, or with a negative number to a group, that may have ended already. */
export function signalIfAlive(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch {
    // It has ended.
  }
}
