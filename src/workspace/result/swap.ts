import { randomBytes } from 'node:crypto';
import {
  appendFileSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  readlinkSync,
  renameSync,
  rmdirSync,
  unlinkSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { digest } from '../../support/digest.ts';
import { unlessMissing } from '../../support/errors.ts';
import { nameToBytes, statsAt } from '../file-names.ts';
import { namesIn } from '../trees/file-tree.ts';
import { addName, type Exchanger, halfwayName } from './exchange.ts';
import { inodesBeingWritten } from './open-files.ts';

/** Enough of a file or a link to tell that it has been saved since, even within one tick of the clock. */
export interface FileState {
  inode: string;
  mode: number;
  modified: string;
  size: number;
  digest: string;
}

/** One path of the working tree, and the slot of ours with which it trades files. Nothing is ever overwritten. */
export interface Swap {
  path: string;
  /** Holds the new file before the swap, and the user's after it. */
  slot: string;
  /** What the result has at this path. */
  goal?: string;
  /** The user's file as it was read. Without one, the file is new. */
  users?: FileState;
  /** Without one, the file is deleted. */
  made?: FileState;
}

export function stateOf(file: string): FileState | undefined {
  return unlessMissing(() => {
    const name = nameToBytes(file);
    const stats = lstatSync(name, { bigint: true });
    const content = stats.isFile() ? readFileSync(name) : stats.isSymbolicLink() ? readlinkSync(name, 'buffer') : '';
    const [inode, modified] = [String(stats.ino), String(stats.mtimeNs)];
    return { inode, mode: Number(stats.mode), modified, size: content.length, digest: digest(content) };
  });
}

export const isUnchanged = (file: string, state: FileState | undefined): boolean =>
  isDeepStrictEqual(stateOf(file), state);

/** What was appended to a file since it had this state, or undefined if it has changed in another way. */
function appendedTo(file: string, state: FileState): Buffer | undefined {
  const now = stateOf(file);
  if (now?.inode !== state.inode) return undefined;
  if (now.digest === state.digest) return Buffer.alloc(0);
  const content = readFileSync(nameToBytes(file));
  return digest(content.subarray(0, state.size)) === state.digest ? content.subarray(state.size) : undefined;
}

/** Fails if a file is anywhere in it. */
function removeEmptyTree(directory: string): void {
  for (const name of namesIn(directory)) removeEmptyTree(join(directory, name));
  rmdirSync(nameToBytes(directory));
}

/** Moves a file to a path at which there is none. */
function place(slot: string, file: string): void {
  mkdirSync(nameToBytes(dirname(file)), { recursive: true });
  if (statsAt(file)?.isDirectory()) removeEmptyTree(file);
  addName(slot, file);
  unlinkSync(slot);
}

/**
 * Does and undoes swaps in one working tree. Each file is swapped first and looked at afterwards, because looking first
 * would lose a save that falls in between.
 */
export class Swapper {
  /** Saves that could go neither back to their path nor away, by the names that they now have beside it. */
  readonly keptAside: string[] = [];
  readonly #root: string;
  readonly #exchanger: Exchanger;

  constructor(root: string, exchanger: Exchanger) {
    this.#root = root;
    this.#exchanger = exchanger;
  }

  async swap({ path, slot, users, made }: Swap): Promise<void> {
    const file = join(this.#root, path);
    if (!users) place(slot, file);
    else if (made) await this.#exchanger.exchange(slot, file);
    else renameSync(nameToBytes(file), slot);
  }

  /** Whether the slot holds what the user saved after their file was read, or what a program may still write to. */
  holdsSave({ path, slot, users, made }: Swap, beingWritten: ReadonlySet<string>): boolean {
    const state = stateOf(slot);
    if (!state) return false;
    const isKnown = [users, made].some((known) => isDeepStrictEqual(state, known));
    if (isKnown && !beingWritten.has(state.inode)) return false;
    // A kill may leave one file under both names.
    return stateOf(join(this.#root, path))?.inode !== state.inode;
  }

  /** Whether the new file is no longer at its path, as when an editor has saved what it read before the swap. */
  isSavedOver({ path, made }: Swap): boolean {
    return made !== undefined && !appendedTo(join(this.#root, path), made);
  }

  /** Puts the user's file back, unless they have saved over ours. Returns whether the swap is now not in effect. */
  async undo(swap: Swap, beingWritten: ReadonlySet<string>): Promise<boolean> {
    const { path, slot, users, made } = swap;
    const file = join(this.#root, path);
    if (stateOf(slot)?.inode === made?.inode) return true;
    if (made && (beingWritten.has(made.inode) || this.isSavedOver(swap))) return false;
    if (made && users) await this.#exchanger.exchange(slot, file);
    else if (!isUnchanged(file, made)) return false;
    else if (made) renameSync(nameToBytes(file), slot);
    else place(slot, file);
    return true;
  }

  /** Leaves nothing of the user's in the slots, so that they can be deleted. It also works on what a kill left. */
  async rescue(swaps: readonly Swap[]): Promise<void> {
    const beingWritten = await inodesBeingWritten(this.#root);
    for (const swap of swaps) {
      const { slot } = swap;
      if (!stateOf(slot)) unlessMissing(() => renameSync(halfwayName(slot), slot));
      if (this.holdsSave(swap, beingWritten)) await this.undo(swap, beingWritten).catch(() => false);
    }
    const stillWritten = await inodesBeingWritten(this.#root);
    for (const { path, slot, users, made } of swaps.filter((swap) => this.holdsSave(swap, stillWritten))) {
      // Lines that were appended while our file had the path belong at the end of the user's.
      const appended = users && made && !stillWritten.has(made.inode) && appendedTo(slot, made);
      if (appended) {
        appendFileSync(nameToBytes(join(this.#root, path)), appended);
        unlinkSync(slot);
      } else {
        const name = `${path}.saved-${randomBytes(4).toString('hex')}`;
        place(slot, join(this.#root, name));
        this.keptAside.push(name);
      }
    }
  }
}
