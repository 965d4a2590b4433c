import { spawnSync } from 'node:child_process';
import { existsSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { unlessMissing } from '../../support/errors.ts';
import { systemToolsFirst } from '../../support/exec.ts';
import { Stop } from '../../support/stop.ts';
import { modifiedAt, parentsOf } from '../file-names.ts';
import { type FileTree, isSmall, namesIn, type TreeStore, walk } from './file-tree.ts';

/** A file beside each tree that is as old as the cached checkout. Whatever deletes old files takes this one too. */
export const AGE_MARKER = 'oldest';
/** Written when a tree is complete. Nothing in the tree may be newer. */
const SEAL = 'sealed';

export const hasAgeMarker = (directory: string): boolean => existsSync(join(directory, AGE_MARKER));

/** Whether one of these paths was written since the tree was sealed. An archive may hold files dated in the future. */
function isAnyWritten(directory: string, paths: readonly string[]): boolean {
  const sealed = modifiedAt(join(directory, SEAL));
  return paths.map(modifiedAt).some((time) => time > sealed && time < Date.now() + 1);
}

function pathsAtOrUnder(directory: string): string[] {
  const paths = [directory];
  unlessMissing(() => walk(directory, (path) => paths.push(`${directory}/${path}`) > 0));
  return paths;
}

/** Whether anything in a sealed tree was written since. A deletion shows in the time of its directory. */
function hasChanged(directory: string): boolean {
  const [seal, now] = [join(directory, SEAL), join(directory, 'inspected')];
  if (![seal, join(directory, 'files')].every((path) => existsSync(path)) || !hasAgeMarker(directory)) return true;
  const layers = namesIn(directory).flatMap((name) => (/^files(-|$)/.test(name) ? join(directory, name) : []));
  if (layers.every((layer) => isSmall(layer))) return isAnyWritten(directory, layers.flatMap(pathsAtOrUnder));
  // On 20,000 files, `find` is several times as fast as Node.
  writeFileSync(now, SEAL);
  const { stdout, error } = spawnSync('find', [...layers, '-newer', seal, '!', '-newer', now], {
    env: systemToolsFirst(),
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  if (error && !stdout) throw error;
  return stdout.length > 0;
}

/** The same for a few paths and the directories that lead to them. */
function hasChangedAt(directory: string, paths: readonly string[]): boolean {
  const entries = new Set(['', ...paths, ...paths.flatMap(parentsOf)]);
  return isAnyWritten(
    directory,
    [...entries].map((path) => join(directory, 'files', path)),
  );
}

/**
 * A store that notices when something else changes its trees, as a cleaner of old files does. A tree is sealed when it
 * is first forked: from then on nothing of ours writes in it.
 */
export class WatchedStore implements TreeStore {
  readonly root: FileTree;
  readonly fixedDirectory?: string;
  readonly changedPaths: TreeStore['changedPaths'];
  readonly #store: TreeStore;
  readonly #age: Date;
  /** The directories of the sealed trees. */
  readonly #sealed = new Set<string>();
  /** Those that were in use since they were last found whole. */
  readonly #used = new Set<string>();
  #isDamaged = false;

  constructor(store: TreeStore) {
    this.root = store.root;
    this.fixedDirectory = store.fixedDirectory;
    this.changedPaths = (directory, rules) => store.changedPaths(directory, rules);
    this.#store = store;
    this.#age = statSync(join(store.root.directory, AGE_MARKER), { throwIfNoEntry: false })?.mtime ?? new Date(0);
    this.#seal(store.root.directory);
  }

  /** Whether damage has been found. It stays so until a resume makes the trees again. */
  get isDamaged(): boolean {
    return this.#isDamaged;
  }

  async fork(parent: FileTree, directory: string, reopen?: boolean): Promise<FileTree> {
    this.#seal(parent.directory);
    this.#used.add(parent.directory);
    const tree = await this.#store.fork(parent, directory, reopen);
    this.writeAsOld(join(directory, AGE_MARKER), '');
    const discard = (): void => {
      this.#used.add(parent.directory);
      const wasSealed = this.#sealed.delete(directory);
      if (!hasAgeMarker(directory) || (wasSealed && this.#used.has(directory) && hasChanged(directory))) {
        this.#isDamaged = true;
      }
      if (existsSync(directory)) tree.discard();
    };
    return { ...tree, discard };
  }

  /** Writes a file that a cleaner of old files takes as soon as it takes any file of a tree. */
  writeAsOld(file: string, content: string): void {
    writeFileSync(file, content);
    utimesSync(file, this.#age, this.#age);
  }

  /** Looks at every file of the sealed trees. */
  assertIntact(): void {
    this.#used.clear();
    if (this.#isDamaged || [...this.#sealed].some(hasChanged)) this.#stop();
  }

  /** A quick look at a worker's tree, and at these paths in the trees beneath it. */
  assertIntactAt(directory: string, paths: readonly string[]): void {
    const beneath = [...this.#sealed];
    const wasCleaned = ![directory, ...beneath].every(hasAgeMarker);
    if (wasCleaned || beneath.some((each) => hasChangedAt(each, paths))) this.#stop();
  }

  #seal(directory: string): void {
    if (!this.#sealed.has(directory)) writeFileSync(join(directory, SEAL), SEAL);
    this.#sealed.add(directory);
  }

  #stop(): never {
    this.#isDamaged = true;
    throw new Stop(
      'environment',
      "Something else deleted or changed files in fak's cache during the run, perhaps a cleaner of old files. Resume to make the workspaces again.",
    );
  }
}
