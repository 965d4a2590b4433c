export type Variables = Record<string, string | undefined>;

/** What one command finds around it. */
export interface Surroundings {
  /** The variables that are let through to it. */
  given: Variables;
  cwd: string;
  cache: string;
  online: boolean;
}

export interface Project {
  provided: ReadonlySet<string>;
}

/** What a language's tools need in a sandbox, where the home directory is read-only and there may be no network. */
export interface Toolchain {
  /** The names of tracked files that show that it is in use. */
  markers: string[];
  variables(surroundings: Surroundings, project: Project): Variables;
  /** Directories of the user's that it reads. */
  reads?(): string[];
  /** Shell commands that start a private cache off from the user's; see `filling.ts`. */
  seed?(): string[];
}

/** Joins the options of a variable such as `GOFLAGS`. */
export const options = (...words: (string | false | undefined)[]): string => words.filter(Boolean).join(' ');
