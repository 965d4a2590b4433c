import * as z from 'zod';

export const TestId = z.object({
  /**
   * From the repository's root: the source file that declares the test. Where a runner cannot tell, the directory of
   * its package, and failing that ''.
   */
  file: z.string(),
  /** With its suites or classes. It holds nothing that changes between runs or trees: no line, hash or absolute path. */
  name: z.string(),
});
export type TestId = z.infer<typeof TestId>;

export const TestResult = TestId.extend({
  status: z.enum(['passed', 'failed', 'skipped']),
  /** Why it failed or was skipped, in a few lines. */
  message: z.string().optional(),
  /** The line of `file` that declares it. */
  line: z.number().optional(),
  /** The line of `file` at which it failed. */
  failedAt: z.number().optional(),
  /** The file whose code skipped it while it ran, where the runner can tell. */
  skippedIn: z.string().optional(),
});
export type TestResult = z.infer<typeof TestResult>;

/** What one run of a check showed, over all the runners that it started. */
export const TestReport = z.object({
  runners: z.array(z.string()),
  /** In the order of the source where the runner keeps it. A name may repeat. */
  tests: z.array(TestResult),
  /** Test files or packages that did not load or compile. Their tests are not listed. */
  unloaded: z.array(z.object({ file: z.string(), message: z.string() })),
  /** Each suite that ended before its report did, as on an exit inside the product: a sentence that names it. */
  cutShort: z.array(z.string()),
  /** What made a runner fail beside its tests, such as an unhandled error, a failed hook or a coverage threshold. */
  otherFailures: z.array(z.string()),
  /** A runner left tests out because an earlier one had failed. */
  stoppedEarly: z.boolean(),
});
export type TestReport = z.infer<typeof TestReport>;

/** How the runners of a check are to behave. With nothing set, they do exactly what they do in the user's shell. */
export interface TestOptions {
  /**
   * Runners go on after a failure, and one whose report is whole exits 0 although tests failed or did not load, so that
   * the commands after it run too. A runner that cannot be made to do so keeps its exit code.
   */
  keepGoing?: boolean;
  /**
   * The tests in question: one test, or with no name all in a file or directory. A runner may run more than these, and
   * may list the others as skipped or not at all. Finding none of them is no failure.
   */
  only?: { file: string; name?: string }[];
  /**
   * After the check, the runners alone are started again in the same tree, on the tests that failed, until there are this
   * many reports or nothing fails. A later report lacks the tests of a runner that cannot be started alone, and there is
   * none if no runner can.
   */
  rounds?: number;
}

/** A second round of some tests, with other content in their files. */
export interface SpoiledRound {
  files: Record<string, string>;
  only: NonNullable<TestOptions['only']>;
}

export function emptyReport(...runners: string[]): TestReport {
  return { runners, tests: [], unloaded: [], cutShort: [], otherFailures: [], stoppedEarly: false };
}
