import type { Landing } from '../../journal/landing-records.ts';
import { type RunLocation, stepFor } from '../../journal/layout.ts';
import { wasCleaned } from '../../status/cleaned.ts';
import { openQuestions } from '../../status/questions.ts';
import type { Remark, Status } from '../../status/schema.ts';
import type { NextStep } from '../../support/next-step.ts';
import type { ItemStatus } from './schema.ts';

type Shown = 'proof' | 'tail' | 'questions' | 'changed_tests' | 'notices' | 'changed_files' | 'action' | 'elapsed_ms';

/** What a wave keeps of an item's run. A whole status for each of hundreds would take too much memory. */
export interface ItemRun
  extends Pick<Status, 'result' | 'stopped' | 'withheld' | 'landing'>,
    Pick<ItemStatus, Shown | 'landed' | 'pull_request'> {
  location: RunLocation;
  /** It has a verdict, and is not being worked on again. */
  isFinished: boolean;
  isRunning: boolean;
  isCleaned: boolean;
  verdict: Status['outcome']['verdict'];
  reason: string;
  /** Its share of the cap when it last ran. */
  share: number;
  next: NextStep;
}

const MOST_TESTS = 50;

const withoutChecks = (landing: Landing): Landing => ({ ...landing, checks: undefined });

function actionOf({ phase, assignments }: Status): string | null {
  if (!phase) return null;
  const working = assignments.find(({ state }) => state === 'working');
  return phase.note ?? working?.action ?? phase.name;
}

/** A wave's report is all that most users read of an item, so it has to hold what the agents wanted them to know. */
const remarkText = ({ assignment, text }: Remark): string =>
  `${assignment === null ? 'The reviewer' : 'Its agent'} remarks: ${text}`;

/** An item that one agent did whole has one assignment, whose name would tell the user nothing. */
function reasonOf({ outcome, assignments: [only, second], stopped }: Status): string {
  const isRejected = only?.state === 'rejected' && !second && !stopped && outcome.verdict === 'refuted';
  return isRejected && only.detail ? `${only.detail} (${only.reason})` : outcome.reason;
}

export function itemRunOf(location: RunLocation, status: Status): ItemRun {
  const { outcome, result, stopped, withheld, assignments, checks } = status;
  const changedTests = checks.flatMap(({ tests }) => (tests ? [...tests.rewritten, ...tests.lost] : []));
  const failing = [...assignments, ...checks.filter(({ excused }) => !excused)].find(({ tail }) => tail);
  const isRunning = status.state === 'running';
  return {
    location,
    isFinished: !isRunning && stopped === null,
    isRunning,
    isCleaned: wasCleaned(status),
    verdict: outcome.verdict,
    proof: outcome.proof,
    reason: reasonOf(status),
    result,
    landed: status.landed,
    pull_request: status.pull_request?.url ?? null,
    landing: status.landing && withoutChecks(status.landing),
    stopped,
    withheld,
    share: status.budget.max_tokens,
    tail: status.stop_tail ?? (outcome.verdict === 'verified' ? null : (failing?.tail ?? null)),
    questions: openQuestions(status).map(({ claim }) => claim?.summary ?? ''),
    changed_tests: [...new Set(changedTests)].slice(0, MOST_TESTS),
    notices: [...status.notices, ...(status.remarks ?? []).map(remarkText)],
    changed_files: new Set(assignments.flatMap(({ changed }) => changed)).size,
    action: actionOf(status),
    elapsed_ms: status.elapsed_ms,
    next: outcome.verdict === 'verified' ? stepFor(location, 'diff') : outcome.next,
  };
}

export function afterLanding(run: ItemRun, landing: Landing): ItemRun {
  const { landed = null, pull_request } = landing;
  return { ...run, landing: withoutChecks(landing), landed, pull_request: pull_request?.url ?? null };
}
