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
import { readIfThere } from '../../support/files.ts';
import { nameFromBytes, nameToBytes } from '../file-names.ts';
import { unlock, walk } from './file-tree.ts';

const LARGEST_LAUNCHER = 2 ** 20;
const FILES_BETWEEN_YIELDS = 500;

/** For each path, what it was copied from and the signature of the copy. An origin of '' is a copy that was altered. */
export type Manifest = Map<string, [origin: string, copy: string]>;

export function signature(stats: BigIntStats): string {
  return stats.isDirectory() ? 'directory' : `${stats.ino} ${stats.size} ${stats.mtimeNs} ${stats.ctimeNs}`;
}

export function readManifest(path: string): Manifest {
  return new Map(JSON.parse(readIfThere(path) ?? '[]') as Iterable<[string, [string, string]]>);
}

/** How a copy differs from its original, so that it works where it is. */
export interface Adaptation {
  link(path: string, target: string): string;
  appliesTo(path: string): boolean;
  text(content: string): string;
}

export interface MirrorRequest {
  source: string;
  target: string;
  manifest: string;
  /** The source's own manifest, if it is a copy too. Copies of one original then stand for each other. */
  ancestry?: string;
  adaptation?: Adaptation;
}

/** Returns false when the copy differs from the original, and so holds only where it is now. */
function copyEntry({ source, target, adaptation }: MirrorRequest, path: string, stats: BigIntStats): boolean {
  const [from, to] = [nameToBytes(join(source, path)), nameToBytes(join(target, path))];
  if (stats.isDirectory()) {
    mkdirSync(to);
    return true;
  }
  const modified = Number(stats.mtimeNs / 1000n) / 1e6;
  if (stats.isSymbolicLink()) {
    const link = nameFromBytes(readlinkSync(from, 'buffer'));
    const moved = adaptation?.link(path, link) ?? link;
    symlinkSync(nameToBytes(moved), to);
    lutimesSync(to, modified, modified);
    return moved === link;
  }
  const content = stats.size < LARGEST_LAUNCHER && adaptation?.appliesTo(path) ? readFileSync(from) : undefined;
  const text = content && isUtf8(content) && !content.includes(0) ? content.toString() : '';
  const moved = text && (adaptation?.text(text) ?? text);
  if (moved === text) copyFileSync(from, to, constants.COPYFILE_FICLONE);
  else writeFileSync(to, moved, { mode: Number(stats.mode) });
  // Python would take the bytecode of the original for that of a rewritten file with the same size and time.
  const seconds = moved === text ? modified : modified - 2;
  utimesSync(to, seconds, seconds);
  return moved === text;
}

/** Makes `target` a copy of `source`, writing only what changed on either side since the last time. */
export async function mirror(request: MirrorRequest): Promise<void> {
  const { source, target } = request;
  const known = readManifest(request.manifest);
  const ancestry = request.ancestry === undefined ? undefined : readManifest(request.ancestry);
  rmSync(request.manifest, { force: true });
  mkdirSync(target, { recursive: true });
  const originals = new Map<string, { stats: BigIntStats; origin: string }>();
  walk(source, (path, stats) => {
    const own = signature(stats);
    const [origin, copy] = ancestry?.get(path) ?? [];
    if (stats.isFile() || stats.isDirectory() || stats.isSymbolicLink())
      originals.set(path, { stats, origin: (copy === own && origin) || own });
    return true;
  });

  const manifest: Manifest = new Map();
  walk(target, (path, stats) => {
    const entry = known.get(path);
    unlock(target, path, stats);
    if (entry && entry[0] === originals.get(path)?.origin && entry[1] === signature(stats)) manifest.set(path, entry);
    else rmSync(nameToBytes(join(target, path)), { recursive: true, force: true });
    return manifest.has(path);
  });

  for (const [path, { stats, origin }] of originals) {
    if (manifest.has(path)) continue;
    try {
      const exact = copyEntry(request, path, stats);
      const copy = lstatSync(nameToBytes(join(target, path)), { bigint: true });
      manifest.set(path, [exact ? origin : '', signature(copy)]);
    } catch (error) {
      // Among the user's dependencies, a file may be another user's, or a running tool's and gone by now.
      if (errorCode(error) !== 'EACCES' && (ancestry || errorCode(error) !== 'ENOENT')) throw error;
    }
    if (manifest.size % FILES_BETWEEN_YIELDS === 0) await yieldToOthers();
  }
  writeFileSync(request.manifest, JSON.stringify([...manifest]));
}
