import { newPath } from '../support/git-diff.ts';
import { WHOLE_CONTENT } from '../workspace/git/diff.ts';

const LONGEST_LINE_READ = 2000;
/** The rest of a longer line is dropped before its indentation is. */
const LONGEST_LINE_HELD = 200_000;
/** A larger file is given in several slices. */
const LINES_IN_SLICE = 5000;

export interface Line {
  number: number;
  text: string;
}

/** The changed lines of a file, or a slice of them. */
export interface ChangedFile {
  path: string;
  isBinary: boolean;
  added: Line[];
  removed: Line[];
}

/** Reads a `git diff` that comes in pieces, and holds no more than one slice of one file. */
export class DiffLines {
  readonly #onFile: (file: ChangedFile) => void;
  #unfinishedLine = '';
  #file?: ChangedFile;
  /** The numbers of the next lines, once a hunk has begun. */
  #next?: { before: number; after: number };
  #weight = 0;

  constructor(onFile: (file: ChangedFile) => void) {
    this.#onFile = onFile;
  }

  write(piece: string): void {
    const lines = (this.#unfinishedLine + piece).split('\n');
    this.#unfinishedLine = lines.pop()?.slice(0, LONGEST_LINE_HELD) ?? '';
    for (const line of lines) this.#read(line);
  }

  end(): void {
    this.write('\n');
    this.#begin(undefined);
  }

  #begin(path: string | undefined): void {
    if (this.#file) this.#onFile(this.#file);
    this.#file = path === undefined ? undefined : { path, isBinary: false, added: [], removed: [] };
    this.#weight = 0;
  }

  #read(line: string): void {
    const [file, next] = [this.#file, this.#next];
    if (line.startsWith('diff --git ')) {
      this.#begin(newPath(line.slice('diff --git '.length)));
      this.#next = undefined;
    } else if (line.startsWith(WHOLE_CONTENT)) {
      this.#begin(line.slice(WHOLE_CONTENT.length, -1));
      this.#next = { before: 1, after: 1 };
    } else if (line.startsWith('@@ ')) {
      const [, before, after] = /^@@ -(\d+)\S* \+(\d+)/.exec(line) ?? [];
      this.#next = { before: Number(before), after: Number(after) };
    } else if (!file) {
      return;
    } else if (!next) {
      file.isBinary ||= /^(Binary files |GIT binary patch)/.test(line);
    } else if (line.startsWith('+')) {
      this.#add(file.added, next.after++, line);
    } else if (line.startsWith('-')) {
      this.#add(file.removed, next.before++, line);
    } else if (line.startsWith(' ')) {
      next.before++;
      next.after++;
    }
  }

  #add(lines: Line[], number: number, line: string): void {
    lines.push({ number, text: line.slice(1).trim().slice(0, LONGEST_LINE_READ) });
    // A long line counts as several.
    this.#weight += Math.ceil(line.length / 200);
    if (this.#weight >= LINES_IN_SLICE) this.#begin(this.#file?.path);
  }
}
