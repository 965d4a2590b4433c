import { existsSync, mkdtempSync, readdirSync, rmSync, statSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { git, type Repository } from '../../workspace/git/git.ts';
import { lines, lookUp } from '../git-objects.ts';
import type { Download } from '../protocol.ts';

const PIECE_BYTES = 2 ** 20;
/** The files of this many of a worker's latest commits are left out of a pack, even where they are not its ancestors. */
const COMPARED_TREES = 20;

/** The files that one worker may read. It asks for each piece in turn, so Redis never holds more than one. */
export class Downloads {
  readonly #repository: Repository;
  readonly #scratch: string;
  readonly #files: { path: string; bytes: number; isPack: boolean }[] = [];

  constructor(repository: Repository, scratch: string) {
    this.#repository = repository;
    this.#scratch = scratch;
  }

  /** Packs all that `wanted` leads to and `has` does not. */
  async pack(wanted: readonly string[], has: readonly string[]): Promise<Download> {
    const known = [...(await lookUp(this.#repository, has))];
    const commits = known.filter(([, { type }]) => type === 'commit').map(([id]) => id);
    const excluded = [...known.map(([id]) => id), ...commits.slice(0, COMPARED_TREES).map((id) => `${id}^{tree}`)];
    const prefix = join(mkdtempSync(join(this.#scratch, 'pack-')), 'pack');
    // In a partial clone, the files of old commits stay where they are.
    const flags = ['--revs', '--quiet', '--delta-base-offset', '--missing=allow-promisor'];
    const name = await git(this.#repository, ['pack-objects', ...flags, prefix], {
      input: lines([...wanted, ...excluded.map((id) => `^${id}`)]),
      config: ['pack.packSizeLimit=0', 'core.fsync=none'],
    });
    return this.#add(`${prefix}-${name.toString().trim()}.pack`, true);
  }

  filesUnder(directory: string | undefined): (Download & { path: string; isExecutable: boolean })[] {
    if (directory === undefined || !existsSync(directory)) return [];
    const walk = (under: string): string[] =>
      readdirSync(join(directory, under))
        .filter((name) => name !== '.git')
        .map((name) => join(under, name))
        .flatMap((path) => (statSync(join(directory, path)).isDirectory() ? walk(path) : path));
    return walk('').map((path) => {
      const file = join(directory, path);
      return { ...this.#add(file, false), path, isExecutable: (statSync(file).mode & 0o100) !== 0 };
    });
  }

  async read(file: number, offset: number): Promise<string> {
    const download = this.#files[file];
    if (!download) throw new Error('There is no such file.');
    const handle = await open(download.path);
    const piece = Buffer.allocUnsafe(Math.max(0, Math.min(PIECE_BYTES, download.bytes - offset)));
    const { bytesRead } = await handle.read(piece, 0, piece.length, offset).finally(() => handle.close());
    if (download.isPack && offset + bytesRead >= download.bytes) rmSync(dirname(download.path), { recursive: true });
    return piece.toString('base64', 0, bytesRead);
  }

  #add(path: string, isPack: boolean): Download {
    const bytes = statSync(path).size;
    return { file: this.#files.push({ path, bytes, isPack }) - 1, bytes };
  }
}
