import type { Status } from '../status/schema.ts';
import { oneLine, plural } from '../support/text.ts';
import { duration, spendingRemarks } from './figures.ts';
import { machineRemarks } from './machines.ts';
import { answerLines, messageLines } from './messages.ts';
import { nextCommand } from './next-command.ts';
import { remarksToShow } from './notices.ts';
import { rivalLines } from './rivals.ts';
import { assignmentLines } from './status-assignments.ts';
import { checkLines } from './status-checks.ts';
import { joinSections, lastLines, layoutFor, ROW_LABEL_WIDTH, type TextLayout, textLines } from './text-layout.ts';
import { headLines, nextLines, noticeLines, warningLines } from './text-sections.ts';
import { guardRemarks, PHASES, PROOFS, refName, STOPS, taskTitle, waiverText } from './wording.ts';

const MOST_REMARKS = 12;

export interface StatusForm {
  /** In place of the status's own next command. */
  next?: string;
  /** Starts with the two lines that scripts written for the Go original read. */
  forScripts?: boolean;
}

/** The plain form of a status, coloured and wrapped if `stream` is a terminal. */
export function statusText(
  status: Status,
  stream: NodeJS.WriteStream = process.stdout,
  { next = nextCommand(status.outcome.next), forScripts }: StatusForm = {},
): string {
  const layout = layoutFor(stream);
  const { task, run_id } = status;
  return joinSections([
    forScripts ? headForScripts(status) : headLines(status, { title: taskTitle(task), id: run_id }, layout),
    rivalLines(status, layout),
    assignmentLines(status, layout),
    messageLines(status, layout),
    workerLines(status, layout),
    checkLines(status, layout),
    noticeLines(status.notices, layout),
    remarkLines(status, layout),
    findingLines(status, layout),
    waiverLines(status, layout),
    warningLines(status, layout),
    totalLines(status, layout),
    answerLines(status, layout),
    nextLines(next, layout),
  ]);
}

function headForScripts({ run_id, state, outcome, task }: Status): string[] {
  const steps = `effects=${outcome.effect_readback} | witness=${outcome.independent_witness} | reconciliation=${outcome.reconciliation}`;
  return [
    `Orchestration ${oneLine(run_id)} - ${state} (worker execution)`,
    `  Outcome ${outcome.verdict} | ${steps}`,
    `  ${oneLine(outcome.reason, 1000)}`,
    ...(task.text ? [`  Task: ${oneLine(task.text)}`] : []),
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

function remarkLines({ remarks }: Status, { labelled, section }: TextLayout): string[] {
  const lines = remarksToShow(remarks, MOST_REMARKS).flatMap((remark) => labelled(2, '• ', oneLine(remark, 1100)));
  return section('Remarks', lines);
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

function waiverLines({ waivable }: Status, { labelled, section }: TextLayout): string[] {
  const lines = waivable.flatMap((each) => labelled(2, '• ', oneLine(`${each.assignment}: ${waiverText(each)}`, 2000)));
  return section('fak accept would waive', lines);
}

function totalLines(status: Status, { row, quote }: TextLayout): string[] {
  const { phase, stopped, review, result, outcome, landed, pull_request, landing } = status;
  // The status that a failed `land` prints has the landing's reason at its top.
  const ofLanding = landing?.reason === outcome.reason ? 'nothing has landed' : landing?.reason;
  const isNews = !(landing?.landed ?? landing?.pull_request);
  return [
    ...row('Now', phase && PHASES[phase.name], phase?.note && oneLine(phase.note)),
    ...row('Stopped', stopped && `${STOPS[stopped]} (${stopped})`),
    ...quote(ROW_LABEL_WIDTH, lastLines(status.stop_tail ?? '', 20)),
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
    ...quote(ROW_LABEL_WIDTH, lastLines(landing?.stopped ? '' : (landing?.tail ?? ''), 20)),
  ];
}
