import { groupBy } from '../../support/collections.ts';

/** In `target/debug`, what one compilation left has the same hash in its name, in up to three of these directories. */
const OF_UNIT = /^(\.fingerprint|build|deps|examples)\/[^/]*-([\da-f]{16})(?=[./]|$)/;
const FINGERPRINT = /^\.fingerprint\/([^/]+)-[\da-f]{16}$/;
/** The compiler's own cache for a crate, which it checks against the content of the sources. */
const INCREMENTAL = /^incremental\/[^/]+/;

/** All that Cargo keeps for itself in a directory such as `target/debug`. */
export const INTERMEDIATES = ['.fingerprint', 'build', 'deps', 'incremental'];

export interface CargoPart {
  name: string;
  owner?: string;
  paths: string[];
}

/** The directories, such as `target/debug`, in which Cargo compiled something, given the files that a command wrote. */
export function profilesAmong(written: Iterable<string>): string[] {
  return [...new Set([...written].flatMap((path) => /^(.+)\/\.fingerprint\//.exec(path)?.[1] ?? []))];
}

/**
 * What is worth keeping of such a directory, whose entries are `paths`. The programs directly in it are not: Cargo
 * links them there again, and one whose source is gone must not be found.
 */
export function partsOfProfile(profile: string, paths: readonly string[]): CargoPart[] {
  const inProfile = paths.map((path) => path.slice(profile.length + 1));
  const groups = groupBy(inProfile, (path) => OF_UNIT.exec(path)?.[2] ?? INCREMENTAL.exec(path)?.[0] ?? '');
  return [...groups].flatMap(([key, members]) => {
    const owner = members.flatMap((path) => FINGERPRINT.exec(path)?.[1] ?? [])[0];
    if (key === '' || (owner === undefined && !INCREMENTAL.test(key))) return [];
    return [{ name: `${profile}/${key}`, owner, paths: members.map((path) => `${profile}/${path}`) }];
  });
}
