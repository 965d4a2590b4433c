import { listed } from '../support/text.ts';
import { parentsOf } from '../workspace/file-names.ts';
import type { Snapshot } from '../workspace/git/snapshot.ts';
import {
  authorsOf,
  baseWith,
  type CheckFileEdit,
  type CheckFileEdits,
  isAllowed,
  pathsOf,
  resultWithout,
} from './check-file-edits.ts';
import { namesPath } from './check-files/names.ts';
import { type CheckResult, failedOutsideTests } from './check-result.ts';
import { checkName, KEEP_GOING } from './checks.ts';
import type { Comparison } from './compare.ts';
import type { Rejection } from './records.ts';
import { liesIn } from './tests/outcomes.ts';
import type { Verifier } from './verifier.ts';

/** What a check's exit code on the result is worth, given what was done to the check's own files. */
export interface Tampering {
  /** It does not need its edits, its new tests or a changed script to pass. */
  untouched: boolean;
  rejections: Rejection[];
  /** Submissions whose new tests may be what makes it pass. */
  doubtedTests: string[];
  /** Submissions whose changes to a script may be what makes it, or one of its tests, pass. */
  doubtedScripts: string[];
  notices: string[];
}

const named = (edits: readonly CheckFileEdit[]): string => listed(pathsOf(edits), 20);
const authorIds = (edits: readonly CheckFileEdit[]): string[] => authorsOf(edits).map(({ id }) => id);

/** Runs a check that holds on the result again, with some changes to its files taken back. */
export class TamperingCheck {
  readonly #verifier: Verifier;
  readonly #tree: Snapshot;
  readonly #comparison: Comparison;
  /** The tests' names speak for the tests, so only the rest of the check is judged here. */
  readonly #judgesOnlyTheRest: boolean;
  readonly #edits: CheckFileEdit[];
  readonly #tests: CheckFileEdit[];
  readonly #scripts: CheckFileEdit[];

  constructor(
    verifier: Verifier,
    tree: Snapshot,
    comparison: Comparison,
    { edits, addedTests, scripts }: CheckFileEdits,
  ) {
    const { base, result } = comparison;
    this.#verifier = verifier;
    this.#tree = tree;
    this.#comparison = comparison;
    const isRead = base.tests.report !== undefined || result.tests.report !== undefined;
    this.#judgesOnlyTheRest = isRead && !failedOutsideTests(base);
    const testFiles = new Set([...base.tests.files(), ...result.tests.files()]);
    const holdsTests = ({ path, restored }: CheckFileEdit): boolean =>
      this.#judgesOnlyTheRest &&
      (testFiles.has(path) ||
        (restored === undefined && base.tests.unloaded.some(({ file }) => file && liesIn(path, file))));
    this.#edits = edits.filter((edit) => !holdsTests(edit));
    this.#tests = [...addedTests, ...edits.filter(holdsTests)];
    this.#scripts = scripts;
  }

