import type { Status } from '../status/schema.ts';
import { oneLine, plural, printable } from '../support/text.ts';
import type { CheckReport } from '../verify/records.ts';
import { duration, spendingRemarks } from './figures.ts';
import { nextCommand } from './next-command.ts';
import { assignmentLines } from './status-assignments.ts';
import { checkIcon, VERDICT_ICONS } from './status-icons.ts';
import { lastLines, layoutFor, type TextLayout, textLines, withoutCiCommands } from './text-layout.ts';
import { checkOwner, guardRemarks, PHASES, refName, STOPS } from './wording.ts';

const MOST_PASSED_CHECKS = 10;

/** The plain form of a status, coloured and wrapped if `stream` is a terminal. */
export function statusText(
  status: Status,
  stream: NodeJS.WriteStream = process.stdout,
  next = nextCommand(status.outcome.next),
): string {
  const layout = layoutFor(stream);
  return [headLines, assignmentLines, workerLines, checkLines, findingLines, warningLines, totalLines]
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

function checkLines({ checks, assignments }: Status, { paint, quote, labelled }: TextLayout): string[] {
  if (checks.length === 0) return [];
  const uneventful = checks.filter(
    ({ assignment, result }) => assignment !== null && (result ?? 'passed') === 'passed',
  );
  const summarised = new Set(uneventful.length > MOST_PASSED_CHECKS ? uneventful : []);
  const passed = uneventful.filter(({ result }) => result === 'passed').length;
  const tailsShown = new Set(assignments.map(({ tail }) => tail));
  const shown = checks.filter((check) => !summarised.has(check));
  const states = (check: CheckReport): string => `${checkIcon(check.base).word} → ${checkIcon(check.result).word}`;
  const width = Math.max(0, ...shown.map((check) => states(check).length));
  const commandWidth = Math.min(28, Math.max(0, ...shown.map(({ command }) => command.length)));

  const lines = shown.flatMap((check) => {
    const { sign, tone } = checkIcon(check.result);
    const owner = paint('quiet', oneLine(checkOwner(check)));
    const line = `  ${paint(tone, `${sign} ${states(check).padEnd(width)}`)}  ${oneLine(check.command).padEnd(commandWidth)}  ${owner}`;
    const needsOutput = check.result === null ? check.base === 'error' : check.result !== 'passed';
    if (!needsOutput || !check.tail || tailsShown.has(check.tail)) return [line];
    tailsShown.add(check.tail);
    return [line, ...quote(6, lastLines(check.tail, shown.length > MOST_PASSED_CHECKS ? 3 : 20))];
  });
  const rest = `${plural(summarised.size, 'check')} of single assignments: ${passed} passed, ${summarised.size - passed} not run`;
  return [
    `${paint('strong', 'Checks')}  ${paint('quiet', 'before → after')}`,
    ...lines,
    ...(summarised.size > 0 ? labelled(2, '· ', rest) : []),
  ];
}

function findingLines({ findings, summary }: Status, { paint, labelled, quote }: TextLayout): string[] {
  if (findings.length === 0 && !summary) return [];
  const count = findings.length === 0 ? 'none' : `${findings.length}, each quote found in the file that it cites`;
  return [
    `${paint('strong', 'Findings')}  ${paint('quiet', count)}`,
    ...findings.flatMap((finding) => [
      `  • ${paint('busy', `${oneLine(finding.path, 1000)}:${finding.line}`)}  ${paint('quiet', oneLine(finding.assignment))}`,
      ...labelled(6, 'says  ', oneLine(finding.claim, 2000)),
      ...quote(6, textLines(finding.quote).slice(0, 6)),
    ]),
    ...(summary ? ['', paint('strong', 'Summary'), ...quote(2, textLines(summary))] : []),
  ];
}

function warningLines({ warnings }: Status, { paint, labelled }: TextLayout): string[] {
  if (warnings.length === 0) return [];
  const lines = warnings.flatMap(({ code, message }) =>
    labelled(2, '! ', `${oneLine(message, 1000)} (${oneLine(code)})`),
  );
  return [paint('strong', paint('warn', 'Warnings')), ...lines];
}

function totalLines(status: Status, { labelled, quote }: TextLayout): string[] {
  const { phase, stopped, review, result } = status;
  const row = (label: string, ...remarks: (string | false | null | undefined)[]): string[] => {
    const text = remarks.filter(Boolean).join(' · ');
    return text ? labelled(0, label.padEnd(9), text) : [];
  };
  return [
    ...row('Now', phase && PHASES[phase.name], phase?.note && oneLine(phase.note)),
    ...row('Stopped', stopped && `${STOPS[stopped]} (${stopped})`),
    ...quote(9, lastLines(status.stop_tail ?? '', 20)),
    ...row('Review', review && oneLine(review, 600)),
    ...row('Time', status.elapsed_ms > 0 && duration(status.elapsed_ms)),
    ...row('Tokens', ...spendingRemarks(status.budget)),
    ...row('Guard', ...guardRemarks(status.guard), !status.sandbox && 'no sandbox'),
    ...row('Result', result && refName(result.ref), result?.commit.slice(0, 10)),
  ];
}

/** The command stands alone and unwrapped, to be copied. */
function nextLines(next: string, { paint }: TextLayout): string[] {
  return [paint('strong', 'Next'), `  ${paint('busy', printable(next))}`];
}
