import type { Answer } from '../../jobs/job.ts';
import { oneLine } from '../../support/text.ts';
import type { Ecosystem } from '../check-files/manifests.ts';
import type { TreeReader } from '../check-files/tree.ts';

/** A directory in which one package manager installs. */
export interface Project {
  manager: Manager;
  directory: string;
  /** The manifests and lock files in question, from the repository's root. */
  files: string[];
  /** Its lock file, if the repository keeps one. */
  lock?: string;
}

/** A project whose `files` declare other dependencies than on the base. */
export interface Inquiry extends Project {
  base: TreeReader;
  result: TreeReader;
  hasSetup: boolean;
  /** The checks that passed on the result. */
  passed: readonly string[];
  /** Runs a command offline in the project's directory, on a copy of what the checks run on. */
  ask: (command: string) => Promise<Answer>;
}

/** Only what a change declares is held against the install. Another package that was already missing does not matter. */
export interface Manager {
  ecosystem: Ecosystem;
  /** The nearest of these files, at or above a manifest, says that this manager installs it, and where. */
  markers: string[];
  lockNames: string[];
  /** Installs what is declared, and updates the lock file. Runs in the project's directory. */
  install(project: Project, tree: TreeReader): string | Promise<string>;
  /** The same for an install that has to cover more than usual, such as an extra. */
  installChanged?(inquiry: Inquiry): Promise<string>;
  /** Updates the lock file with as little else as the manager allows. */
  updateLock?(project: Project, tree: TreeReader): string | Promise<string>;
  /** Why the lock file does not agree with the manifests. */
  lockFaults?(inquiry: Inquiry): Promise<string[]>;
  /** What the change declares and the install lacks. */
  missing(inquiry: Inquiry): Promise<string[]>;
  /** The packages that only the base declares. */
  removed?(inquiry: Inquiry): Promise<string[]>;
}

/** For what no tool can be asked about, a setup is taken to have installed it. */
export const unlessSetUp = ({ hasSetup }: Inquiry, what: string[]): string[] => (hasSetup ? [] : what);

/** What a tool that failed has to say, in one line. */
export function complaint(tool: string, { output }: Answer): string {
  const lines = output.split('\n').filter((line) => line.trim());
  const first = lines.findIndex((line) => /err(or|_)|×|not found|could not/i.test(line));
  // Ruby starts with the place in its own source.
  const said = lines.slice(first < 0 ? -1 : first).join(' ');
  return `${tool} says: ${oneLine(said.replace(/^\S+:\d+:in \S+ /, ''), 160)}`;
}

/** A file's content on the base and on the result, each read in the same way. */
export function onBothTrees<T>({ base, result }: Inquiry, read: (tree: TreeReader) => Promise<T>): Promise<[T, T]> {
  return Promise.all([read(base), read(result)]);
}

/** Dependencies that a change declares, and that the checks did not run on. */
export interface Unmet {
  /** The changed files that declare them. */
  files: string[];
  /** Whole sentences that name what is not satisfied. */
  reason: string;
  /** Some are not installed, which is more than a lock file that disagrees. */
  areMissing: boolean;
  /** A setup that installs them. Empty if there is none. */
  install: string;
  /** The command that makes the lock file agree. Empty if it does. */
  updateLock: string;
}
