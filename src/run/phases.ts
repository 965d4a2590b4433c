import { requireSetup } from '../jobs/prepared-trees.ts';
import { type AssignmentState, assignmentStates } from '../journal/assignment-state.ts';
import { listedChecks, ownChecks, sharedChecks } from '../journal/declared-checks.ts';
import { RECONCILE } from '../journal/state.ts';
import { leadOf, reviewerOf } from '../plan/roles.ts';
import { Stop } from '../support/stop.ts';
import { checkName } from '../verify/checks.ts';
import { type Evidence, examine } from '../verify/examine.ts';
import type { Finding } from '../verify/records.ts';
import { review } from '../verify/review.ts';
import { submissionsOf, withAttempts } from '../verify/submission.ts';
import { isRedRunCheck } from '../verify/verdict.ts';
import { askAgent } from './ask-agent.ts';
import { reconcile } from './assignments.ts';
import { mergeBrief } from './briefs/lead.ts';
import { summaryQuestion } from './briefs/replies.ts';
import { type Conclusion, conclude } from './conclude.ts';
import { awaitLeases } from './leasing.ts';
import type { Run } from './run.ts';
import { runWorkers } from './schedule.ts';
import { assign } from './split.ts';

/** Runs the checks on the base while the agents work. */
async function takeBaseResults({ state, checks, stopper }: Run): Promise<void> {
  const taking = listedChecks(state).map(async ({ command }) => {
    const { state: result, tail } = await checks.onBase(command);
    if (result !== 'error' || !state.settings.project_checks.includes(command)) return;
    throw new Stop('environment', `The project's check ${checkName(command)} cannot run on the base.`, tail);
  });
  await Promise.all(taking.map((each) => each.catch((error: unknown) => stopper.abort(error))));
}

/** Examines and reviews what stands. Returns `again` when that sent someone back to work or left someone out. */
async function judge(run: Run): Promise<Evidence | 'again' | undefined> {
  const { state, journal } = run;
  const all = assignmentStates(state);
  const pieces = submissionsOf(state, all);
  if (pieces.length === 0) return undefined;
  journal.enter('checking');
  const examination = await examine(run, pieces, [
    ...sharedChecks(state),
    ...pieces.flatMap(({ work }) => ownChecks(work)),
  ]);
  if ('rejections' in examination) {
    journal.record({ type: 'rejected', rejections: withAttempts(examination.rejections, pieces) });
    return 'again';
  }
  const { evidence } = examination;

  const reviewer = reviewerOf(state.settings);
  if (reviewer && pieces.some(({ attempt }) => attempt.review === undefined)) {
    journal.enter('reviewing');
    const reviewed = await review(run, evidence, async (question) => {
      const reply = await askAgent(run, 'reviewer', reviewer, question);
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
function soundFindings(situation: AssignmentState): Finding[] {
  const { kind, work } = situation;
  const counts = kind === 'submitted' || (kind === 'rejected' && situation.rejection.reason === 'bad_citation');
  return (counts && work.spec.write.length === 0 && work.attempts.at(-1)?.readBack?.findings) || [];
}

async function mergeFindings(run: Run, evidence: Evidence | undefined): Promise<void> {
  const { state, journal } = run;
  const lead = leadOf(state.settings);
  const findings = evidence ? assignmentStates(state).flatMap(soundFindings) : [];
  let summary: string | undefined;
  if (lead && findings.length > 0) {
    journal.enter('merging');
    const reply = await askAgent(run, 'lead', lead, {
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
    await runWorkers(run);
    const evidence = await judge(run);
    if (evidence === 'again') continue;
    await baseResults;
    run.stopper.throwIfStopping();
    await mergeFindings(run, evidence);
    return conclude(run, evidence);
  }
}
