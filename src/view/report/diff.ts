type LineKind = 'add' | 'del' | 'hunk' | 'same' | 'meta';

export interface FileDiff {
  path: string;
  added: number;
  removed: number;
  /** The first of its lines. */
  lines: { kind: LineKind; text: string }[];
  /** How many more there are. */
  cut: number;
}

const MOST_LINES = 500;
const LONGEST_LINE = 400;
const KINDS: Record<string, LineKind> = { '+': 'add', '-': 'del', '@': 'hunk', '\\': 'meta' };
const NOTES =
  /^(deleted file|new file mode 1[26]|old mode|new mode|rename from|copy from|Binary files|GIT binary patch)/;

/** The files of a `git diff`. All lines are counted, and at most `room` of them are kept. */
export function fileDiffs(diff: string, room: number): FileDiff[] {
  const files: FileDiff[] = [];
  let kept = 0;
  let inHunks = false;
  for (const [line] of diff.matchAll(/[^\n]+/g)) {
    if (line.startsWith('diff --git ')) {
      files.push({ path: visible(headerPath(line)), added: 0, removed: 0, lines: [], cut: 0 });
      inHunks = false;
      continue;
    }
    const file = files.at(-1);
    inHunks ||= line.startsWith('@@');
    if (!file || !(inHunks || NOTES.test(line))) continue;
    const kind = inHunks ? (KINDS[line.charAt(0)] ?? 'same') : 'meta';
    if (kind === 'add') file.added++;
    if (kind === 'del') file.removed++;
    if (file.lines.length < MOST_LINES && kept++ < room) file.lines.push({ kind, text: visible(line) });
    else file.cut++;
  }
  return files;
}

/** The new name in `diff --git a/OLD b/NEW`. */
function headerPath(header: string): string {
  const names = header
    .slice('diff --git '.length)
    .replace(/^"(.*)"$/, '$1')
    .replace('" "b/', ' b/')
    .replace(' "b/', ' b/');
  const half = (names.length - 1) / 2;
  const unchanged = names.slice(2, half) === names.slice(half + 3);
  return names.slice((unchanged ? half : names.lastIndexOf(' b/')) + 3);
}

/** A reader of code must see what a terminal would be spared, so hidden characters are spelled out and not dropped. */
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

export function lineCounts(files: readonly FileDiff[]): { added: number; removed: number } {
  return {
    added: files.reduce((sum, file) => sum + file.added, 0),
    removed: files.reduce((sum, file) => sum + file.removed, 0),
  };
}
