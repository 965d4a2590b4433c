import { requireSetup } from '../jobs/setup.ts';
import { type AssignmentState, assignmentStates } from '../journal/assignment-state.ts';
import { listedChecks } from '../journal/declared-checks.ts';
import { leadOf } from '../plan/roles.ts';
import { Stop } from '../support/stop.ts';
import { checkName } from '../verify/checks.ts';
import type { Finding } from '../verify/records.ts';
import { type Evidence } from '../verify/verify.ts';
import { askAgent } from './ask-agent.ts';
import { mergeBrief } from './briefs/lead.ts';
import { summaryQuestion } from './briefs/replies.ts';
import { type Conclusion, conclude } from './conclude.ts';
import { judgeWork } from './judge.ts';
import { awaitLeases } from './leasing.ts';
import type { Run } from './run.ts';
import { runWorkers } from './schedule.ts';
import { assign } from './split.ts';

/** Runs the checks on the base while the agents work. */
async function takeBaseResults({ state, verifier, stopper }: Run): Promise<void> {
  const taking = listedChecks(state).map(async ({ command }) => {
    const { state: result, tail } = await verifier.checks.onBase(command);
    if (result !== 'error' || !state.settings.project_checks.includes(command)) return;
    throw new Stop('environment', `The project's check ${checkName(command)} cannot run on the base.`, tail);
  });
  await Promise.all(taking.map((each) => each.catch((error: unknown) => stopper.abort(error))));
}

/** One bad quote does not spoil an observer's other findings. */
function soundFindings(assignment: AssignmentState): Finding[] {
  const { kind, record } = assignment;
  const counts = kind === 'submitted' || (kind === 'rejected' && assignment.rejection.reason === 'bad_citation');
  return (counts && record.spec.write.length === 0 && record.attempts.at(-1)?.readBack?.findings) || [];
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
  await requireSetup(run.executor, run.history.base, run.state.settings);
  void takeBaseResults(run);
  await assign(run);
  const baseResults = takeBaseResults(run);
  await awaitLeases(run);
  for (;;) {
    await runWorkers(run);
    const evidence = await judgeWork(run);
    if (evidence === 'again') continue;
    await baseResults;
    run.stopper.throwIfStopping();
    await mergeFindings(run, evidence);
    return conclude(run, evidence);
  }
}
