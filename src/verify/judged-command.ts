import type { Snapshot } from '../workspace/git/snapshot.ts';
import { Blame } from './blame.ts';
import { checkName, type DeclaredCheck, type RunOptions } from './checks.ts';
import { nothingBroken, turnsGreen } from './expectations.ts';
import type { CheckReport, Proof, Rejection } from './records.ts';
import { reportOf } from './summary.ts';
import { type Tampering, TamperingCheck } from './tampering.ts';
import { findTestProof, type TestProof } from './test-proof.ts';
import {
  type EditedCheck,
  editorsOf,
  hidingRejections,
  specificationRejections,
  unapprovedRejections,
} from './tests/edit-rules.ts';
import { namesOf } from './tests/failure-text.ts';
import { except, type Test, testName } from './tests/outcomes.ts';
import { decides } from './verdict.ts';
import { reachesOutside } from './verifier.ts';

/** One command that has run on the base and on the result. It answers for each check that names it, and runs more only when asked. */
export class JudgedCommand {
  readonly check: EditedCheck;
  readonly #tree: Snapshot;
  readonly #declared: readonly DeclaredCheck[];
  readonly #mayDisarm: boolean;
  #tampering?: Promise<Tampering>;
  #proof?: Promise<TestProof>;

  constructor(
    check: EditedCheck,
    tree: Snapshot,
    declared: readonly DeclaredCheck[],
    { mayDisarm }: { mayDisarm: boolean },
  ) {
    this.check = check;
    this.#mayDisarm = mayDisarm;
    this.#tree = tree;
    this.#declared = declared;
  }

  /** Whether it is the user's, and so can be proof. The lead's checks only send work back. */
  get isUsers(): boolean {
    return this.#declared.some(decides);
  }

