import { posix } from 'node:path';
import { listed, oneLine } from '../support/text.ts';
import type { History } from '../workspace/git/history.ts';
import type { Snapshot } from '../workspace/git/snapshot.ts';
import type { Finding, Rejection } from './records.ts';
import type { Submission } from './submission.ts';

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

/**
 * Compares each finding's quote with the tree that the worker was given. One that quotes the worker's own new lines is
 * neither sound nor unsound. `cwd` is where it saw those trees.
 */
export async function checkCitations(
  { blobs }: History,
  { start, end }: { start: Snapshot; end: Snapshot },
  claim: { findings: Finding[]; files: string[] } | undefined,
  cwd: string,
): Promise<Citations> {
  const inTree = (path: string): string => posix.relative(cwd, posix.resolve(cwd, path));
  const findings = (claim?.findings ?? []).map((finding) => ({ ...finding, path: inTree(finding.path) }));
  const quotedIn = (tree: Snapshot): Promise<boolean[]> =>
    Promise.all(findings.map(async (finding) => isQuotedNear((await blobs.text(tree, finding.path)) ?? '', finding)));
  const [before, after] = await Promise.all([quotedIn(start), end === start ? [] : quotedIn(end)]);
  return {
    sound: findings.filter((_, at) => before[at]),
    unsound: findings.filter((_, at) => !before[at] && !after[at]),
    read: (claim?.files ?? []).map(inTree).filter((path) => start.entry(path)),
  };
}

export function badCitation({ id, findings }: Submission): Rejection | undefined {
  const cited = findings.unsound.map(({ path, line, quote }) => `${oneLine(path)}:${line} "${oneLine(quote, 60)}"`);
  if (cited.length === 0) return undefined;
  const detail = `These quotes are not at the lines that it cites: ${listed(cited)}.`;
  return { assignment: id, reason: 'bad_citation', detail };
}
