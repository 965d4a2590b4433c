// What an agent is told. It pays for each word, so these leave out all that it cannot act on.

import type { Verification } from '../app/verify/schema.ts';
import { isAsking } from '../status/questions.ts';
import type { AssignmentStatus, Status } from '../status/schema.ts';
import type { NextStep } from '../support/next-step.ts';
import { listed, oneLine } from '../support/text.ts';
import type { CheckReport } from '../verify/records.ts';
import { failuresOf } from './failures.ts';
import { spentOfCap } from './figures.ts';
import { shortCommand } from './next-command.ts';
import { noticesToShow } from './notices.ts';
import { stateCounts } from './status-icons.ts';
import { distinctRuns, groupText, needsAttention, testCounts, testGroups } from './tests.ts';
import { PHASES, refName } from './wording.ts';

const MOST = { checks: 5, tests: 5, outputLines: 8, notices: 5, assignments: 8, findings: 20 };

const quoted = (lines: readonly string[]): string[] => lines.map((line) => `  | ${oneLine(line, 200)}`);
export const textOf = (lines: (string | false | null | undefined)[]): string => lines.filter(Boolean).join('\n');

function checkLines(check: CheckReport): string[] {
  const groups = testGroups([check], MOST.tests);
  const { messages, output } = failuresOf(check, groups, MOST.outputLines);
  return [
    `Check \`${oneLine(check.command, 100)}\`: ${[check.result, testCounts(check)].filter(Boolean).join('; ')}`,
    ...groups.map((group) => `  ${group.label}: ${groupText(group)}`),
    ...quoted([...[...messages.values()].flat(), ...output].slice(0, 2 * MOST.outputLines)),
  ];
}

function evidenceLines({ checks, notices }: Pick<Status, 'checks' | 'notices'>): string[] {
  const ran = distinctRuns(checks).filter(({ result }) => result !== null);
  const inOrder = [...ran.filter(needsAttention), ...ran.filter((check) => !needsAttention(check))];
  return [
    ...inOrder.slice(0, MOST.checks).flatMap(checkLines),
    ...noticesToShow(notices, MOST.notices).map((notice) => `Noticed: ${oneLine(notice, 300)}`),
  ];
}

/** A step that loosens a limit or a guard is the user's to take. */
function nextLine(step: NextStep): string {
  if (step.action === 'merge') return 'Next, if the user wants it: the land tool.';
  const isTool = ['wait', 'diff', 'land'].includes(step.action) && 'run' in step && !step.options;
  if (isTool) return `Next: the ${step.action} tool.`;
  if ('run' in step && step.options?.message) return 'Next: the message tool.';
  return `Next, for the user to decide and type: ${shortCommand(step)}`;
}

export function verificationForModel(verification: Verification): string {
  const { outcome, warnings } = verification;
  return textOf([
    `${outcome.verdict}: ${oneLine(outcome.reason, 600)}`,
    ...evidenceLines(verification),
    ...warnings.map(({ message }) => `Warning: ${oneLine(message, 300)}`),
    outcome.next && nextLine(outcome.next),
  ]);
}

function assignmentLine(assignment: AssignmentStatus): string {
  const { id, claim, reason, detail } = assignment;
  if (isAsking(assignment)) return `${id} asks (answer with the message tool): “${oneLine(claim?.summary ?? '', 500)}”`;
  return `${id} is rejected (${reason}): ${oneLine(detail ?? '', 300)}`;
}

export function statusForModel(status: Status): string {
  const { run_id, outcome, assignments, budget, phase, result, landing, findings, remarks = [] } = status;
  const tokens = `${spentOfCap(budget)} tokens`;
  const rejected = assignments.filter(({ state }) => state === 'rejected');
  const trouble = rejected.slice(0, MOST.assignments).map(assignmentLine);
  if (phase) {
    const progress = [PHASES[phase.name], phase.note, stateCounts(assignments), tokens].filter(Boolean).join('; ');
    return textOf([
      `Run ${run_id} is still going, with no verdict yet: ${progress}.`,
      ...trouble,
      nextLine(outcome.next),
    ]);
  }
  const changed = [...new Set(assignments.filter(({ state }) => state === 'accepted').flatMap((each) => each.changed))];
  return textOf([
    `Run ${run_id} is ${outcome.verdict}${outcome.proof ? ` (proof: ${outcome.proof})` : ''}, for ${tokens}.`,
    oneLine(outcome.reason, 600),
    landing && `Landing: ${landing.state}. ${landing.reason === outcome.reason ? '' : oneLine(landing.reason, 600)}`,
    result && `Result: ${refName(result.ref)}, which changes ${oneLine(listed(changed, 10), 600)}.`,
    ...trouble,
    ...evidenceLines(status),
    ...findings
      .slice(0, MOST.findings)
      .map(({ path, line, claim }) => oneLine(`Finding at ${path}:${line}: “${claim}”`, 400)),
    findings.length > MOST.findings && `${findings.length - MOST.findings} more findings are in \`fak status\`.`,
    ...remarks.slice(0, MOST.notices).map(({ text }) => `An agent remarks: “${oneLine(text, 300)}”`),
    nextLine(outcome.next),
  ]);
}
