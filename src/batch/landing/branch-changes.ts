// No check shows that a worker left conflict markers in a comment, or settled a conflict by dropping the user's lines.
import { oneLine } from '../../support/text.ts';
import type { Blobs } from '../../workspace/git/blobs.ts';
import type { Change } from '../../workspace/git/change.ts';
import { GITLINK } from '../../workspace/git/snapshot.ts';

type Entry = Change['after'];

/** A file that was in conflict or that the worker changed, in each of the trees. */
export interface MendedFile {
  path: string;
  hadConflict: boolean;
  /** Where the work started. */
  fork: Entry;
  tip: Entry;
  work: Entry;
  /** As the worker found it. */
  merged: Entry;
  mended: Entry;
}

/** A change that came with the branch, and that is not in the mended work as it was. */
export interface LostChange {
  path: string;
  hadConflict: boolean;
  /** No line that the worker wrote has any part of it. */
  isDropped: boolean;
  /** What the worker did, to follow "It". */
  what: string;
}

const MARKER = /^(?:<{7,}|>{7,}|\|{7,})(?:\s|$)|[<>|]{7,} [\da-f]{7,}/;
const DIVIDER = /^={7}$/;
/** Git's name for a file that has to make room for another. */
const MOVED_ASIDE = /~[\da-f]{40,}(?:_\d+)?$/;

/** Without their indentation. Undefined for a binary file. */
export async function linesOf(blobs: Blobs, entry: Entry): Promise<string[] | undefined> {
  if (!entry || entry.startsWith(GITLINK)) return [];
  const content = await blobs.read(entry);
  if (content.includes(0)) return undefined;
  const lines = content.toString().split('\n');
  return lines.map((line) => line.trim()).filter(Boolean);
}

async function allLines(blobs: Blobs, entries: readonly Entry[]): Promise<Set<string>> {
  const files = await Promise.all(entries.map((entry) => linesOf(blobs, entry)));
  return new Set(files.flatMap((lines) => lines ?? []));
}

function wordsOf(lines: Iterable<string>): Set<string> {
  return new Set([...lines].flatMap((line) => line.match(/[\p{L}\p{N}_]+|\S/gu) ?? []));
}

export async function filesWithMarkers(blobs: Blobs, files: readonly MendedFile[]): Promise<string[]> {
  const found = files.map(async ({ path, hadConflict, tip, work, mended }) => {
    const isMarker = (line: string): boolean => MARKER.test(line) || (hadConflict && DIVIDER.test(line));
    // A document or a fixture may hold such lines on purpose.
    const [onTip = 0, inWork = 0, now = 0] = await Promise.all(
      [tip, work, mended].map(async (entry) => (await linesOf(blobs, entry))?.filter(isMarker).length),
    );
    return now > onTip + inWork || (mended && hadConflict && MOVED_ASIDE.test(path)) ? [path] : [];
  });
  return (await Promise.all(found)).flat();
}

/** `deleted` are the files that the branch has deleted since the fork. A file that it added may be one of them, renamed. */
export async function lostChanges(
  blobs: Blobs,
  files: readonly MendedFile[],
  deleted: readonly Entry[],
): Promise<LostChange[]> {
  const found = await allLines(
    blobs,
    files.map(({ merged }) => merged),
  );
  // Lines may move from one file to another.
  const kept = await allLines(
    blobs,
    files.map(({ mended }) => mended),
  );
  const writtenWords = wordsOf([...kept].filter((line) => !found.has(line)));

  async function lostIn({ fork, tip, mended }: MendedFile): Promise<Pick<LostChange, 'isDropped' | 'what'>[]> {
    if (!tip) return [{ isDropped: true, what: 'brings back a file that the branch deleted' }];
    const onTip = await linesOf(blobs, tip);
    if (!onTip) return [{ isDropped: true, what: "replaces the branch's version" }];
    const before = await allLines(blobs, fork ? [fork] : deleted);
    const stays = new Set(onTip);
    const removed = [...before].filter((line) => !stays.has(line));
    const removedWords = wordsOf(removed);
    // A line counts as rewritten, and not as dropped, if the worker wrote any word that the branch brought in with it.
    const isDropped = (line: string): boolean => {
      const words = [...wordsOf([line])];
      const newWords = words.filter((word) => !removedWords.has(word));
      const telling = newWords.length > 0 ? newWords : words;
      const names = telling.filter((word) => /[\p{L}\p{N}]/u.test(word));
      return !(names.length > 0 ? names : telling).some((word) => writtenWords.has(word));
    };
    const missing = onTip.filter((line) => !before.has(line) && found.has(line) && !kept.has(line));
    const now = await allLines(blobs, [mended]);
    const broughtBack = fork ? removed.filter((line) => now.has(line)) : [];
    const quote = ([first = '', ...more]: string[]): string =>
      `\`${oneLine(first, 100)}\`${more.length > 0 ? ` and ${more.length} more` : ''}`;
    const dropped = missing.filter(isDropped);
    if (dropped.length > 0) return [{ isDropped: true, what: `drops the branch's line ${quote(dropped)}` }];
    return [
      ...(missing.length > 0 ? [{ isDropped: false, what: `rewrites the branch's line ${quote(missing)}` }] : []),
      ...(broughtBack.length > 0
        ? [{ isDropped: mended === fork, what: `keeps the line ${quote(broughtBack)}, which the branch took out` }]
        : []),
    ];
  }

  const changedByBoth = files.filter(({ fork, tip, mended }) => tip !== fork && mended !== tip);
  const lost = changedByBoth.map(async (file) =>
    (await lostIn(file)).map((each) => ({ path: file.path, hadConflict: file.hadConflict, ...each })),
  );
  return (await Promise.all(lost)).flat();
}
