import { spawn } from 'node:child_process';
import { mkdirSync, rmdirSync, rmSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { errorCode, FakError } from '../support/errors.ts';
import { describeSystemError } from '../support/system-error.ts';

// A refresh token works once. If two agents renew a login at once, or one is killed before it has stored the new token,
// the user is logged out.

/** Both agents renew a token that has less than this left. */
export const RENEWAL_WINDOW_MS = 5 * 60_000;
/** An agent has given up on a renewal by then, so an older lock was left by a crash. */
const LONGEST_RENEWAL_MS = 90_000;
const POLL_MS = 50;

export interface Renewal {
  /** The agent's own directory. It holds the lock, so that all runs with this login share it. */
  home: string;
  /** The access token to replace. */
  token: string;
  /** Whether that token is still the stored one, as far as can be told. */
  isStored: () => boolean;
  /** A shell command that makes the agent renew its login. */
  command: string;
}

const triedAt = new Map<string, number>();

function stateOf(lock: string): 'free' | 'held' | 'abandoned' {
  const takenAt = statSync(lock, { throwIfNoEntry: false })?.mtimeMs;
  if (takenAt === undefined) return 'free';
  return Date.now() - takenAt < LONGEST_RENEWAL_MS ? 'held' : 'abandoned';
}

function take(lock: string): boolean {
  if (stateOf(lock) === 'abandoned') rmSync(lock, { recursive: true, force: true });
  try {
    mkdirSync(lock);
    return true;
  } catch (error) {
    if (errorCode(error) === 'EEXIST') return false;
    throw new FakError(`The login in ${dirname(lock)} cannot be renewed: ${describeSystemError(error)}.`);
  }
}

/**
 * Has the agent renew its login, in a process that outlives this one and that releases the lock itself. It waits for a
 * renewal that another turn or run has started. A token that could not be renewed is not tried again right away.
 */
export async function renewOnce({ home, token, isStored, command }: Renewal, signal?: AbortSignal): Promise<void> {
  const lock = join(home, 'fak-renewal.lock');
  while (isStored() && !signal?.aborted) {
    if (Date.now() - (triedAt.get(token) ?? 0) < LONGEST_RENEWAL_MS) {
      if (stateOf(lock) !== 'held') return;
    } else if (take(lock)) {
      if (!isStored()) return rmdirSync(lock);
      triedAt.set(token, Date.now());
      // The trap lets the command end its own process group.
      const script = `trap : TERM; ${command}; rmdir "$0"`;
      spawn('/bin/sh', ['-c', script, lock], { cwd: home, detached: true, stdio: 'ignore' })
        .on('error', () => rmdirSync(lock))
        .unref();
    }
    await sleep(POLL_MS);
  }
}

/** Waits while an agent holds its own lock for a renewal, so that it is not killed in the middle of one. */
export async function renewalEnded(lock: string | undefined): Promise<void> {
  const deadline = Date.now() + LONGEST_RENEWAL_MS;
  while (lock && stateOf(lock) === 'held' && Date.now() < deadline) await sleep(POLL_MS);
}
