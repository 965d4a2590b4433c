import { requireSetup } from '../jobs/setup.ts';
import { currentAttempt } from '../journal/assignment-record.ts';
import { type AssignmentState, assignmentStates } from '../journal/assignment-state.ts';
import { leadOf } from '../plan/roles.ts';
import type { Finding } from '../verify/records.ts';
import type { Evidence } from '../verify/verify.ts';
import { askAgent } from './ask-agent.ts';
import { checkBase, findProjectTests, giveHeadStart } from './base-checks.ts';
import { mergeBrief } from './briefs/lead.ts';
import { summaryQuestion } from './briefs/replies.ts';
import { type Conclusion, conclude } from './conclude.ts';
import { judgeWork } from './judge.ts';
import { awaitLeases } from './leasing.ts';
import type { Run } from './run.ts';
import { runWorkers } from './schedule.ts';
import { assign } from './split.ts';

/** One bad quote does not spoil an observer's other findings. */
function soundFindings(assignment: AssignmentState): Finding[] {
  const { kind, record } = assignment;
  const counts = kind === 'submitted' || (kind === 'rejected' && assignment.rejection.reason === 'bad_citation');
  const reports = record.spec.write.length === 0 || record.changesOptional;
  return (counts && reports && currentAttempt(record)?.readBack?.findings) || [];
}

async function mergeFindings(run: Run, evidence: Evidence | undefined): Promise<void> {
  const { state, journal } = run;
  const lead = leadOf(state.settings);
  const all = evidence ? assignmentStates(state) : [];
  const [first, ...others] = all.filter((assignment) => soundFindings(assignment).length > 0);
  // One worker's findings need no merging. If it had the whole task, its own summary answers it.
  let summary =
    lead && all.length === 1 && first?.kind === 'submitted' ? first.attempt.turn?.claim?.summary : undefined;
  if (lead && others.length > 0) {
    journal.enter('merging');
    const reply = await askAgent(run, 'lead', lead, {
      ...summaryQuestion(),
      prompt: mergeBrief(state.launch.task.text, all.flatMap(soundFindings)),
    });
    summary = 'answer' in reply ? reply.answer.summary : undefined;
  }
  if (summary !== state.summary) journal.record({ type: 'summarised', summary });
}

/**
 * The whole of a run. Each step first looks at what the journal has, so a resume starts here too.
 * There is no separate path for recovery, which would be the least tested code.
 */
export async function runToVerdict(run: Run): Promise<Conclusion> {
  run.inbox.open();
  await requireSetup(run.executor, run.history.base, run.verifier.settings);
  await findProjectTests(run);
  await giveHeadStart(run, checkBase(run));
  await assign(run);
  // The lead's assignments may have brought more checks. Those that have begun are not run twice.
  const baseResults = checkBase(run);
  await awaitLeases(run);
  for (;;) {
    await runWorkers(run);
    // Tests that were found count only once they have been seen to run.
    if (run.state.foundChecks) await baseResults;
    const evidence = await judgeWork(run);
    if (evidence === 'again') continue;
    await baseResults;
    run.stopper.throwIfStopping();
    await mergeFindings(run, evidence);
    if (run.inbox.closeIfIdle()) return conclude(run, evidence);
  }
}
