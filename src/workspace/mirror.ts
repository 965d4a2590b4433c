import {
  type BigIntStats,
  chmodSync,
  constants,
  copyFileSync,
  lstatSync,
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
import { unlessMissing } from '../support/errors.ts';
import { nameToBytes } from './file-names.ts';
import { walk } from './file-tree.ts';

/** Files in which installers write the project's absolute path. */
const NAMES_ITS_HOME = /(\.pth|\.egg-link|\/__editable__[^/]*\.py|\/(\.bin|bin)\/[^/]+)$/;
const LARGEST_LAUNCHER = 2 ** 20;
const FILES_BETWEEN_YIELDS = 500;

/** For each path, the signature of the original and that of the copy, as they were when it was copied. */
export type Manifest = Map<string, [original: string, copy: string]>;

export function signature(stats: BigIntStats): string {
  return stats.isDirectory() ? 'directory' : `${stats.ino} ${stats.size} ${stats.mtimeNs} ${stats.ctimeNs}`;
}

export function readManifest(path: string): Manifest {
  return new Map(
    JSON.parse(unlessMissing(() => readFileSync(path, 'utf8')) ?? '[]') as Iterable<[string, [string, string]]>,
  );
}

export interface Relink {
  from: string;
  to: string;
  /** Tracked files are the project's own, and stay as they are. */
  isTracked(path: string): boolean;
}

/** Returns false when the copy differs from the original, and so holds only where it is now. */
function copyEntry(from: Buffer, to: Buffer, stats: BigIntStats, relink: Relink | undefined, path: string): boolean {
  if (stats.isDirectory()) {
    mkdirSync(to);
    return true;
  }
  const isLink = stats.isSymbolicLink();
  const mayNameHome = relink && stats.size < LARGEST_LAUNCHER && NAMES_ITS_HOME.test(path) && !relink.isTracked(path);
  const content = isLink ? readlinkSync(from, 'latin1') : mayNameHome ? readFileSync(from, 'latin1') : '';
  const [oldHome, newHome] = [relink?.from ?? '', relink?.to ?? ''].map((home) => Buffer.from(home).toString('latin1'));
  const pattern = new RegExp(`${oldHome?.replace(/\W/g, '\\$&')}(?![\\w.-])`, 'g');
  const moved = relink && !content.includes('\0') ? content.replace(pattern, () => newHome ?? '') : content;
  if (isLink) symlinkSync(Buffer.from(moved, 'latin1'), to);
  else {
    if (moved === content) copyFileSync(from, to, constants.COPYFILE_FICLONE);
    else writeFileSync(to, moved, { encoding: 'latin1', mode: Number(stats.mode) });
    utimesSync(to, stats.atime, stats.mtime);
  }
  return moved === content;
}

/** Makes `target` a copy of `source`, writing only what changed on either side since the last time. */
export async function mirror(source: string, target: string, manifestPath: string, relink?: Relink): Promise<void> {
  const known = readManifest(manifestPath);
  rmSync(manifestPath, { force: true });
  mkdirSync(target, { recursive: true });
  const originals = new Map<string, BigIntStats>();
  walk(source, (path, stats) => {
    if (stats.isFile() || stats.isDirectory() || stats.isSymbolicLink()) originals.set(path, stats);
    return true;
  });

  const manifest: Manifest = new Map();
  walk(target, (path, stats) => {
    const [original, entry] = [originals.get(path), known.get(path)];
    const full = nameToBytes(join(target, path));
    if (stats.isDirectory() && (Number(stats.mode) & 0o700) !== 0o700) chmodSync(full, 0o755);
    if (original && entry?.[0] === signature(original) && entry[1] === signature(stats)) manifest.set(path, entry);
    else rmSync(full, { recursive: true, force: true });
    return manifest.has(path);
  });

  for (const [path, stats] of originals) {
    if (manifest.has(path)) continue;
    const [from, to] = [nameToBytes(join(source, path)), nameToBytes(join(target, path))];
    const exact = copyEntry(from, to, stats, relink, path);
    manifest.set(path, [exact ? signature(stats) : '', signature(lstatSync(to, { bigint: true }))]);
    if (manifest.size % FILES_BETWEEN_YIELDS === 0) await yieldToOthers();
  }
  writeFileSync(manifestPath, JSON.stringify([...manifest]));
}
