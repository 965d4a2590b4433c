import { mergeBrief } from '../agents/briefs/lead.ts';
import { summaryQuestion } from '../agents/briefs/replies.ts';
import { listedChecks, ownChecks, sharedChecks } from '../journal/declared-checks.ts';
import type { Finding } from '../journal/records.ts';
import { type Situation, situations } from '../journal/situation.ts';
import { RECONCILE } from '../journal/state.ts';
import { Stop } from '../journal/stop.ts';
import { leadOf, reviewerOf } from '../plan/roles.ts';
import { checkName } from '../witness/checks.ts';
import { type Evidence, examine } from '../witness/examine.ts';
import { piecesOf } from '../witness/pieces.ts';
import { review } from '../witness/review.ts';
import { requireSetup } from '../witness/stages.ts';
import { isRedRunCheck } from '../witness/verdict.ts';
import { reconcile } from './assignments.ts';
import { type Conclusion, conclude } from './conclude.ts';
import { consult } from './consult.ts';
import { awaitLeases } from './leasing.ts';
import type { Run } from './run.ts';
import { workUntilSettled } from './schedule.ts';
import { assign } from './split.ts';

/** Runs the checks on the base while the agents work. */
async function takeBaseResults({ state, checks, halting }: Run): Promise<void> {
  const taking = listedChecks(state).map(async ({ command }) => {
    const { state: result, tail } = await checks.onBase(command);
    if (result !== 'error' || !state.settings.project_checks.includes(command)) return;
    throw new Stop('environment', `The project's check ${checkName(command)} cannot run on the base.`, tail);
  });
  await Promise.all(taking.map((each) => each.catch((error: unknown) => halting.abort(error))));
}

/** Examines and reviews what stands. Returns `again` when that sent someone back to work or left someone out. */
async function judge(run: Run): Promise<Evidence | 'again' | undefined> {
  const { state, journal } = run;
  const all = situations(state);
  const pieces = piecesOf(state, all);
  if (pieces.length === 0) return undefined;
  journal.enter('checking');
  const examination = await examine(run, pieces, [
    ...sharedChecks(state),
    ...pieces.flatMap(({ work }) => ownChecks(work)),
  ]);
  if ('rejections' in examination) {
    journal.record({ type: 'rejected', rejections: examination.rejections });
    return 'again';
  }
  const { evidence } = examination;

  const reviewer = reviewerOf(state.settings);
  if (reviewer && pieces.some(({ attempt }) => attempt.review === undefined)) {
    journal.enter('reviewing');
    const reviewed = await review(run, evidence, async (question) => {
      const reply = await consult(run, 'reviewer', reviewer, question);
      return 'answer' in reply ? reply.answer : undefined;
    });
    journal.record(reviewed);
    if (reviewed.rejections.length > 0) return 'again';
  }

  const red = evidence.checks.filter((check) => isRedRunCheck({ ...check, result: check.result.state }));
  const mayReconcile = state.settings.max_repairs > 0 && !all.some(({ work }) => work.spec.id === RECONCILE);
  if (red.length === 0 || !mayReconcile || pieces.length < all.length || !pieces.some(({ effect }) => effect))
    return evidence;
  journal.record(reconcile(state, red));
  return 'again';
}

/** One bad quote does not spoil an observer's other findings. */
function soundFindings(situation: Situation): Finding[] {
  const { kind, work } = situation;
  const counts = kind === 'submitted' || (kind === 'rejected' && situation.rejection.reason === 'bad_citation');
  return (counts && work.spec.write.length === 0 && work.attempts.at(-1)?.readBack?.findings) || [];
}

async function mergeFindings(run: Run, evidence: Evidence | undefined): Promise<void> {
  const { state, journal } = run;
  const lead = leadOf(state.settings);
  const findings = evidence ? situations(state).flatMap(soundFindings) : [];
  let summary: string | undefined;
  if (lead && findings.length > 0) {
    journal.enter('merging');
    const reply = await consult(run, 'lead', lead, {
      ...summaryQuestion(),
      prompt: mergeBrief(state.launch.task.text, findings),
    });
    summary = 'answer' in reply ? reply.answer.summary : undefined;
  }
  if (summary !== state.summary) journal.record({ type: 'summarised', summary });
}

/** The whole of a run. Each step first looks at what the journal has, so a resume starts here too. */
export async function runToVerdict(run: Run): Promise<Conclusion> {
  await run.stages.use(run.history.base, async (stage) => requireSetup(stage));
  void takeBaseResults(run);
  await assign(run);
  const baseResults = takeBaseResults(run);
  await awaitLeases(run);
  for (;;) {
    await workUntilSettled(run);
    const evidence = await judge(run);
    if (evidence === 'again') continue;
    await baseResults;
    run.halting.throwIfStopping();
    await mergeFindings(run, evidence);
    return conclude(run, evidence);
  }
}
