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

export interface MirrorRequest {
  source: string;
  target: string;
  manifest: string;
  /** The source's own manifest, if it is a copy too. Two copies of one original then count as equal. */
  sourceManifest?: string;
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

/** Makes `target` a copy of `source`, writing only what changed on either side since the last time. */
export async function mirror(request: MirrorRequest): Promise<void> {
  const { source, target } = request;
  const known = readManifest(request.manifest);
  const sourceManifest = request.sourceManifest === undefined ? undefined : readManifest(request.sourceManifest);
  rmSync(request.manifest, { force: true });
  mkdirSync(target, { recursive: true });
  const originals = new Map<string, { stats: BigIntStats; origin: string }>();
  walk(source, (path, stats) => {
    const own = signature(stats);
    const [origin, copy] = sourceManifest?.get(path) ?? [];
    if (stats.isFile() || stats.isDirectory() || stats.isSymbolicLink())
      originals.set(path, { stats, origin: (copy === own && origin) || own });
    return true;
  });

  const manifest: Manifest = new Map();
  walk(target, (path, stats) => {
    const entry = known.get(path);
    restoreOwnerAccess(target, path, stats);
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
      // A file among the user's dependencies may be unreadable, or a running tool may have deleted it.
      const vanished = !sourceManifest && errorCode(error) === 'ENOENT';
      if (!vanished && errorCode(error) !== 'EACCES') throw error;
    }
    if (manifest.size % FILES_BETWEEN_YIELDS === 0) await yieldToOthers();
  }
  writeFileSync(request.manifest, JSON.stringify([...manifest]));
}
