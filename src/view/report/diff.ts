import { parseGitDiff } from '../../support/git-diff.ts';

type LineKind = 'add' | 'del' | 'hunk' | 'same' | 'meta';

export interface FileDiff {
  path: string;
  added: number;
  removed: number;
  /** The first of its lines. */
  lines: { kind: LineKind; text: string }[];
  /** How many more there are. */
  cut: number;
  /** Where a live page gets the lines once the reader opens the file. They are then left out of the markup. */
  address?: string;
}

const MOST_LINES = 500;
const LONGEST_LINE = 400;
const KINDS: Record<string, LineKind> = { '+': 'add', '-': 'del', '@': 'hunk', ' ': 'same' };
const NOTES =
  /^(deleted file|new file mode 1[26]|old mode|new mode|rename from|copy from|Binary files|GIT binary patch)/;

/** The files of a `git diff`. All lines are counted, and at most `room` of them are kept. */
export function fileDiffs(diff: string, room: number, mostOfOneFile: number = MOST_LINES): FileDiff[] {
  let roomLeft = Math.ceil(room);
  return parseGitDiff(diff).map(({ path, headers, hunks }) => {
    const notes = headers.filter((line) => NOTES.test(line));
    const body = hunks.flatMap((hunk) => [hunk, ...hunk.changes]).map(({ content }) => content);
    const all = [...notes, ...body.filter((line) => line !== '')];
    const kept = all.slice(0, Math.min(mostOfOneFile, roomLeft));
    roomLeft -= kept.length;
    return {
      path: visible(path),
      added: body.filter((line) => line.startsWith('+')).length,
      removed: body.filter((line) => line.startsWith('-')).length,
      lines: kept.map((line) => ({ kind: KINDS[line.charAt(0)] ?? 'meta', text: visible(line) })),
      cut: all.length - kept.length,
    };
  });
}

/** Control characters can hide code from its reader, so they are spelled out. */
function visible(line: string): string {
  const shown = line
    .slice(0, LONGEST_LINE)
    .replace(/\r$|\p{Cs}$/u, '')
    .replace(
      /[^\P{Cc}\t]|[\u2028-\u202e\u2066-\u2069]/gu,
      (hidden) => `‹U+${hidden.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}›`,
    );
  return line.length > LONGEST_LINE ? `${shown}… (line cut)` : shown;
}

/** The files that a page has room for. One whose lines are fetched later takes next to none. */
export function shownFiles(files: readonly FileDiff[], most: number): { shown: FileDiff[]; isCut: boolean } {
  const shown = files.filter(({ address }, at) => address !== undefined || at < most);
  return { shown, isCut: shown.length < files.length || files.some(({ cut }) => cut > 0) };
}

export function lineCounts(files: readonly FileDiff[]): { added: number; removed: number } {
  return {
    added: files.reduce((sum, file) => sum + file.added, 0),
    removed: files.reduce((sum, file) => sum + file.removed, 0),
  };
}
