// While a wave is going, only its supervisor may resume an item's run. Other processes ask for that with a file.
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { groupDirectory } from '../../journal/group.ts';
import type { RunLocation } from '../../journal/layout.ts';
import { shortDigest } from '../../support/digest.ts';
import { listIfThere, privateDirectory, replaceFile } from '../../support/files.ts';

const directoryOf = (wave: RunLocation): string => join(groupDirectory(wave), 'reopen');

const requestPath = (wave: RunLocation, item: string): string => join(directoryOf(wave), shortDigest(item));

export function askToReopen(wave: RunLocation, item: string): void {
  privateDirectory(directoryOf(wave));
  replaceFile(requestPath(wave, item), '');
}

export const isAskedFor = (wave: RunLocation, item: string): boolean => existsSync(requestPath(wave, item));

/** Passes on those of the items that were asked for, and then forgets them. A kill between the two only repeats a request. */
export function takeRequests(wave: RunLocation, items: () => string[], take: (asked: string[]) => void): void {
  const names = listIfThere(directoryOf(wave));
  const asked = names.length > 0 ? items().filter((item) => names.includes(shortDigest(item))) : [];
  if (asked.length > 0) take(asked);
  for (const item of asked) rmSync(requestPath(wave, item), { force: true });
}
