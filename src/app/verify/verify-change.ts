import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { assertUsable } from '../../agents/backends.ts';
import { TokenCap } from '../../gateway/cap.ts';
import { Spend } from '../../gateway/spend.ts';
import { BaseChecksStore } from '../../jobs/base-checks-store.ts';
import type { Executor } from '../../jobs/job.ts';
import type { LocalOptions } from '../../jobs/local-executor.ts';
import { withExecutor } from '../../jobs/standalone.ts';
import { Machines } from '../../journal/machines.ts';
import type { Layer } from '../../plan/layers.ts';
import { reviewerOf } from '../../plan/roles.ts';
import type { Settings } from '../../plan/settings.ts';
import { assertQueueUsable, openExecutor } from '../../queue/open-executor.ts';
import { askTwice } from '../../run/ask-agent.ts';
import { reviewQuestion } from '../../run/briefs/replies.ts';
import { MeteredGateway } from '../../run/metered-gateway.ts';
import { StopController } from '../../run/stop-controller.ts';
import { FakError } from '../../support/errors.ts';
import { privateDirectory } from '../../support/files.ts';
import type { StepOptions } from '../../support/next-step.ts';
import { Stop } from '../../support/stop.ts';
import type { Warning } from '../../support/warning.ts';
import { checkName, type DeclaredCheck } from '../../verify/checks.ts';
import { workingChecks } from '../../verify/choose-tests.ts';
import { unmetIn, withOwnInstall } from '../../verify/dependencies.ts';
import { findTests, projectAt } from '../../verify/find-tests.ts';
import { assertHeldOut } from '../../verify/held-out-files.ts';
import type { CheckReport } from '../../verify/records.ts';
import { type Review, review, tooLargeToReview } from '../../verify/review.ts';
import { compose, type Submission, soleSubmission } from '../../verify/submission.ts';
import { holds } from '../../verify/verdict.ts';
import { verifierFor } from '../../verify/verifier.ts';
import { type Evidence, verify } from '../../verify/verify.ts';
import { repositoryCache } from '../../workspace/cache/cache.ts';
import { removeOldEntries } from '../../workspace/cache/expiry.ts';
import { findChange } from '../../workspace/change-under-test.ts';
import type { Change } from '../../workspace/git/change.ts';
import type { History } from '../../workspace/git/history.ts';
import { findRepository } from '../../workspace/git/repository.ts';
import { CHANGE, type Findings, judgeChange } from './outcome.ts';
import { VERIFICATION_SCHEMA, type Verification } from './schema.ts';
import { verifySettings } from './settings.ts';

/** It does not say that no task was given, since a small model refuses the change for that. */
const TASK = 'Judge the change by what it evidently sets out to do.';

export class NoTests extends FakError {}

export interface VerifyInput {
  /** Without one, the working tree with its uncommitted work. */
  ref?: string;
  /** What the user chose. */
  settings: Layer;
  /** Commands that have to pass beside the others, and never take their place. */
  moreChecks?: string[];
  /** The same by flag, for the next step to repeat. */
  options?: StepOptions;
  signal: AbortSignal;
  /** Told the commands before they start. */
  onChecks?(commands: string[], base: string): void;
  /** Told at once why the workers of a queue do not go on. */
  onWaiting?(why: string): void;
}

interface Session {
  settings: Settings;
  executor: Executor;
  history: History;
  stopper: StopController;
  spend: Spend;
  /** For this call's logs. */
  directory: string;
  ofBase: BaseChecksStore;
  moreChecks?: string[];
}

