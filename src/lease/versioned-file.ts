import { randomUUID } from 'node:crypto';
import { linkSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { errorCode } from '../support/errors.ts';
import { listIfThere, privateDirectory, readIfThere } from '../support/files.ts';

const KEPT_VERSIONS = 8;

const versionsIn = (directory: string): number[] => listIfThere(directory).map(Number).filter(Number.isInteger);

/** The newest version. The versions are files named by their number. */
export function readVersioned(directory: string): { number: number; text: string; outdated: number[] } {
  for (;;) {
    const numbers = versionsIn(directory);
    const number = Math.max(0, ...numbers);
    const text = number === 0 ? '' : readIfThere(join(directory, String(number)));
    // A stalled writer may reuse the number of a deleted version. The highest is never deleted, so it can be trusted.
    if (text === undefined || Math.max(0, ...versionsIn(directory)) !== number) continue;
    return { number, text, outdated: numbers.filter((old) => old <= number - KEPT_VERSIONS) };
  }
}

/**
 * Changes a text that many processes share, with no lock that a dead or stalled one could hold: only one of them can
 * `link()` the next number. A stalled one may link a number that was long deleted, so `change` must be idempotent,
 * and is applied until the newest version needs no change. proper-lockfile would admit several holders when a stale
 * lock is taken over, and takes a sleeping laptop for a dead one.
 */
export function updateVersioned(directory: string, change: (text: string) => string): void {
  for (;;) {
    const { number, text, outdated } = readVersioned(directory);
    const next = change(text);
    if (next === text) return;
    const draft = join(privateDirectory(directory), `draft-${randomUUID()}`);
    try {
      writeFileSync(draft, next, { mode: 0o600 });
      linkSync(draft, join(directory, String(number + 1)));
      for (const old of outdated) rmSync(join(directory, String(old)), { force: true });
    } catch (error) {
      if (errorCode(error) !== 'EEXIST') throw error;
    } finally {
      rmSync(draft, { force: true });
    }
  }
}
