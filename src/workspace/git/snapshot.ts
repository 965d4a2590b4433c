import { parentsOf, splitRecords } from '../file-names.ts';
import type { Change } from './change.ts';
import type { CommitIds } from './commits.ts';
import { git, type Repository } from './git.ts';

export const GITLINK = '160000';
export const SYMLINK = '120000';

export const isOfSubmodule = ({ before, after }: Change): boolean => (after ?? before ?? '').startsWith(GITLINK);

/** The files of a run's base, listed once and shared by all trees that are derived from it. */
class Listing {
  /** The paths that fit a pattern, by its source. */
  readonly matches = new Map<string, string[]>();
  readonly entries = new Map<string, string>();
  /** Commits by path. */
  readonly submodules = new Map<string, string>();
  #children?: Map<string, string[]>;

  children(directory: string): string[] {
    this.#children ??= childrenByDirectory(this.entries.keys());
    return this.#children.get(directory) ?? [];
  }
}

function childrenByDirectory(paths: Iterable<string>): Map<string, string[]> {
  const children = new Map<string, string[]>();
  const add = (path: string): void => {
    const directory = path.slice(0, Math.max(0, path.lastIndexOf('/')));
    const known = children.get(directory);
    if (known) known.push(path);
    else {
      children.set(directory, [path]);
      if (directory) add(directory);
    }
  };
  for (const path of paths) add(path);
  return children;
}

/** A commit whose files can be looked up without asking git: the run's base, and what differs from it. */
export class Snapshot {
  readonly commit: string;
  readonly tree: string;
  readonly #base: Listing;
  readonly #differences: Map<string, string | undefined>;
  #changedChildren?: Map<string, string[]>;
  #changes?: Change[];

  private constructor({ commit, tree }: CommitIds, base: Listing, differences: Map<string, string | undefined>) {
    this.commit = commit;
    this.tree = tree;
    this.#base = base;
    this.#differences = differences;
  }

  static async read(repository: Repository, written: CommitIds): Promise<Snapshot> {
    const base = new Listing();
    for (const record of splitRecords(await git(repository, ['ls-tree', '-r', '-z', written.commit]))) {
      const tab = record.indexOf('\t');
      const [path, id] = [record.slice(tab + 1), record.slice(record.indexOf(' ', 7) + 1, tab)];
      base.entries.set(path, record.slice(0, 7) + id);
      if (record.startsWith(GITLINK)) base.submodules.set(path, id);
    }
    return new Snapshot(written, base, new Map());
  }

  with(written: CommitIds, changes: readonly Change[]): Snapshot {
    const differences = new Map(this.#differences);
    for (const { path, after } of changes) {
      if (after === this.#base.entries.get(path)) differences.delete(path);
      else differences.set(path, after);
    }
    return new Snapshot(written, this.#base, differences);
  }

  /** The commit of each of the base's submodules. */
  get submodules(): ReadonlyMap<string, string> {
    return this.#base.submodules;
  }

  /** `<mode> <object id>` of a file, a link or a submodule. */
  entry(path: string): string | undefined {
    return this.#differences.has(path) ? this.#differences.get(path) : this.#base.entries.get(path);
  }

  /** The paths directly in a directory; '' is the root. */
  children(directory: string): string[] {
    this.#changedChildren ??= childrenByDirectory(this.#differences.keys());
    const changed = this.#changedChildren.get(directory);
    if (!changed) return this.#base.children(directory);
    return [...new Set([...this.#base.children(directory), ...changed])].filter((path) => this.has(path));
  }

  has(path: string): boolean {
    return this.entry(path) !== undefined || this.children(path === '.' ? '' : path).length > 0;
  }

  /** Whether a checkout has a directory here, as it has for a submodule. */
  isDirectory(path: string): boolean {
    return this.entry(path)?.startsWith(GITLINK) ?? this.children(path).length > 0;
  }

  filesAtOrUnder(path: string): string[] {
    return this.entry(path) ? [path] : this.children(path).flatMap((child) => this.filesAtOrUnder(child));
  }

  /** Whether any file's path fits. The base is searched only once for each pattern. */
  hasFileLike(pattern: RegExp): boolean {
    const { matches, entries } = this.#base;
    const inBase = matches.get(pattern.source) ?? [...entries.keys()].filter((path) => pattern.test(path));
    matches.set(pattern.source, inBase);
    return [...inBase, ...this.#differences.keys()].some((path) => pattern.test(path) && this.entry(path));
  }

  /** The files of this name, such as `.gitignore`, that apply to these paths. */
  rulesFor(name: string, paths: readonly string[]): string[] {
    const directories = new Set(paths.flatMap(parentsOf));
    return [name, ...[...directories].map((directory) => `${directory}/${name}`)].filter((path) => this.entry(path));
  }

  /** The base's entries that pass a test. */
  inBase(wanted: (path: string, entry: string) => boolean): [string, string][] {
    const found: [string, string][] = [];
    this.#base.entries.forEach((entry, path) => wanted(path, entry) && found.push([path, entry]));
    return found;
  }

  /** All callers get the same list, since each check of a tree asks for it. */
  changesFromBase(): Change[] {
    const { entries } = this.#base;
    this.#changes ??= [...this.#differences].map(([path, after]) => ({ path, before: entries.get(path), after }));
    return this.#changes;
  }
}
