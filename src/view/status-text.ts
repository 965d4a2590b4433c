import type { Status } from '../status/schema.ts';
import { oneLine, plural, printable } from '../support/text.ts';
import type { CheckReport } from '../verify/records.ts';
import { duration, spending } from './figures.ts';
import { nextCommand } from './next-command.ts';
import { assignmentLines } from './status-assignments.ts';
import { checkMark, VERDICT_MARKS } from './status-icons.ts';
import { inert, lastLines, layoutFor, type TextLayout, textLines } from './text-layout.ts';
import { checkOwner, guarding, PHASES, refName, STOPS } from './wording.ts';

const MOST_PASSED_CHECKS = 10;

/** The plain form of a status, coloured and folded if `stream` is a terminal. */
export function statusText(
  status: Status,
  stream: NodeJS.WriteStream = process.stdout,
  next = nextCommand(status.outcome.next),
): string {
  const sheet = layoutFor(stream);
  return [headLines, assignmentLines, workerLines, checkLines, findingLines, warningLines, totalLines]
    .map((section) => section(status, sheet))
    .concat([nextLines(next, sheet)])
    .map((lines) => inert(lines.join('\n')))
    .filter(Boolean)
    .join('\n\n')
    .concat('\n');
}

function headLines({ run_id, state, outcome, task }: Status, { paint, hang }: TextLayout): string[] {
  const verdict = paint('strong', paint(VERDICT_MARKS[outcome.verdict].tone, outcome.verdict));
  const stages = `effects=${outcome.effect_readback} | witness=${outcome.independent_witness} | reconciliation=${outcome.reconciliation}`;
  return [
    `Orchestration ${oneLine(run_id)} - ${state} (worker execution)`,
    `  Outcome ${verdict} ${paint('quiet', `| ${stages}`)}`,
    ...hang(2, '', oneLine(outcome.reason, 1000)),
    ...(task.text ? hang(2, 'Task: ', oneLine(task.text)) : []),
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

function checkLines({ checks, assignments }: Status, { paint, quote, hang }: TextLayout): string[] {
  if (checks.length === 0) return [];
  const quiet = checks.filter(({ assignment, result }) => assignment !== null && (result ?? 'passed') === 'passed');
  const folded = new Set(quiet.length > MOST_PASSED_CHECKS ? quiet : []);
  const passed = quiet.filter(({ result }) => result === 'passed').length;
  const tailsShown = new Set(assignments.map(({ tail }) => tail));
  const shown = checks.filter((check) => !folded.has(check));
  const states = (check: CheckReport): string => `${checkMark(check.base).word} → ${checkMark(check.result).word}`;
  const width = Math.max(0, ...shown.map((check) => states(check).length));
  const commandWidth = Math.min(28, Math.max(0, ...shown.map(({ command }) => command.length)));

  const lines = shown.flatMap((check) => {
    const { sign, tone } = checkMark(check.result);
    const owner = paint('quiet', oneLine(checkOwner(check)));
    const line = `  ${paint(tone, `${sign} ${states(check).padEnd(width)}`)}  ${oneLine(check.command).padEnd(commandWidth)}  ${owner}`;
    const explains = check.result === null ? check.base === 'error' : check.result !== 'passed';
    if (!explains || !check.tail || tailsShown.has(check.tail)) return [line];
    tailsShown.add(check.tail);
    return [line, ...quote(6, lastLines(check.tail, shown.length > MOST_PASSED_CHECKS ? 3 : 20))];
  });
  const rest = `${plural(folded.size, 'check')} of single assignments: ${passed} passed, ${folded.size - passed} not run`;
  return [
    `${paint('strong', 'Checks')}  ${paint('quiet', 'before → after')}`,
    ...lines,
    ...(folded.size > 0 ? hang(2, '· ', rest) : []),
  ];
}

function findingLines({ findings, summary }: Status, { paint, hang, quote }: TextLayout): string[] {
  if (findings.length === 0 && !summary) return [];
  const count = findings.length === 0 ? 'none' : `${findings.length}, each quote found in the file that it cites`;
  return [
    `${paint('strong', 'Findings')}  ${paint('quiet', count)}`,
    ...findings.flatMap((finding) => [
      `  • ${paint('busy', `${oneLine(finding.path, 1000)}:${finding.line}`)}  ${paint('quiet', oneLine(finding.assignment))}`,
      ...hang(6, 'says  ', oneLine(finding.claim, 2000)),
      ...quote(6, textLines(finding.quote).slice(0, 6)),
    ]),
    ...(summary ? ['', paint('strong', 'Summary'), ...quote(2, textLines(summary))] : []),
  ];
}

function warningLines({ warnings }: Status, { paint, hang }: TextLayout): string[] {
  if (warnings.length === 0) return [];
  const lines = warnings.flatMap(({ code, message }) => hang(2, '! ', `${oneLine(message, 1000)} (${oneLine(code)})`));
  return [paint('strong', paint('warn', 'Warnings')), ...lines];
}

function totalLines(status: Status, { hang, quote }: TextLayout): string[] {
  const { phase, stopped, review, result } = status;
  const row = (label: string, ...remarks: (string | false | null | undefined)[]): string[] => {
    const text = remarks.filter(Boolean).join(' · ');
    return text ? hang(0, label.padEnd(9), text) : [];
  };
  return [
    ...row('Now', phase && PHASES[phase.name], phase?.note && oneLine(phase.note)),
    ...row('Stopped', stopped && `${STOPS[stopped]} (${stopped})`),
    ...quote(9, lastLines(status.stop_tail ?? '', 20)),
    ...row('Review', review && oneLine(review, 600)),
    ...row('Time', status.elapsed_ms > 0 && duration(status.elapsed_ms)),
    ...row('Tokens', ...spending(status.budget)),
    ...row('Guard', ...guarding(status.guard), !status.sandbox && 'no sandbox'),
    ...row('Result', result && refName(result.ref), result?.commit.slice(0, 10)),
  ];
}

/** The command stands alone and unfolded, to be copied. */
function nextLines(next: string, { paint }: TextLayout): string[] {
  return [paint('strong', 'Next'), `  ${paint('busy', printable(next))}`];
}