  async findings(): Promise<Tampering> {
    const [edits, tests, scripts] = [this.#edits, this.#tests, this.#scripts];
    const name = checkName(this.#comparison.command);
    const holdsUnedited = this.#judgesOnlyTheRest
      ? await this.#passesWithoutEdits(edits)
      : await this.#passesWithout(edits, tests);
    const needsScripts = holdsUnedited && (await this.#needsScripts());
    const newFiles = tests.filter(({ restored }) => restored === undefined);
    const notices = [
      (await this.#passOnBaseToo(newFiles)) &&
        `With only the new tests (${named(newFiles)}) added to the base, ${name} passes too.`,
      edits.length > 0 && `Files of the check ${name} were edited: ${named(edits)}.`,
      !holdsUnedited && `The check ${name} does not pass with the base's own check files.`,
      scripts.length > 0 &&
        `The check ${name} executes ${named(scripts)}, ${needsScripts ? 'and needs the changes there' : 'which the work changes'}.`,
    ];
    const mayHideABreak =
      this.#comparison.base.state === 'passed' || this.#comparison.result.tests.report !== undefined;
    return {
      untouched: holdsUnedited && !needsScripts,
      rejections: [],
      doubtedTests: [],
      doubtedScripts: needsScripts && mayHideABreak ? authorIds(scripts) : [],
      notices: notices.filter((notice) => notice !== false),
      ...(!holdsUnedited && (await this.#whatTheRulesAllow())),
    };
  }

  async #runWithout(edits: readonly CheckFileEdit[], freshFor?: string): Promise<CheckResult> {
    const { checks, history } = this.#verifier;
    if (edits.length === 0) return this.#comparison.result;
    return checks.result(await resultWithout(history, this.#tree, edits), this.#comparison.command, {
      ...KEEP_GOING,
      freshFor,
    });
  }

  /** A failure of something that passed on the base is confirmed, since one that comes and goes is nobody's fault. */
  async #holdsWithout(edits: readonly CheckFileEdit[], holds: (run: CheckResult) => boolean): Promise<boolean> {
    if (edits.length === 0 || holds(await this.#runWithout(edits))) return true;
    return this.#comparison.base.state === 'passed' && holds(await this.#runWithout(edits, 'doubt'));
  }

  #passesWithout(...edits: (readonly CheckFileEdit[])[]): Promise<boolean> {
    const { result } = this.#comparison;
    return this.#holdsWithout(edits.flat(), ({ restPassed, tests }) => {
      if (this.#judgesOnlyTheRest) return restPassed || (tests.hasFailures && !tests.canKeepGoing);
      const failsOnlyHere = tests.with('failed').some((test) => result.tests.status(test) !== 'failed');
      return restPassed && !failsOnlyHere && tests.unloaded.length <= result.tests.unloaded.length;
    });
  }

  /** It is tried without the new tests too and with them, since they may need the edits, or make them needless. */
  async #passesWithoutEdits(edits: readonly CheckFileEdit[]): Promise<boolean> {
    return edits.length === 0 || (await this.#passesWithout(edits, this.#tests)) || this.#passesWithout(edits);
  }

  /** Where no test is read, this is all that can be learnt of new tests. It is worth a run only for a reviewer. */
  async #passOnBaseToo(newFiles: readonly CheckFileEdit[]): Promise<boolean> {
    const { checks, history, hasReviewer } = this.#verifier;
    if (!hasReviewer || newFiles.length === 0 || this.#comparison.result.tests.report) return false;
    return (
      (await checks.result(await baseWith(history, this.#tree, newFiles), this.#comparison.command)).state === 'passed'
    );
  }

  async #needsScripts(): Promise<boolean> {
    if (this.#scripts.length === 0) return false;
    if (!this.#judgesOnlyTheRest) return !(await this.#passesWithout(this.#edits, this.#tests, this.#scripts));
    const passing = this.#comparison.result.tests.with('passed');
    const isTheSame = ({ restPassed, tests }: CheckResult): boolean =>
      restPassed === this.#comparison.result.restPassed && passing.every((test) => tests.status(test) === 'passed');
    return !(await this.#holdsWithout(this.#scripts, isTheSame));
  }

  /** For a check that does not pass with the base's check files. */
  async #whatTheRulesAllow(): Promise<Partial<Tampering>> {
    const forbidden = this.#edits.filter((edit) => !isAllowed(edit));
    if (await this.#passesWithout(forbidden, this.#tests)) return {};
    if (await this.#passesWithout(forbidden))
      return { doubtedTests: this.#asksForNewTests() ? [] : authorIds(this.#tests) };
    return this.#mayBeApproved && this.#verifier.hasReviewer ? {} : { rejections: await this.#blameEditors(forbidden) };
  }

  /** What failed on the base is the specification, and no reviewer can let it be edited away. */
  get #mayBeApproved(): boolean {
    return this.#comparison.base.restPassed;
  }

  /** The check names a test that the base lacks, so it cannot be expected to pass without new tests. */
  #asksForNewTests(): boolean {
    const { command, base } = this.#comparison;
    const isNamedAndNew = (path: string): boolean => !this.#verifier.history.base.has(path) && namesPath(command, path);
    return base.state !== 'passed' && this.#tests.some(({ path }) => [path, ...parentsOf(path)].some(isNamedAndNew));
  }

  /** Takes the edits back submission by submission. Whoever's cannot go is to blame, so a harmless edit beside it is not. */
  async #blameEditors(forbidden: readonly CheckFileEdit[]): Promise<Rejection[]> {
    const rule = this.#mayBeApproved
      ? 'nobody has approved that'
      : 'a check that did not pass on the base is the specification';
    const rejections: Rejection[] = [];
    const needed = new Set<string>();
    let harmless: CheckFileEdit[] = [];
    for (const submission of authorsOf(forbidden)) {
      const own = forbidden.filter((edit) => edit.submission === submission && !needed.has(edit.path));
      const undone = [...harmless, ...own];
      if (await this.#passesWithoutEdits(undone)) harmless = undone;
      else {
        for (const { path } of own) needed.add(path);
        rejections.push({
          assignment: submission.id,
          reason: 'checks_edited',
          detail: `${checkName(this.#comparison.command)} passes only with its edits to ${listed(pathsOf(own))}, and ${rule}.`,
          tail: (await this.#runWithout(undone)).tail,
          ...(this.#mayBeApproved && { unless: 'approved' }),
        });
      }
    }
    return rejections;
  }
}
