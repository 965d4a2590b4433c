import type { TestOptions, TestReport } from './report.ts';

/** A check that is about to start. All paths are as the check sees them. */
export interface StartingCheck {
  command: string;
  root: string;
  /** `probes/`, read-only. Its `bin/` comes first on PATH. */
  probes: string;
  /** An empty, writable directory, also named by $FAK_REPORTS. */
  reports: string;
  /** The variables that the check has so far. */
  env: Readonly<Record<string, string>>;
  options: TestOptions;
}

/**
 * A check that has ended. Whatever it wrote is untrusted: it may be huge, malformed, a link or a pipe.
 * Reading such a file throws, and a `read` that throws gives a report that is cut short.
 */
export interface EndedCheck {
  /** As the check saw it. */
  root: string;
  /** The names of the files in its reports directory that end like this. */
  reportNames(suffix: string): string[];
  readReport(name: string): string;
  /** The files that it wrote in its tree, from the root. In a later round, those that the round wrote. */
  writtenFiles(): Promise<string[]>;
  readWritten(path: string): string;
  /** The files of the tree that it was given, for finding the source of a test. */
  source: SourceTree;
}

export interface SourceTree {
  filesUnder(directory: string): string[];
  /** Looking through what a check wrote is worth it only if the tree has the runner's build file. */
  hasFileLike(pattern: RegExp): boolean;
  read(path: string): Promise<string | undefined>;
}

/** How to get one test runner's results. */
export interface Runner {
  /** The variables that make it report. */
  variables?(check: StartingCheck): Record<string, string>;
  /** One report for each time that it was started. */
  read?(check: EndedCheck): Promise<TestReport[]>;
}
