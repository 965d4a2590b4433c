import { readFileSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { realPaths, withinAny } from '../../sandbox/hidden.ts';
import { groupBy } from '../../support/collections.ts';
import { entriesIn, isWithin } from '../../support/files.ts';
import { isAtOrUnder, parentsOf } from '../../workspace/file-names.ts';
import { Blobs } from '../../workspace/git/blobs.ts';
import type { Repository } from '../../workspace/git/git.ts';
import { type Snapshot, SYMLINK } from '../../workspace/git/snapshot.ts';

const MAX_LINK_HOPS = 8;
const MAX_READ_BYTES = 4 * 2 ** 20;
const MAX_DEPTH = 6;
/** A link may lead to a tree of any size. */
const MAX_DIRECTORIES = 2000;

export interface SourcesOptions {
  repository: Repository;
  base: Snapshot;
  /** The directory in which the user launched, as a real path. */
  directory: string;
  /** The paths of the checkout that git leaves out of the base. Directories may end in a slash. */
  ignored?: string[];
  /** Real paths in which nothing is read. */
  closed?: string[];
}

/** A file or directory, with all links followed. */
export interface Found {
  path: string;
  origin: 'base' | 'checkout' | 'outside';
  isDirectory: boolean;
  /** A link of the base led here, so whoever wrote the repository chose the path. */
  linkedFromBase: boolean;
}

/** The user's files by absolute path, with the run's base in place of the checkout's tracked files. */
export class Sources {
  readonly root: string;
  /** The directories from the root down to that of the launch. */
  readonly launchPath: string[];
  readonly #base: Snapshot;
  readonly #blobs: Blobs;
  readonly #closed: string[];
  /** What is read from the checkout. */
  readonly #local: Set<string>;
  readonly #localByDirectory: Map<string, string[]>;

  constructor({ repository, base, directory, ignored = [], closed = [] }: SourcesOptions) {
    this.root = repository.root;
    const inner = isWithin(directory, this.root) ? relative(this.root, directory) : '';
    this.launchPath = [...new Set(['', ...parentsOf(inner), inner])].map((each) => join(this.root, each));
    this.#base = base;
    this.#blobs = new Blobs(repository);
    this.#closed = closed;
    this.#local = new Set([...ignored.map((path) => path.replace(/\/$/, '')), ...base.submodules.keys()]);
    const withParents = new Set([...this.#local].flatMap((path) => [...parentsOf(path), path]));
    this.#localByDirectory = groupBy(withParents, (path) => join(this.root, dirname(path)));
  }

  /** A path as the user would write it. */
  name(path: string): string {
    if (isWithin(path, this.root)) return relative(this.root, path) || '.';
    return isWithin(path, homedir()) ? join('~', relative(homedir(), path)) : path;
  }

  /** What a directory's instructions are for. Those on the way to the launch are for all work, and have no scope. */
  scopeOf(directory: string): string[] | undefined {
    return this.launchPath.includes(directory) ? undefined : [this.name(directory)];
  }

  async find(path: string, linkedFromBase = false, hops = 0): Promise<Found | undefined> {
    if (hops > MAX_LINK_HOPS || withinAny(path, this.#closed)) return undefined;
    const inner = isWithin(path, this.root) ? relative(this.root, path) : undefined;
    if (inner !== undefined && !isAtOrUnder(inner, this.#local)) {
      const link = [...parentsOf(inner), inner].find((each) => this.#base.entry(each)?.startsWith(SYMLINK));
      if (link !== undefined) {
        const target = await this.#blobs.read(this.#base.entry(link) ?? '');
        return this.find(resolve(this.root, dirname(link), target.toString(), relative(link, inner)), true, hops + 1);
      }
      if (this.#base.entry(inner)) return { path, origin: 'base', isDirectory: false, linkedFromBase };
      const isDirectory = this.#localByDirectory.has(path) || this.#base.has(inner);
      return isDirectory ? { path, origin: 'base', isDirectory, linkedFromBase } : undefined;
    }
    const [real] = realPaths([path]);
    if (real !== path) return real === undefined ? undefined : this.find(real, linkedFromBase, hops + 1);
    const stats = statSync(path);
    if (!stats.isFile() && !stats.isDirectory()) return undefined;
    const origin = inner === undefined ? 'outside' : 'checkout';
    return { path, origin, isDirectory: stats.isDirectory(), linkedFromBase };
  }

  /** Those of the paths at which there is a file. */
  async existing(paths: string[]): Promise<string[]> {
    const found = await Promise.all(paths.map((path) => this.find(path)));
    return paths.filter((_, at) => found[at]?.isDirectory === false);
  }

  /** Undefined for a file that is unreadable, huge or not text. */
  async read({ path, origin }: Found): Promise<string | undefined> {
    const entry = origin === 'base' ? this.#base.entry(relative(this.root, path)) : undefined;
    const content = entry ? await this.#blobs.read(entry) : readSmallFile(path);
    return !content || content.length > MAX_READ_BYTES || content.includes(0) ? undefined : content.toString();
  }

  /** The text of a file of settings, which is only looked at and never sent. */
  async settingsText(path: string): Promise<string> {
    const found = await this.find(path);
    return (found && (await this.read(found))) ?? '';
  }

  /** The files below a directory, in order, by their paths through it. */
  async filesUnder(directory: string, depth = MAX_DEPTH, seen = new Set<string>()): Promise<string[]> {
    const found = await this.find(directory);
    if (!found?.isDirectory) return found ? [directory] : [];
    if (depth === 0 || seen.has(found.path) || seen.size > MAX_DIRECTORIES) return [];
    seen.add(found.path);
    const files: string[][] = [];
    for (const name of this.#namesIn(found).filter((each) => each !== 'node_modules' && !each.startsWith('.')))
      files.push(await this.filesUnder(join(directory, name), depth - 1, seen));
    return files.flat();
  }

  /** The directories that hold one of these names, other than those on the way to the launch. */
  otherDirectoriesWith(names: string[]): string[] {
    const mayHold = (path: string): boolean => names.some((name) => path.includes(name));
    const paths = [...this.#base.inBase(mayHold).map(([path]) => path), ...[...this.#local].filter(mayHold)];
    const directories = paths.flatMap((path) => {
      const segments = path.split('/');
      const at = segments.findIndex((segment) => names.includes(segment));
      return at < 0 ? [] : [join(this.root, ...segments.slice(0, at))];
    });
    return [...new Set(directories)].filter((directory) => !this.launchPath.includes(directory)).sort();
  }

  #namesIn({ path, origin }: Found): string[] {
    const paths =
      origin === 'base'
        ? [...this.#base.children(relative(this.root, path)), ...(this.#localByDirectory.get(path) ?? [])]
        : entriesIn(path).map(({ name }) => name);
    return [...new Set(paths.map((each) => basename(each)))].sort();
  }
}

function readSmallFile(path: string): Buffer | undefined {
  try {
    return statSync(path).size > MAX_READ_BYTES ? undefined : readFileSync(path);
  } catch {
    return undefined;
  }
}
