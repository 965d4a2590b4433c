export type Variables = Record<string, string | undefined>;

/** What a toolchain knows about the command that is about to run. */
export interface CommandContext {
  /** The variables that are let through to it. */
  given: Variables;
  cwd: string;
  cache: string;
  online: boolean;
}

export interface Project {
  /** The ignored paths, such as `.venv`, that workspaces have. */
  included: ReadonlySet<string>;
}

/** What a language's tools need in a sandbox, where the home directory is read-only and there may be no network. */
export interface Toolchain {
  /** The names of tracked files that show that it is in use. */
  markers: string[];
  variables(context: CommandContext, project: Project): Variables;
  /** Directories of the user's that it reads. */
  reads?(): string[];
  /** Shell commands that fill a private cache from the user's; see `filling.ts`. */
  seed?(): string[];
}

/** Joins the options of a variable such as `GOFLAGS`. */
export const options = (...words: (string | false | undefined)[]): string => words.filter(Boolean).join(' ');
