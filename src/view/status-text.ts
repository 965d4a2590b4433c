import type { Status } from '../status/schema.ts';
import { oneLine, plural, printable } from '../support/text.ts';
import { duration, spendingRemarks } from './figures.ts';
import { machineRemarks } from './machines.ts';
import { answerLines, messageLines } from './messages.ts';
import { nextCommand } from './next-command.ts';
import { noticesToShow, remarksToShow } from './notices.ts';
import { rivalLines } from './rivals.ts';
import { assignmentLines } from './status-assignments.ts';
import { checkLines } from './status-checks.ts';
import { VERDICT_ICONS } from './status-icons.ts';
import { lastLines, layoutFor, type TextLayout, textLines, withoutCiCommands } from './text-layout.ts';
import { guardRemarks, PHASES, PROOFS, refName, STOPS, waiverText } from './wording.ts';

const MOST_NOTICES = 8;
const MOST_REMARKS = 12;

/** The plain form of a status, coloured and wrapped if `stream` is a terminal. */
export function statusText(
  status: Status,
  stream: NodeJS.WriteStream = process.stdout,
  next = nextCommand(status.outcome.next),
): string {
  const layout = layoutFor(stream);
  return [
    headLines,
    rivalLines,
    assignmentLines,
    messageLines,
    workerLines,
    checkLines,
    noticeLines,
    remarkLines,
    findingLines,
    waiverLines,
    warningLines,
    totalLines,
    answerLines,
  ]
    .map((section) => section(status, layout))
    .concat([nextLines(next, layout)])
    .map((lines) => withoutCiCommands(lines.join('\n')))
    .filter(Boolean)
    .join('\n\n')
    .concat('\n');
}

function headLines({ run_id, state, outcome, task }: Status, { paint, labelled }: TextLayout): string[] {
  const verdict = paint('strong', paint(VERDICT_ICONS[outcome.verdict].tone, outcome.verdict));
  const steps = `effects=${outcome.effect_readback} | witness=${outcome.independent_witness} | reconciliation=${outcome.reconciliation}`;
  return [
    `Orchestration ${oneLine(run_id)} - ${state} (worker execution)`,
    `  Outcome ${verdict} ${paint('quiet', `| ${steps}`)}`,
    ...labelled(2, '', oneLine(outcome.reason, 1000)),
    ...(task.text ? labelled(2, 'Task: ', oneLine(task.text)) : []),
  ];
}

/** A receipt without a journal knows only of its workers. */
function workerLines({ assignments, workers }: Status, { paint }: TextLayout): string[] {
  if (assignments.length > 0 || workers.length === 0) return [];
  return [
    paint('strong', 'Workers'),
    ...workers.map(
      ({ role_id, state, turns_started, turns_completed }) =>
        `  ${oneLine(role_id)}  ${state}  ${turns_completed} of ${plural(turns_started, 'turn')} completed`,
    ),
  ];
}

function noticeLines({ notices }: Status, { paint, labelled }: TextLayout): string[] {
  const lines = noticesToShow(notices, MOST_NOTICES).flatMap((notice) => labelled(2, '• ', oneLine(notice, 400)));
  return lines.length > 0 ? [paint('strong', paint('warn', 'Noticed')), ...lines] : [];
}

function remarkLines({ remarks }: Status, { paint, labelled }: TextLayout): string[] {
  const lines = remarksToShow(remarks, MOST_REMARKS).flatMap((remark) => labelled(2, '• ', oneLine(remark, 1100)));
  return lines.length > 0 ? [paint('strong', 'Remarks'), ...lines] : [];
}

function findingLines({ findings, summary }: Status, { paint, labelled, quote }: TextLayout): string[] {
  if (findings.length === 0 && !summary) return [];
  const count = findings.length === 0 ? 'none' : `${findings.length}, each quote found in the file that it cites`;
  return [
    `${paint('strong', 'Findings')}  ${paint('quiet', count)}`,
    ...findings.flatMap((finding, at) => [
      `  ${at + 1}. ${paint('busy', `${oneLine(finding.path, 1000)}:${finding.line}`)}  ${paint('quiet', oneLine(finding.assignment))}`,
      ...labelled(6, 'says  ', oneLine(finding.claim, 2000)),
      ...quote(6, textLines(finding.quote).slice(0, 6)),
    ]),
    ...(summary ? ['', paint('strong', 'Summary'), ...quote(2, textLines(summary))] : []),
  ];
}

function waiverLines({ waivable }: Status, { paint, labelled }: TextLayout): string[] {
  const lines = waivable.flatMap((each) => labelled(2, '• ', oneLine(`${each.assignment}: ${waiverText(each)}`, 2000)));
  return lines.length > 0 ? [paint('strong', 'fak accept would waive'), ...lines] : [];
}

function warningLines({ warnings }: Status, { paint, labelled }: TextLayout): string[] {
  if (warnings.length === 0) return [];
  const lines = warnings.flatMap(({ code, message }) =>
    labelled(2, '! ', `${oneLine(message, 1000)} (${oneLine(code)})`),
  );
  return [paint('strong', paint('warn', 'Warnings')), ...lines];
}

function totalLines(status: Status, { labelled, quote }: TextLayout): string[] {
  const { phase, stopped, review, result, outcome, landed, pull_request, landing } = status;
  // The status that a failed `land` prints has the landing's reason at its top.
  const ofLanding = landing?.reason === outcome.reason ? 'nothing has landed' : landing?.reason;
  const isNews = !(landing?.landed ?? landing?.pull_request);
  const row = (label: string, ...remarks: (string | false | null | undefined)[]): string[] => {
    const text = remarks.filter(Boolean).join(' · ');
    return text ? labelled(0, label.padEnd(9), text) : [];
  };
  return [
    ...row('Now', phase && PHASES[phase.name], phase?.note && oneLine(phase.note)),
    ...row('Stopped', stopped && `${STOPS[stopped]} (${stopped})`),
    ...quote(9, lastLines(status.stop_tail ?? '', 20)),
    ...row('Proof', outcome.proof && `${outcome.proof}: ${PROOFS[outcome.proof]}`),
    ...row('Review', review && oneLine(review, 600)),
    ...row('Machines', ...machineRemarks(status.machines)),
    ...row('Time', status.elapsed_ms > 0 && duration(status.elapsed_ms)),
    ...row('Tokens', ...spendingRemarks(status.budget)),
    ...row('Guard', ...guardRemarks(status.guard), !status.sandbox && 'no sandbox'),
    ...row('Result', result && refName(result.ref), result?.commit.slice(0, 10)),
    ...row('Landed', landed && oneLine(landed.onto), landed?.commit.slice(0, 10)),
    ...row('Pull', pull_request && oneLine(pull_request.url, 500)),
    ...row('Landing', isNews && ofLanding && oneLine(ofLanding, 1000)),
    ...quote(9, lastLines(landing?.stopped ? '' : (landing?.tail ?? ''), 20)),
  ];
}

/** The command stands alone and unwrapped, to be copied. */
function nextLines(next: string, { paint }: TextLayout): string[] {
  return [paint('strong', 'Next'), `  ${paint('busy', printable(next))}`];
}