  /** It passed, or only in tests that fail on the base too. */
  get #isNoWorse(): boolean {
    return this.check.comparison.result.state === 'passed' || this.check.comparison.onlyOldFailures;
  }

  /** It did not pass, and somebody may be at fault. */
  get #fails(): boolean {
    const { base, result } = this.check.comparison;
    return result.state === 'failed' || (result.state === 'error' && base.state !== 'error');
  }

  get #breaks(): boolean {
    const { keepsUp, result } = this.check.comparison;
    return this.#fails && !keepsUp(result);
  }

  #testProof(): Promise<TestProof> {
    this.#proof ??= findTestProof(this.check, this.#tree, this.#mayDisarm);
    return this.#proof;
  }

  tampering(): Promise<Tampering> | undefined {
    const { verifier, comparison, edits } = this.check;
    if (this.#isNoWorse) this.#tampering ??= new TamperingCheck(verifier, this.#tree, comparison, edits).findings();
    return this.#tampering;
  }

  /** A project check is excused for old failures, also when the lead names it. Any other has to go green, unless the user allows less. */
  async #excuse({ source }: DeclaredCheck): Promise<Pick<CheckReport, 'excused' | 'excusable'>> {
    const { result, setAside, onlyOldFailures } = this.check.comparison;
    if (!onlyOldFailures) return {};
    const stillFails =
      result.tests.unloaded.length > 0 || except(result.tests.with('failed', 'flaky'), setAside).length > 0;
    const isProjects = source !== 'task' && this.#declared.some((declared) => declared.source === 'project');
    if (isProjects || !stillFails) return { excused: true };
    const { fixed, proving } = await this.#testProof();
    if (fixed.length + proving.length === 0) return {};
    return this.check.verifier.settings.allow_failing ? { excused: true } : { excusable: true };
  }

  async specificationRejections(): Promise<Rejection[]> {
    return this.#declared.some(({ source }) => source === 'task') ? specificationRejections(this.check) : [];
  }

  /** Who breaks what held on the base, and who fails a check of their own. */
  async culprits(): Promise<Rejection[]> {
    if (this.#breaks) return this.isUsers ? this.#whoBrokeIt() : [];
    return this.#whoLeftItRed(this.#declared.filter((declared) => declared.assignment !== null && decides(declared)));
  }

  /** Who fails a check of the lead's, among those that it may send back. */
  async advice(): Promise<Rejection[]> {
    const heeding = new Set(this.check.submissions.filter(({ heedsLead }) => heedsLead).map(({ id }) => id));
    const leads = this.#declared.filter((declared) => !decides(declared));
    if (heeding.size === 0 || leads.length === 0) return [];
    const owned = leads.filter(({ assignment }) => heeding.has(assignment ?? ''));
    const found = await (this.#breaks ? this.#whoBrokeIt() : this.#whoLeftItRed(owned));
    return found.filter(({ assignment }) => heeding.has(assignment)).map((each) => ({ ...each, advisory: true }));
  }

  #whoBrokeIt(): Promise<Rejection[]> {
    const { verifier, comparison, submissions } = this.check;
    return new Blame(verifier, nothingBroken(comparison), submissions).culprits();
  }

  /** Who undid a fix for a check of the whole. */
  async sharedCulprits(): Promise<Rejection[]> {
    return this.#breaks ? [] : this.#whoLeftItRed(this.#declared.filter(({ assignment }) => assignment === null));
  }

  async #whoLeftItRed(checks: readonly DeclaredCheck[]): Promise<Rejection[]> {
    const { verifier, comparison, submissions } = this.check;
    const blames = (this.#fails ? checks : []).map(async (declared) => {
      const { excused, excusable = false } = await this.#excuse(declared);
      return excused ? [] : new Blame(verifier, turnsGreen(comparison, declared, excusable), submissions).culprits();
    });
    return (await Promise.all(blames)).flat();
  }

  /** A test that failed and was edited until it passed counts as rewritten, unless it now shows the change. */
  async #withEditedFailures(): Promise<EditedCheck> {
    const { changes, comparison } = this.check;
    const edited = changes.editedToPass.filter((test) => comparison.base.tests.get(test));
    if (edited.length === 0) return this.check;
    const notProving = except(edited, (await this.#testProof()).proving);
    return { ...this.check, changes: { ...changes, rewritten: [...changes.rewritten, ...notProving] } };
  }

  /** Who edited the check in a way that nobody has allowed. */
  async editors(): Promise<Rejection[]> {
    if (!this.#isNoWorse || !this.isUsers) return [];
    const ofTests = this.check.verifier.hasReviewer
      ? await hidingRejections(this.check, this.#tree)
      : await unapprovedRejections(await this.#withEditedFailures());
    // What no approval can allow comes first.
    const ofFiles = (await this.tampering())?.rejections ?? [];
    return [...ofFiles.filter(({ unless }) => !unless), ...ofTests, ...ofFiles];
  }

  /** It fails, whatever becomes of the edits to its files. */
  get failsAnyway(): boolean {
    return this.isUsers && this.#fails && !this.#isNoWorse;
  }

  /** Starts the runs that proof needs, so that they overlap the others. */
  async gatherProof(): Promise<void> {
    if (this.isUsers && this.#isNoWorse) await this.#testProof();
  }

  /** It failed on the base for a reason that the work has removed. Every test that failed there is fixed, or still fails. */
  async #wentGreen(fixed: readonly Test[]): Promise<boolean> {
    const { verifier, comparison, changes } = this.check;
    const { command, base, result, setAside } = comparison;
    const unexplained = except(
      base.tests.with('failed'),
      changes.fixed,
      setAside,
      result.tests.with('failed', 'flaky'),
    );
    const isGone = changes.lost.some(({ status }) => status === 'failed');
    if (base.state !== 'failed' || unexplained.length > 0 || changes.editedToPass.length > 0 || isGone) return false;
    if (base.tests.hasFailures) return fixed.length > 0;
    const passes = async (tree: Snapshot, options: RunOptions): Promise<boolean> =>
      (await verifier.checks.result(tree, command, options)).state === 'passed';
    // A service may have come up between the base's runs and the result's.
    if (reachesOutside(verifier) && (await passes(verifier.history.base, { freshFor: `after ${this.#tree.tree}` })))
      return false;
    // A check of the changed files may fail on the base only because nothing has changed there.
    return !result.listsChanges || passes(this.#tree, { committed: true });
  }

  /** The strongest proof that it gives to each submission that it proves. */
  async proofs(): Promise<[submission: string, proof: Proof][]> {
    const { comparison, submissions, edits } = this.check;
    const tampering = await this.tampering();
    if (!tampering || !this.isUsers) return [];
    const { fixed, proving, disarmed, flakyOnResult } = await this.#testProof();
    if (disarmed.length > 0 || flakyOnResult.length > 0 || tampering.doubtedScripts.length > 0) return [];

    const wentGreen = tampering.untouched && (await this.#wentGreen(fixed));
    const byCheck: string[] = [];
    for (const declared of this.#declared.filter(({ source }) => wentGreen && source === 'task')) {
      const holds = comparison.result.state === 'passed' || (await this.#excuse(declared)).excused;
      const covered = submissions.filter(({ id }) => holds && (declared.assignment ?? id) === id);
      byCheck.push(...covered.map(({ id }) => id));
    }
    const byTests = [
      ...editorsOf(proving, edits),
      ...(submissions.length === 1 && fixed.length > 0 ? submissions : []),
    ];
    return [
      ...byCheck.map((id): [string, Proof] => [id, 'check']),
      ...byTests.map(({ id }): [string, Proof] => [id, 'tests']),
    ];
  }

  async proofTests(): Promise<{ command: string; tests: string[] }[]> {
    const { fixed = [], proving = [] } = (this.isUsers && (await this.#proof)) || {};
    const tests = [...new Set([...fixed, ...proving].map(testName))];
    return tests.length > 0 ? [{ command: this.check.comparison.command, tests }] : [];
  }

  /** Sentences that name the rewritten and the lost tests. */
  async testsToApprove(): Promise<string[]> {
    const { comparison, changes } = await this.#withEditedFailures();
    const name = checkName(comparison.command);
    const { rewritten, lost } = changes;
    return [
      rewritten.length > 0 && `Under ${name}, these pass only because they were edited: ${namesOf(rewritten)}.`,
      lost.length > 0 && `Under ${name}, these ran on the base and no longer do: ${namesOf(lost)}.`,
    ].filter((sentence) => sentence !== false);
  }

  async notices(): Promise<string[]> {
    const { comparison, changes } = this.check;
    const proof = await this.#proof;
    const idle = proof?.proving.length === 0 ? changes.added.filter(({ status }) => status === 'passed') : [];
    const ofIdle = `Under ${checkName(comparison.command)}, no new test fails without the change: ${namesOf(idle)}.`;
    return [...(idle.length > 0 ? [ofIdle] : []), ...((await this.tampering())?.notices ?? [])];
  }

  async reportFor(declared: DeclaredCheck): Promise<CheckReport> {
    const excuse = await this.#excuse(declared);
    const report = reportOf(declared, this.#proof ? await this.#withEditedFailures() : this.check, await this.#proof);
    // Where no file loads on either tree, as when the dependencies are missing, nobody is at fault and nothing is shown.
    const ranNoTest = this.check.comparison.result.tests.ran().length === 0;
    return excuse.excused && ranNoTest ? { ...report, result: 'error' } : { ...report, ...excuse };
  }
}
