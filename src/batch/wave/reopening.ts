// While a wave is going, only its supervisor may resume an item's run. Other processes ask for that with a file.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { groupDirectory } from '../../journal/group.ts';
import type { RunLocation } from '../../journal/layout.ts';
import { shortDigest } from '../../support/digest.ts';
import { listIfThere, privateDirectory, replaceFile } from '../../support/files.ts';

const directoryOf = (wave: RunLocation): string => join(groupDirectory(wave), 'reopen');

export function askToReopen(wave: RunLocation, item: string): void {
  replaceFile(join(privateDirectory(directoryOf(wave)), shortDigest(item)), '');
}

/** Passes on those of the items that were asked for, and then forgets them. A kill between the two only repeats a request. */
export function takeRequests(wave: RunLocation, items: () => string[], take: (asked: string[]) => void): void {
  const names = listIfThere(directoryOf(wave));
  const asked = names.length > 0 ? items().filter((item) => names.includes(shortDigest(item))) : [];
  if (asked.length > 0) take(asked);
  for (const item of asked) rmSync(join(directoryOf(wave), shortDigest(item)), { force: true });
}
