import type { TestId, TestOptions, TestReport, TestResult } from '../../runners/report.ts';
import { groupBy } from '../../support/collections.ts';
import { isWithin } from '../check-files/tree.ts';

/** A test, and what all the runs on one tree said of it. */
export interface Test extends Omit<TestResult, 'status'> {
  /** The same on every tree. Tests that share a name are told apart by a count. */
  key: string;
  status: TestResult['status'] | 'flaky';
}

/** More tests than this are chosen by their files, which keeps a runner's command line short. */
const MOST_CHOSEN_BY_NAME = 50;
const WORST_FIRST = ['failed', 'passed', 'skipped'];
/** These report through their output or a file, so we cannot steer them. */
const ONLY_READ = ['TAP', 'junit'];

export const testName = ({ file, name }: TestId): string => (file ? `${file}: ${name}` : name);
export const keysOf = (tests: readonly Test[]): Set<string> => new Set(tests.map(({ key }) => key));
export const filesOf = (tests: readonly { file: string }[]): { file: string }[] =>
  [...new Set(tests.map(({ file }) => file))].sort().map((file) => ({ file }));

/** Chooses these tests for a run. */
export function byName(tests: readonly Test[]): NonNullable<TestOptions['only']> {
  return tests.length > MOST_CHOSEN_BY_NAME ? filesOf(tests) : tests.map(({ file, name }) => ({ file, name }));
}

/** `place` is a file, a directory, or '' or '.' for everything. */
export const liesIn = (file: string, place: string): boolean => place === '.' || isWithin(file, place);

export function except(tests: readonly Test[], ...left: (readonly Test[])[]): Test[] {
  const keys = keysOf(left.flat());
  return tests.filter(({ key }) => !keys.has(key));
}

export const distinct = (tests: readonly Test[]): Test[] => [
  ...new Map(tests.map((test) => [test.key, test])).values(),
];

function keyed({ tests }: TestReport): Test[] {
  return [...groupBy(tests, ({ file, name }) => `${file}\0${name}`)].flatMap(([id, namesakes]) =>
    namesakes
      .toSorted((a, b) => WORST_FIRST.indexOf(a.status) - WORST_FIRST.indexOf(b.status))
      .map((test, count) => ({ ...test, key: `${id}\0${count}` })),
  );
}

/** The tests of one check on one tree, over one or more runs. */
export class TestOutcomes {
  /** Of the last run, which went on after failures if any did. Undefined if no runner was read. */
  readonly report?: TestReport;
  readonly #tests = new Map<string, Test>();

  constructor(reports: readonly TestReport[]) {
    this.report = reports.at(-1);
    for (const test of reports.flatMap(keyed)) {
      const earlier = this.#tests.get(test.key);
      if (!earlier || earlier.status === 'skipped') this.#tests.set(test.key, test);
      else if (test.status !== 'skipped' && test.status !== earlier.status)
        this.#tests.set(test.key, { ...(test.status === 'failed' ? test : earlier), status: 'flaky' });
    }
  }

  /** The rounds of one run. Later rounds hold only what failed, so what did not load is the first one's to say. */
  static ofRounds(reports: readonly TestReport[]): TestOutcomes {
    return new TestOutcomes(reports.toReversed());
  }

  get unloaded(): TestReport['unloaded'] {
    return this.report?.unloaded ?? [];
  }

  /** Every runner went through all its tests. */
  get isWhole(): boolean {
    return this.report !== undefined && this.report.cutShort.length === 0 && !this.report.stoppedEarly;
  }

  /** A test failed in every run, or a file did not load. */
  get hasFailures(): boolean {
    return this.unloaded.length > 0 || this.with('failed').length > 0;
  }

  /** With `keepGoing`, the exit code then says how the rest of the check went. */
  get canKeepGoing(): boolean {
    return !this.report?.runners.some((runner) => ONLY_READ.includes(runner));
  }

  get(test: Test): Test | undefined {
    return this.#tests.get(test.key);
  }

  status(test: Test): Test['status'] | undefined {
    return this.get(test)?.status;
  }

  with(...statuses: Test['status'][]): Test[] {
    return [...this.#tests.values()].filter(({ status }) => statuses.includes(status));
  }

  all(): Test[] {
    return [...this.#tests.values()];
  }

  /** The tests that were not skipped. */
  ran(): Test[] {
    return this.with('passed', 'failed', 'flaky');
  }

  /** It is neither absent nor skipped. */
  hasRun(test: Test): boolean {
    return (this.status(test) ?? 'skipped') !== 'skipped';
  }

  /** The files that declare its tests. */
  files(): Set<string> {
    return new Set(this.all().map(({ file }) => file));
  }

  /** Whether this file, or the package that holds it, did not load. */
  failedToLoad(file: string): boolean {
    return this.unloaded.some((unloaded) => liesIn(file, unloaded.file));
  }

  /** The test is absent because its file did not load. */
  couldNotLoad(test: Test): boolean {
    return !this.get(test) && this.failedToLoad(test.file);
  }
}