async function checksOf({
  settings,
  history,
  moreChecks = [],
}: Session): Promise<{ checks: DeclaredCheck[]; wereFound: boolean }> {
  const { task_checks, project_checks } = settings;
  const given = [...task_checks, ...project_checks];
  const commands = given.length > 0 ? given : (await findTests(projectAt(history))).map(({ check }) => check);
  if (commands.length + moreChecks.length === 0 && !settings.review)
    throw new NoTests('No tests were found on the base. Name the command with --check "COMMAND".');
  const source = task_checks.length > 0 ? 'task' : 'project';
  const checks: DeclaredCheck[] = [
    ...commands
      .filter((command) => !moreChecks.includes(command))
      .map((command) => ({ command, assignment: null, source }) as const),
    ...moreChecks.map((command) => ({ command, assignment: null, source: 'task' as const })),
  ];
  return { checks, wereFound: given.length === 0 };
}

async function submissionOf({ history, settings }: Session, changes: Change[]): Promise<Submission> {
  const draft = { changes, message: 'The change\n', date: Math.floor(Date.now() / 1000) };
  const { commit } = await history.pin(history.base, draft);
  return soleSubmission(CHANGE, { ...draft, commit }, settings.edits_checks);
}

/** Tests that were only found, and that start on neither tree, say nothing of the change. */
function withoutUnusable(checks: readonly CheckReport[], warnings: Warning[]): CheckReport[] {
  const neverRan = ({ base, result, tests, withheld, held_out, source }: CheckReport): boolean =>
    source === 'project' &&
    !held_out &&
    base !== 'passed' &&
    result !== 'passed' &&
    !withheld &&
    (tests?.passed ?? 0) + (tests?.failed ?? 0) + (tests?.broken.length ?? 0) === 0;
  if (checks.every(neverRan)) return checks.map((check) => ({ ...check, result: 'error', excused: undefined }));
  for (const { command } of checks.filter(neverRan))
    warnings.push({ code: 'tests_cannot_run', message: `${checkName(command)} cannot run here, and is left out.` });
  return checks.filter((check) => !neverRan(check));
}

async function askForReview(session: Session, evidence: Evidence): Promise<Review | undefined> {
  const { settings, history, directory } = session;
  const reviewer = reviewerOf(settings);
  if (!reviewer) return undefined;
  const assignments = [
    { id: CHANGE, text: TASK, write: ['.'], userMessages: [], mayEditChecks: settings.edits_checks },
  ];
  const asked = { ...reviewer, caller: { role: 'reviewer' }, logPath: join(directory, 'reviewer.jsonl') };
  return review(history, evidence, { text: TASK, assignments }, async ({ prompt, cost }) => {
    const why = tooLargeToReview(cost, settings.max_tokens - session.spend.counted());
    if (why) throw new FakError(`${why} Raise it with --max-tokens, or leave out --reviewer.`);
    const reply = await askTwice(session, asked, { ...reviewQuestion([CHANGE]), tree: evidence.result, prompt });
    return 'answer' in reply ? reply.answer : undefined;
  });
}

async function gatherFindings(
  session: Session,
  changes: Change[],
  warnings: Warning[],
  announce: (commands: string[]) => void,
): Promise<Findings> {
  const { settings, executor, history, ofBase } = session;
  const verifier = verifierFor(executor, history, settings, {
    stores: [ofBase],
    runCheck: (job, key) => ofBase.orRun(job, key, () => executor.check(job)),
  });
  const [{ checks: declared, wereFound }, submission] = await Promise.all([
    checksOf(session),
    submissionOf(session, changes),
  ]);
  announce(declared.map(({ command }) => command));
  const judge = (checks: DeclaredCheck[]) => verify(verifier, [submission], checks);
  // The first guess is nearly always right, so the change's checks do not wait for the base to confirm it.
  const asGuessed = await judge(declared);
  const working = wereFound ? await workingChecks(verifier, declared) : declared;
  const { rejections, evidence, checks: all } = isDeepStrictEqual(working, declared) ? asGuessed : await judge(working);
  const checks = wereFound ? withoutUnusable(all, warnings) : all;
  const unmet = await unmetIn(verifier, await compose(history, [submission]), checks);
  const reviewed =
    evidence && unmet.length === 0 && checks.every(holds) ? await askForReview(session, evidence) : undefined;
  return { settings, checks, rejection: rejections[0], evidence, review: reviewed, unmet };
}

