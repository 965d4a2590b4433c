import { isUtf8 } from 'node:buffer';
import {
  type BigIntStats,
  constants,
  copyFileSync,
  lstatSync,
  lutimesSync,
  mkdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { setImmediate as yieldToOthers } from 'node:timers/promises';
import { errorCode } from '../../support/errors.ts';
import { isWithin, readIfThere, removeTrees } from '../../support/files.ts';
import { nameFromBytes, nameToBytes } from '../file-names.ts';
import { cloneInBulk } from './clone.ts';
import { restoreOwnerAccess, walk } from './file-tree.ts';

const MAX_REWRITTEN_BYTES = 2 ** 20;
const FILES_BETWEEN_YIELDS = 500;

/** For each path, what it was copied from and the signature of the copy. An origin of '' is a copy that was altered. */
export type Manifest = Map<string, [origin: string, copy: string]>;

export function signature(stats: BigIntStats): string {
  return stats.isDirectory() ? 'directory' : `${stats.ino} ${stats.size} ${stats.mtimeNs} ${stats.ctimeNs}`;
}

export function readManifest(path: string): Manifest {
  return new Map(JSON.parse(readIfThere(path) ?? '[]') as Iterable<[string, [string, string]]>);
}

/** Rewrites the paths in links and files, so that a copy works in its new directory. */
export interface PathRewriter {
  link(path: string, target: string): string;
  appliesTo(path: string): boolean;
  text(content: string): string;
}

/** For each path of a tree, what it is a copy of, or else its own signature. Equal origins have equal content. */
export type Originals = Map<string, string>;

export interface ListingOptions {
  /** The tree's own manifest, if it is a copy too. Two copies of one original then count as equal. */
  manifest?: string;
  /** Directories whose files never change. Linking one elsewhere changes its time of change, which is left out. */
  unchanging?: readonly string[];
}

export function listOriginals(source: string, { manifest, unchanging = [] }: ListingOptions = {}): Originals {
  const copies = manifest === undefined ? undefined : readManifest(manifest);
  const originals: Originals = new Map();
  walk(source, (path, stats) => {
    const own = signature(stats);
    const [origin, copy] = copies?.get(path) ?? [];
    if (stats.isFile() && unchanging.some((each) => isWithin(path, each)))
      originals.set(path, own.replace(/ \d+$/, ''));
    else if (stats.isFile() || stats.isDirectory() || stats.isSymbolicLink())
      originals.set(path, (copy === own && origin) || own);
    return true;
  });
  return originals;
}

const sizeIn = (origin: string): number => Number(origin.split(' ')[1] ?? 0);

export interface MirrorRequest {
  source: string;
  target: string;
  manifest: string;
  /** What `source` holds, if it is a tree of our own and has been listed. */
  originals?: Originals;
  rewriter?: PathRewriter;
}

/** Returns false if paths in the copy were rewritten, so that it cannot be reused in another directory. */
function copyEntry({ source, target, rewriter }: MirrorRequest, path: string, stats: BigIntStats): boolean {
  const [from, to] = [nameToBytes(join(source, path)), nameToBytes(join(target, path))];
  if (stats.isDirectory()) {
    mkdirSync(to);
    return true;
  }
  const modified = Number(stats.mtimeNs / 1000n) / 1e6;
  if (stats.isSymbolicLink()) {
    const link = nameFromBytes(readlinkSync(from, 'buffer'));
    const moved = rewriter?.link(path, link) ?? link;
    symlinkSync(nameToBytes(moved), to);
    lutimesSync(to, modified, modified);
    return moved === link;
  }
  const content = stats.size < MAX_REWRITTEN_BYTES && rewriter?.appliesTo(path) ? readFileSync(from) : undefined;
  const text = content && isUtf8(content) && !content.includes(0) ? content.toString() : '';
  const moved = text && (rewriter?.text(text) ?? text);
  if (moved === text) copyFileSync(from, to, constants.COPYFILE_FICLONE);
  else writeFileSync(to, moved, { mode: Number(stats.mode) });
  // Python would take the bytecode of the original for that of a rewritten file with the same size and time.
  const seconds = moved === text ? modified : modified - 2;
  utimesSync(to, seconds, seconds);
  return moved === text;
}

/** Deletes from `target` all that is not a whole copy of an original. Returns the manifest of what stays. */
function removeOutdated(target: string, known: Manifest, originals: Originals): Manifest {
  const manifest: Manifest = new Map();
  walk(target, (path, stats) => {
    const entry = known.get(path);
    restoreOwnerAccess(target, path, stats);
    const isCurrent = entry !== undefined && entry[0] === originals.get(path) && entry[1] === signature(stats);
    if (isCurrent) manifest.set(path, entry);
    else rmSync(nameToBytes(join(target, path)), { recursive: true, force: true });
    return isCurrent;
  });
  return manifest;
}

/** Copies one entry, unless `cp` has done so and no path in it has to be rewritten. */
function finishEntry(request: MirrorRequest, path: string, isCloned: boolean): { exact: boolean; copy: BigIntStats } {
  const { source, target, rewriter } = request;
  const statsIn = (root: string): BigIntStats => lstatSync(nameToBytes(`${root}/${path}`), { bigint: true });
  if (isCloned) {
    const copy = statsIn(target);
    if (copy.isDirectory()) restoreOwnerAccess(target, path, copy);
    if (copy.isDirectory() || !rewriter || (copy.isFile() && !rewriter.appliesTo(path))) return { exact: true, copy };
    rmSync(nameToBytes(join(target, path)));
  }
  return { exact: copyEntry(request, path, statsIn(source)), copy: statsIn(target) };
}

/** Makes `target` a copy of `source`, writing only what changed on either side since the last time. */
export async function mirror(request: MirrorRequest): Promise<void> {
  const { source, target, originals = listOriginals(source) } = request;
  const known = readManifest(request.manifest);
  rmSync(request.manifest, { force: true });
  mkdirSync(target, { recursive: true });
  const manifest = removeOutdated(target, known, originals);

  const missing = new Map<string, number>();
  for (const [path, origin] of originals) if (!manifest.has(path)) missing.set(path, sizeIn(origin));
  const cloned = await cloneInBulk(source, target, missing);
  for (const path of missing.keys()) {
    try {
      const { exact, copy } = finishEntry(request, path, cloned.has(path));
      manifest.set(path, [exact ? (originals.get(path) ?? '') : '', signature(copy)]);
    } catch (error) {
      // A file among the user's dependencies may be unreadable, or a running tool may have deleted it.
      const vanished = !request.originals && errorCode(error) === 'ENOENT';
      if (!vanished && errorCode(error) !== 'EACCES') throw error;
    }
    if (manifest.size % FILES_BETWEEN_YIELDS === 0) await yieldToOthers();
  }
  writeFileSync(request.manifest, JSON.stringify([...manifest]));
}

/** The target is in whatever state its last user left it. If it cannot be updated, it is copied from nothing. */
export async function mirrorOrRemake(request: MirrorRequest): Promise<void> {
  await mirror(request).catch(async () => {
    await removeTrees([request.target, request.manifest]);
    await mirror(request);
  });
}
