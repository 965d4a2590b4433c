import { renameSync, rmdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { errorCode, FakError } from '../../support/errors.ts';
import { isWithin } from '../../support/files.ts';
import { listed, oneLine } from '../../support/text.ts';
import { nameToBytes, parentsOf } from '../file-names.ts';
import type { Change } from '../git/change.ts';
import { changesBetween } from '../git/diff.ts';
import { isAttributesFile } from '../git/filtered-files.ts';
import type { Repository } from '../git/git.ts';
import { assertNoOperationInProgress } from '../git/repository.ts';
import { isOfSubmodule } from '../git/snapshot.ts';
import type { Entries } from '../git/store-files.ts';
import { lstatIn, planApply } from './apply-plan.ts';
import { Exchanger } from './exchange.ts';
import { writeNewFiles } from './new-files.ts';
import { inodesBeingWritten } from './open-files.ts';
import type { Result } from './publish.ts';
import { Staging } from './staging.ts';
import { isUnchanged, type Swap, Swapper, stateOf } from './swap.ts';

const MAX_TRIES = 5;
const PAUSE_MS = 100;
/** What the system answers when a file came or went since it was looked at. */
const CHANGED_MEANWHILE = ['ENOENT', 'EEXIST', 'ENOTDIR', 'ENOTEMPTY'];

const named = (paths: readonly string[]): string => oneLine(listed(paths, 50), 5000);

/** The user saved these files meanwhile, or is still writing them. */
class Disturbed extends FakError {
  constructor(paths: readonly string[]) {
    super(`another program keeps changing ${named(paths)} or has it open for writing. Stop it, then try again.`);
  }
}

function removeIfEmpty(root: string, directories: readonly string[]): void {
  for (const directory of [...new Set(directories)].sort((a, b) => b.length - a.length)) {
    try {
      if (!isWithin(process.cwd(), join(root, directory))) rmdirSync(nameToBytes(join(root, directory)));
    } catch {
      // It is not empty, or no longer a directory.
    }
  }
}

/** One apply to a working tree in which the user may go on saving files. */
class Application {
  readonly #repository: Repository;
  readonly #staging: Staging;
  readonly #swapper: Swapper;
  /** Some of the result is in the working tree and was not taken out again. */
  #isPartial = false;

  constructor(repository: Repository, staging: Staging, swapper: Swapper) {
    this.#repository = repository;
    this.#staging = staging;
    this.#swapper = swapper;
  }

  /** Starts over when a save gets in between. Returns whether any file had to change. */
  async run(result: Result, changes: readonly Change[], earlier: Entries, leftovers: Staging[]): Promise<boolean> {
    const interrupted = leftovers.flatMap((leftover) => leftover.recorded());
    this.#isPartial = interrupted.length > 0;
    if (this.#isPartial) await this.#swapper.rescue(interrupted);
    const done = interrupted.filter(({ path, made }) => made && isUnchanged(join(this.#repository.root, path), made));
    const reached = new Map(done.map(({ path, goal }) => [path, goal]));
    const remaining = changes.filter(({ path, after }) => !after || reached.get(path) !== after);
    for (const leftover of leftovers) leftover.remove();

    for (let tries = 1; ; tries++) {
      try {
        this.#assertNothingKeptAside();
        this.#staging.reset();
        const swaps = await this.#prepare(result, remaining, earlier);
        await this.#swapAll(swaps);
        return swaps.length > 0;
      } catch (error) {
        if (!(error instanceof FakError)) throw error;
        const mayRetry = tries < MAX_TRIES || this.#swapper.keptAside.length > 0;
        if (!(error instanceof Disturbed && mayRetry)) {
          throw new FakError(
            `${this.#isPartial ? 'The apply is not finished' : 'Nothing was applied'}: ${error.message}`,
          );
        }
      }
      await sleep(PAUSE_MS);
    }
  }

  #assertNothingKeptAside(): void {
    const { keptAside } = this.#swapper;
    if (keptAside.length === 0) return;
    throw new FakError(
      `a file was saved twice meanwhile, and one version is in ${named(keptAside)}. Take what you need from it and delete it, then try again.`,
    );
  }

  /** Plans the swaps and writes their new files, from files of the user's that held still meanwhile. */
  async #prepare({ base, commit }: Result, changes: readonly Change[], earlier: Entries): Promise<Swap[]> {
    const { root } = this.#repository;
    const { files } = this.#staging;
    const read = new Map(changes.map(({ path }) => [path, stateOf(join(root, path))]));
    const assertUnchanged = (): void => {
      const saved = [...read.keys()].filter((path) => !isUnchanged(join(root, path), read.get(path)));
      if (saved.length > 0) throw new Disturbed(saved);
    };
    // Git may fail on a file that changes as it is read, and half a save may look like a conflict.
    const { steps, conflicts } = await planApply(this.#repository, changes, earlier, files).finally(assertUnchanged);
    if (conflicts.length > 0) {
      throw new FakError(
        `your changes to ${named(conflicts)} are in the way. Stash them and try again, or commit them and merge the result: git cherry-pick ${base.slice(0, 12)}..${commit.slice(0, 12)}`,
      );
    }
    await writeNewFiles(this.#repository, steps, files);
    // Deletions go first, since a file may take the place of a directory. Attributes change how the rest is read.
    const rank = ({ path, after }: Change): number => (after ? 1 + Number(isAttributesFile(path)) : 0);
    const goals = new Map(changes.map(({ path, after }) => [path, after]));
    return steps
      .sort((a, b) => rank(a) - rank(b))
      .map(({ path, before, after }, at) => {
        const slot = this.#staging.slot(at);
        if (after) renameSync(nameToBytes(join(files, 'new', path)), slot);
        return { path, slot, goal: goals.get(path), users: before ? read.get(path) : undefined, made: stateOf(slot) };
      });
  }

  /** Does all the swaps, or undoes them. */
  async #swapAll(swaps: readonly Swap[]): Promise<void> {
    const { root } = this.#repository;
    // What a program writes to a file that it has open would go to the file that was replaced.
    const beingWritten = await inodesBeingWritten(root);
    const open = swaps.filter(({ users }) => users && beingWritten.has(users.inode));
    if (open.length > 0) throw new Disturbed(open.map(({ path }) => path));

    const newDirectories = [...new Set(swaps.flatMap(({ path }) => parentsOf(path)))].filter(
      (directory) => !lstatIn(root, directory)?.isDirectory(),
    );
    this.#staging.record(swaps);
    try {
      for (const swap of swaps) await this.#swapOne(swap);
      const openedSince = await inodesBeingWritten(root);
      const saved = swaps.filter(
        (swap) => this.#swapper.holdsSave(swap, openedSince) || this.#swapper.isSavedOver(swap),
      );
      if (saved.length > 0) throw new Disturbed(saved.map(({ path }) => path));
    } catch (error) {
      const openNow = await inodesBeingWritten(root);
      const undo = async (swap: Swap): Promise<void> => {
        if (!(await this.#swapper.undo(swap, openNow).catch(() => false))) this.#isPartial = true;
      };
      for (const swap of swaps.filter(({ made }) => made)) await undo(swap);
      removeIfEmpty(root, newDirectories);
      for (const swap of swaps.filter(({ made }) => !made)) await undo(swap);
      await this.#swapper.rescue(swaps);
      this.#staging.record([]);
      throw error;
    }
    this.#staging.record([]);
  }

  async #swapOne(swap: Swap): Promise<void> {
    const { path, users } = swap;
    if (users && !isUnchanged(join(this.#repository.root, path), users)) throw new Disturbed([path]);
    await this.#swapper.swap(swap).catch((error: unknown) => {
      if (CHANGED_MEANWHILE.includes(errorCode(error) ?? '')) throw new Disturbed([path]);
      throw new FakError(`${oneLine(path)} cannot be written (${errorCode(error)}). Make it writable, then try again.`);
    });
  }
}

/** The result's changes, with those that take back what only an earlier result of the run changed. */
function changesToApply(own: readonly Change[], earlier: readonly Change[]): Change[] {
  const paths = new Set(own.map(({ path }) => path));
  const takenBack = earlier.flatMap(({ path, before, after }) =>
    paths.has(path) ? [] : { path, before: after, after: before },
  );
  // A submodule's directory is a repository of the user's, so it stays even where the result drops it.
  return [...own, ...takenBack].filter((change) => !isOfSubmodule(change));
}

/**
 * Applies a result's diff to the working tree, whole or not at all. After a kill, the next call finishes it. The index
 * and `HEAD` stay as they are. `earlier` is the result that this run gave before it was resumed, if that was applied.
 * `already` says that the working tree held the result before.
 */
export async function applyResult(
  repository: Repository,
  result: Result,
  earlier?: string,
): Promise<{ paths: string[]; already: boolean }> {
  assertNoOperationInProgress(repository);
  const changesTo = (end: string): Promise<Change[]> => changesBetween(repository, result.base, end);
  const [own, applied = []] = await Promise.all([
    changesTo(result.commit),
    earlier ? changesTo(earlier).catch(() => []) : undefined,
  ]);
  const changes = changesToApply(own, applied);

  const { staging, leftovers } = Staging.open(repository);
  const exchanger = new Exchanger();
  const ignoreSignal = (): void => {};
  process.on('SIGINT', ignoreSignal).on('SIGTERM', ignoreSignal);
  try {
    const application = new Application(repository, staging, new Swapper(repository.root, exchanger));
    const before = new Map(applied.map(({ path, after }) => [path, after]));
    const changed = await application.run(result, changes, before, leftovers);
    removeIfEmpty(
      repository.root,
      changes.flatMap(({ path, after }) => (after ? [] : parentsOf(path))),
    );
    return { paths: changes.map(({ path }) => path), already: !changed && leftovers.length === 0 };
  } finally {
    exchanger.close();
    // Swaps that are still on record may hold a save, which the next apply puts back.
    if (staging.recorded().length === 0) staging.remove();
    process.off('SIGINT', ignoreSignal).off('SIGTERM', ignoreSignal);
  }
}