/** Judges a change that anyone made. It changes no file, branch or commit, and needs no agent unless it is given a reviewer. */
export async function verifyChange(input: VerifyInput): Promise<Verification> {
  const startedAt = performance.now();
  const since = Date.now();
  const repository = await findRepository();
  assertHeldOut(input.settings.holdout, repository);
  const kept = privateDirectory(repositoryCache(repository), 'verify');
  removeOldEntries(kept);
  const directory = mkdtempSync(join(kept, 'logs-'));
  const { base, commit, changes, warnings } = await findChange(repository, directory, input.ref, input.settings.base);
  const chosen = await verifySettings(repository, base.commit, directory, input.settings);
  const settings = await withOwnInstall(chosen, repository, base.commit);
  if (settings.review && settings.backend && !settings.queue) await assertUsable(settings.backend, settings);
  await assertQueueUsable(settings, repository, base.commit);

  const stopper = new StopController(Number.POSITIVE_INFINITY);
  const spend = new Spend();
  const metering = {
    settings,
    cap: new TokenCap({ limit: settings.max_tokens }),
    auditPath: join(directory, 'guard.audit.jsonl'),
    onEvent: spend.record.bind(spend),
  };
  const gateway = new MeteredGateway(metering, stopper);
  const cancel = (): void => stopper.abort(new Stop('cancelled', 'Cancelled.'));
  input.signal.addEventListener('abort', cancel);
  if (input.signal.aborted) cancel();
  const machines = new Machines();
  const onWarning = (warning: Warning): void => {
    if (warnings.some(({ message }) => message === warning.message)) return;
    warnings.push(warning);
    input.onWaiting?.(warning.message);
  };
  const options = {
    repository,
    settings,
    signal: stopper.signal,
    logs: directory,
    gateway: () => gateway.started(),
    open: (local: LocalOptions) =>
      openExecutor({ ...local, onWarning, onTaken: (machine, caller) => machines.note({ machine, caller }) }),
  };
  const findings = await withExecutor(options, (executor, history) => {
    warnings.push(...executor.warnings);
    const ofBase = new BaseChecksStore({ ...options, base: history.base, since });
    const session = { settings, executor, history, stopper, spend, directory, ofBase, moreChecks: input.moreChecks };
    return gatherFindings(session, changes, warnings, (commands) => input.onChecks?.(commands, base.name));
  }).finally(async () => {
    input.signal.removeEventListener('abort', cancel);
    stopper.close();
    await gateway.close();
  });

  const { remedy, command, proof = null, unproved = false, ...judgement } = judgeChange(findings);
  const again = remedy
    ? { action: 'verify' as const, ref: input.ref, options: withRemedy(input.options, remedy) }
    : null;
  const next = command ? { action: 'shell' as const, command } : again;
  const { evidence, review: reviewed } = findings;
  return {
    schema: VERIFICATION_SCHEMA,
    outcome: { ...judgement, proof, unproved, next },
    base,
    change: { ref: input.ref ?? null, commit, files: changes.map(({ path }) => path) },
    checks: [...findings.checks],
    notices: evidence ? [...evidence.notices, ...evidence.diffNotices] : [],
    review: reviewed ? { reason: reviewed.reason, remarks: reviewed.remarks, counted_tokens: spend.counted() } : null,
    warnings,
    sandbox: settings.sandbox,
    machines: machines.all,
    elapsed_ms: Math.round(performance.now() - startedAt),
  };
}

/** Lists add to the user's, as they do on a command line. */
function withRemedy(given: StepOptions = {}, remedy: StepOptions): StepOptions {
  const joined = ['env', 'allow-port', 'allow-read'].map((flag) => [
    flag,
    [given[flag] ?? [], remedy[flag] ?? []].flat(),
  ]);
  return { ...given, ...remedy, ...Object.fromEntries(joined) };
}
