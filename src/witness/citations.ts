import { posix } from 'node:path';
import type { Claim, Finding } from '../journal/records.ts';
import type { History } from '../workspace/history.ts';
import type { Snapshot } from '../workspace/snapshot.ts';

const NEAR_LINES = 5;

export interface Citations {
  sound: Finding[];
  unsound: Finding[];
  /** The files that it says that it read, and that exist. */
  read: string[];
}

const squeezed = (text: string): string => text.replace(/\s+/g, ' ').trim().normalize('NFC');

function isQuotedNear(text: string, { quote, line }: Finding): boolean {
  const wanted = squeezed(quote);
  const reach = NEAR_LINES + quote.trim().split('\n').length - 1;
  const near = text.split('\n').slice(Math.max(0, line - 1 - reach), Math.max(0, line + reach));
  return wanted !== '' && squeezed(near.join('\n')).includes(wanted);
}

/** Compares each finding's quote with the tree that the worker was given. `cwd` is where it saw that tree. */
export async function checkCitations(
  { blobs }: History,
  start: Snapshot,
  claim: Claim | undefined,
  cwd: string,
): Promise<Citations> {
  const inTree = (path: string): string => posix.relative(cwd, posix.resolve(cwd, path));
  const findings = (claim?.findings ?? []).map((finding) => ({ ...finding, path: inTree(finding.path) }));
  const holds = await Promise.all(
    findings.map(async (finding) => isQuotedNear((await blobs.text(start, finding.path)) ?? '', finding)),
  );
  return {
    sound: findings.filter((_, at) => holds[at]),
    unsound: findings.filter((_, at) => !holds[at]),
    read: (claim?.files ?? []).map(inTree).filter((path) => start.entry(path)),
  };
}
