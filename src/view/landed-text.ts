import type { Landing } from '../journal/landing-records.ts';
import type { AssignmentStatus, Status } from '../status/schema.ts';
import { oneLine } from '../support/text.ts';
import { nextCommand } from './next-command.ts';
import { checkLines } from './status-checks.ts';
import { joinSections, layoutFor } from './text-layout.ts';
import { nextLines, noticeLines } from './text-sections.ts';
import { shortRunId, timeAndTokens } from './wording.ts';

export type LandedStatus = Status & { landing: Landing };

function whereItIs({ landed, pull_request }: Landing): string {
  if (landed) return `on ${oneLine(landed.onto)} as ${landed.commit.slice(0, 10)}`;
  return pull_request ? `in the pull request ${oneLine(pull_request.url, 500)}` : 'before';
}

function howItLanded({ landing, result }: LandedStatus, wasMended: boolean): string {
  if (wasMended) return "The work did not fit the branch's tip, so a worker mended it, and it was checked there.";
  if (landing.checks) return "The work was replayed on the branch's tip, and checked there.";
  if (landing.tip === result?.base) return 'It is the very tree that the run checked, so nothing ran again.';
  return oneLine(landing.reason, 1000);
}

/** What a `land` that succeeded has done. `mender` is the assignment that made the work fit the branch. */
export function landedText(
  status: LandedStatus,
  mender: AssignmentStatus | undefined,
  stream: NodeJS.WriteStream,
): string {
  const { run_id, landing, outcome } = status;
  const layout = layoutFor(stream);
  const { paint, wrap, row } = layout;
  const id = paint('quiet', ` · ${oneLine(shortRunId(run_id))}`);
  const shortfall = `The run is ${outcome.verdict}. ${oneLine(outcome.reason, 1000)}`;
  return joinSections([
    [
      `${paint('strong', paint('good', 'landed'))}  ${whereItIs(landing)}${id}`,
      ...wrap(howItLanded(status, mender !== undefined), 0),
      ...(outcome.verdict === 'verified' ? [] : wrap(shortfall, 0)),
    ],
    checkLines({ ...status, checks: landing.checks ?? [] }, layout),
    noticeLines(landing.notices ?? [], layout),
    mender ? row('Mended', `by the assignment ${oneLine(mender.id)}`, timeAndTokens(mender)) : [],
    nextLines(nextCommand(outcome.next), layout),
  ]);
}
