// What Cargo has written down about one compilation, or one run of a build script.
import { readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { modifiedAt, nameFromBytes, nameToBytes } from '../file-names.ts';

const LIST_OF_SOURCES = /\/\.fingerprint\/[^/]+\/dep-[^/]+$/;
const SCRIPT_OUTPUT = /\/build\/[^/]+-[\da-f]{16}\/output$/;
const SCRIPT_END = /\/build\/[^/]+-[\da-f]{16}\/root-output$/;
const WATCHED = /(?<=^cargo::?rerun-if-changed=).*/gm;

/**
 * The paths that Cargo would judge by their times, given where the files of a part are and the tree's path at the time.
 * One that is not absolute starts at the package's directory.
 */
export function watchedPaths(files: readonly string[], root: string): string[] {
  return files.flatMap((file) => {
    const read = (): string => nameFromBytes(readFileSync(nameToBytes(file)));
    if (SCRIPT_OUTPUT.test(file)) return read().match(WATCHED) ?? [];
    if (!LIST_OF_SOURCES.test(file)) return [];
    // The list is binary. It names a file outside the package by its whole path, and a control character follows that.
    const [, ...rests] = read().split(`${root}/`);
    return rests.map((rest) => posix.join(root, rest.replace(/\p{Cc}.*/su, '')));
  });
}

/** Whether the part is a run of a build script that was going at one of these times. */
export function scriptRanAt(files: readonly string[], times: readonly number[]): boolean {
  const last = files.find((file) => SCRIPT_END.test(file));
  if (last === undefined) return false;
  const [start, end] = [modifiedAt(posix.join(last, '../invoked.timestamp')), modifiedAt(last)];
  return times.some((time) => time >= start && time <= end);
}
