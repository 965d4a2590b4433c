import { packageFile } from '../../support/installation.ts';
import type { Snapshot } from '../git/snapshot.ts';

export const BUILD_PROGRAMS = packageFile('src/workspace/builds/programs');

export type Variables = Record<string, string | undefined>;

/** What a toolchain knows about the command that is about to run. */
export interface CommandContext {
  /** The variables that are let through to it. */
  given: Variables;
  cwd: string;
  snapshot: Snapshot;
  cache: string;
  /** The same, by a path that is one for all commands with this `cwd`, whether they share the cache or have a copy. */
  cacheAtFixedPath: string;
  /** Where it finds the programs of `../builds/programs`. */
  programs: string;
  /** The tree's commit, if what the command caches is kept. */
  trustedCommit?: string;
  /** Whether its cache has this path. */
  isCached: (path: string) => boolean;
  online: boolean;
}

export interface Project {
  base: Snapshot;
  /** The ignored paths, such as `.venv`, that workspaces have. */
  included: ReadonlySet<string>;
}

/** What a language's tools need in a sandbox, where the user's home is hidden and there may be no network. */
export interface Toolchain {
  /** The names of tracked files that show that it is in use. */
  markers: string[];
  variables(context: CommandContext, project: Project): Variables;
  /** Directories of the user's that it reads. */
  reads?(): string[];
  /** Shell commands that fill fak's cache from the user's; see `seed-commands.ts`. */
  seed?(): string[];
  /** A path in fak's cache that exists once it has kept compiled code there. */
  compilerCache?: string;
  /** Its variables name one of fak's own programs. */
  hasPrograms?: boolean;
}

/** Joins the options of a variable such as `GOFLAGS`. */
export const joinOptions = (...words: (string | false | undefined)[]): string => words.filter(Boolean).join(' ');
