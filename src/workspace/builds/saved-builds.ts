import { randomUUID } from 'node:crypto';
import {
  linkSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  readlinkSync,
  renameSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { setImmediate as yieldToOthers } from 'node:timers/promises';
import { listIfThere, privateDirectory, removeTrees } from '../../support/files.ts';
import { moveToTrash } from '../cache/cache.ts';
import { nameToBytes } from '../file-names.ts';

const PARTS_BETWEEN_YIELDS = 50;

/** Files of a build that are used together or not at all, such as all that compiling one crate left. */
export interface BuildPart {
  /** The same in every build that has this part. */
  name: string;
  /** The package that it was built from, if it belongs to one. */
  owner?: string;
  /** The build directory that holds it, from the root of the tree. */
  directory: string;
  /** The directories of the tree that it was built from, and a digest of what they held. */
  sources: string[];
  digest: string;
  /** Also tells two builds of the same part apart. */
  builtAt: number;
  /** Paths from the root of the tree. A file has its size, and a link or a directory has none. */
  entries: [path: string, size?: number][];
}

/** A build that was saved. It never changes, and it is deleted once there is a newer one. */
export interface SavedBuild {
  id: string;
  files: string;
  parts: BuildPart[];
}

/** Parts, and where on this machine each of their files is. */
export interface PartsAt {
  parts: readonly BuildPart[];
  locate: (path: string) => string;
}

/** Hard links take no time or space. They are safe because no command can write to a tree that holds them. */
export async function linkParts({ parts, locate }: PartsAt, into: string): Promise<void> {
  mkdirSync(into, { recursive: true });
  const made = new Set(['.']);
  const makeDirectory = (path: string): void => {
    if (made.has(path)) return;
    makeDirectory(dirname(path));
    const directory = nameToBytes(join(into, path));
    // This fails on a link that another part has put there, which could lead anywhere on this machine.
    if (!lstatSync(directory, { throwIfNoEntry: false })?.isDirectory()) mkdirSync(directory);
    made.add(path);
  };
  for (const [at, { entries }] of parts.entries()) {
    for (const [path, size] of entries) {
      const [from, to] = [nameToBytes(locate(path)), nameToBytes(join(into, path))];
      const stats = lstatSync(from);
      if (size !== undefined && stats.size !== size) throw new Error(`${path} is not as it was saved`);
      makeDirectory(stats.isDirectory() ? path : dirname(path));
      if (stats.isFile()) linkSync(from, to);
      else if (stats.isSymbolicLink()) symlinkSync(readlinkSync(from, 'buffer'), to);
    }
    if (at % PARTS_BETWEEN_YIELDS === 0) await yieldToOthers();
  }
}

/**
 * The saved builds of one checkout, which all its runs share without a lock. A build is put together in the scratch
 * directory and appears by one rename, so a kill leaves the old build or the new one. A run that has linked a build's
 * files keeps them when that build is deleted.
 */
export class SavedBuilds {
  readonly #directory: string;
  readonly #scratch: string;
  #lastRead?: SavedBuild;

  constructor(directory: string, scratch: string) {
    this.#directory = directory;
    this.#scratch = scratch;
  }

  /** One whose list of parts cannot be read has none. */
  newest(): SavedBuild | undefined {
    const id = this.#ids().at(-1);
    if (id === undefined) return undefined;
    if (this.#lastRead?.id === id) return this.#lastRead;
    const files = join(this.#directory, id, 'files');
    try {
      const parts = JSON.parse(readFileSync(join(this.#directory, id, 'parts.json'), 'utf8')) as BuildPart[];
      this.#lastRead = { id, files, parts };
    } catch {
      this.#lastRead = { id, files, parts: [] };
    }
    return this.#lastRead;
  }

  async save(sets: readonly PartsAt[]): Promise<void> {
    const draft = mkdtempSync(join(this.#scratch, 'build-'));
    for (const set of sets) await linkParts(set, join(draft, 'files'));
    writeFileSync(join(draft, 'parts.json'), JSON.stringify(sets.flatMap(({ parts }) => parts)));
    const older = this.#ids();
    const number = Number.parseInt(older.at(-1) ?? '0', 10) + 1;
    renameSync(draft, join(privateDirectory(this.#directory), `${String(number).padStart(9, '0')}-${randomUUID()}`));
    this.remove(older);
  }

  remove(ids: readonly string[]): void {
    const trash = ids.map((id) => moveToTrash(this.#scratch, join(this.#directory, id)));
    if (trash.length > 0) void removeTrees(trash, { background: true });
  }

  #ids(): string[] {
    return listIfThere(this.#directory)
      .filter((name) => /^\d+-/.test(name))
      .sort();
  }
}
