import { dirname } from 'node:path';
import { localDirectories, shareable, withoutLocalPaths } from '../../status/local-paths.ts';
import type { AssignmentStatus, Status } from '../../status/schema.ts';
import { code, fenced, fitting, prose } from '../../support/markdown-text.ts';
import { grouped, plural } from '../../support/text.ts';
import { duration, money, spendingRemarks } from '../figures.ts';
import { noticesToShow, remarksToShow } from '../notices.ts';
import { earlierRejections } from '../rejections.ts';
import { choiceNotes, rivalFacts, rivalOutcome, shortfallOf } from '../rivals.ts';
import { assignmentIcon, checkIcon, resultIcon, stateCounts, stateText } from '../status-icons.ts';
import { testCounts, testGroups } from '../tests.ts';
import { textLines } from '../text-layout.ts';
import { byPlaceInRun, checkOwner, PROOFS } from '../wording.ts';
import { fileDiffs, lineCounts } from './diff.ts';
import { bullets, table, tail, testItems, titled, verdictTitle } from './markdown-parts.ts';

/** GitHub refuses a body of more than 65,536 characters. Bytes are counted here, which are never fewer. */
const MOST_BYTES = 65_000;
const DIFF_LINES = 600;
const MOST_TESTS = 10;
const MOST_NOTICES = 20;

/** A pull request's body. It names no directory of this machine, `checkout` least of all. */
export function markdownReport(local: Status, diffs: ReadonlyMap<string, string>, checkout?: string): string {
  const directories = localDirectories(local.journal_path ? dirname(local.journal_path) : '', checkout);
  const status = shareable(local, directories);
  const parts = [
    verdictPart,
    rivalPart,
    assignmentPart,
    rejectionPart,
    checkPart,
    noticePart,
    remarkPart,
    findingPart,
    warningPart,
    tokenPart,
  ];
  const top = parts.flatMap((part) => part(status));
  const foot = `<sub>Made by <code>fak ultracode</code>, run ${prose(status.run_id)}. What an agent says is a claim. The diffs come from git, and the checks were run by fak.</sub>`;
  const shown = status.assignments.filter(({ id }) => diffs.has(id)).length;
  const diffParts = status.assignments.flatMap((assignment) => {
    const diff = withoutLocalPaths(diffs.get(assignment.id) ?? '', directories);
    return diff ? [diffPart(assignment, diff, Math.max(20, DIFF_LINES / shown))] : [];
  });
  const room = MOST_BYTES - Buffer.byteLength([...top, foot].join('\n\n'));
  return `${[...top, ...titled('Diffs', fitting(room, diffParts, 'diff', '\n\n')), foot].join('\n\n')}\n`;
}

function paths(names: string[]): string {
  const shown = names.slice(0, 5).map((name) => code(name, 100));
  return [...shown, ...(names.length > 5 ? [`and ${names.length - 5} more`] : [])].join(', ');
}

function verdictPart({ outcome, task, assignments, elapsed_ms, budget, sandbox, stop_tail }: Status): string[] {
  const facts = [
    outcome.proof && `proof: \`${outcome.proof}\` (${PROOFS[outcome.proof]})`,
    stateCounts(assignments),
    duration(elapsed_ms),
    `tokens: ${spendingRemarks(budget).join(', ')}`,
    !sandbox && 'no sandbox',
  ];
  const paragraphs = [prose(outcome.reason) + tail(stop_tail), `**Task:** ${prose(task.text || task.id, 600)}`];
  return [
    `## ${verdictTitle(outcome.verdict)}`,
    fitting(6000, paragraphs, 'paragraph', '\n\n'),
    facts.filter(Boolean).join(' · '),
  ];
}

function rivalPart(status: Status): string[] {
  const { rivals = [] } = status;
  const heads = ['', ...rivals.map(({ rival, chosen }) => (chosen ? `Rival ${rival} (chosen)` : `Rival ${rival}`))];
  const outcomes = rivals.map(rivalOutcome).map(({ sign, words }) => `${sign} ${prose(words)}`);
  const rows = rivalFacts(status).map(({ name, values }) => [name, ...values.map((value) => prose(value))]);
  const shortfalls = rivals.filter(shortfallOf).map((each) => `Rival ${each.rival}: ${shortfallOf(each)}`);
  const notes = bullets(1500, [...shortfalls, ...choiceNotes(status)], 'note', 300);
  return rivals.length > 0 ? titled('Rivals', table(2000, heads, [['Outcome', ...outcomes], ...rows]), notes) : [];
}

function assignmentPart({ assignments }: Status): string[] {
  const rows = assignments.map((assignment) => [
    code(assignment.id),
    `${assignmentIcon(assignment).sign} ${prose(stateText(assignment))}`,
    prose(assignment.claim?.summary ?? '', assignments.length > 20 ? 60 : 300),
    paths(assignment.changed) || 'no change',
  ]);
  return titled('Claims and evidence', table(14_000, ['Assignment', 'Outcome', 'Claims', 'Git shows'], rows));
}

function rejectionPart(status: Status): string[] {
  const because = (detail: string | null): string => (detail ? `: ${prose(detail, 400)}` : '.');
  const rejected = status.assignments
    .filter(({ reason }) => reason)
    .map((one) => `${code(one.id)} is left out (\`${one.reason}\`)${because(one.detail)}${tail(one.tail)}`);
  const sentBack = [...earlierRejections(status)].flatMap(([id, spans]) =>
    spans.map(
      (span) => `${code(id)} was sent back after attempt ${span.attempt} (\`${span.reason}\`)${because(span.detail)}`,
    ),
  );
  return titled('What was caught', fitting(6000, [...rejected, ...sentBack], 'rejection', '\n\n'));
}

function checkPart({ checks, review }: Status): string[] {
  const rows = checks.map((check) => [
    `${code(check.command)} (${prose(checkOwner(check))})`,
    ...[checkIcon(check.base), resultIcon(check)].map(({ sign, word }) => `${sign} ${word}`),
    prose(testCounts(check)),
  ]);
  const failures = checks
    .filter((check) => check.assignment === null && check.result !== 'passed' && !check.excused && check.tail)
    .map((check) => `${code(check.command)} ends with:${tail(check.tail)}`);
  return titled(
    'Checks and review',
    table(6000, ['Check', 'Before', 'After', 'Tests'], rows),
    fitting(5000, testItems(testGroups(checks, MOST_TESTS)), 'test'),
    fitting(6000, [...(review ? [`**The reviewer:** ${prose(review, 800)}`] : []), ...failures], 'output', '\n\n'),
  );
}

function noticePart({ notices }: Status): string[] {
  return titled('Noticed', bullets(3000, noticesToShow(notices, MOST_NOTICES), 'notice', 300));
}

function remarkPart({ remarks }: Status): string[] {
  return titled('Remarks', bullets(3000, remarksToShow(remarks, MOST_NOTICES), 'remark', 1100));
}

function findingPart({ findings, summary }: Status): string[] {
  const lead = summary
    ? textLines(summary)
        .filter(Boolean)
        .map((line) => `> ${prose(line, 1500)}`)
    : [];
  const items = findings.map(
    ({ path, line, claim, quote }, at) =>
      `**${at + 1}.** ${code(`${path}:${line}`)} ${prose(claim)}\n\n${fenced(textLines(quote.slice(0, 500)))}`,
  );
  return titled('Findings', fitting(4000, lead, 'line', '\n>\n'), fitting(10_000, items, 'finding', '\n\n'));
}

function warningPart({ warnings }: Status): string[] {
  const messages = warnings.map(({ message }) => message);
  return titled('Warnings', bullets(1500, messages, 'warning', 300));
}

function tokenPart({ roles, budget }: Status): string[] {
  if (budget.counted_tokens === 0) return [];
  const priced = budget.cost !== undefined;
  const rows = roles
    .toSorted((a, b) => byPlaceInRun(a.role_id, b.role_id))
    .map((role) => [
      prose(role.role_id),
      prose(role.models.join(', '), 80),
      grouped(role.counted_tokens),
      grouped(role.cached_input_tokens),
      ...(priced ? [money(role.cost ?? 0)] : []),
    ]);
  const heads = ['Role', 'Model', 'Counted', 'Cached', ...(priced ? ['Cost'] : [])];
  return titled('Tokens by role', table(1500, heads, rows));
}

function diffPart({ id, state }: AssignmentStatus, diff: string, room: number): string {
  const files = fileDiffs(diff, room);
  const { added, removed } = lineCounts(files);
  const shown = files.filter((file) => file.lines.length > 0 || file.cut === 0).slice(0, room);
  const lines = shown.flatMap((file) => [`=== ${file.path}`, ...file.lines.map(({ text }) => text)]);
  const cut = shown.length < files.length || files.some((file) => file.cut > 0);
  // Markdown is not read inside `summary`, so the id is kept to what needs no escape.
  const name = id.replace(/[^\w.-]/g, '').slice(0, 100);
  const title = `<code>${name}</code> (${state}): ${plural(files.length, 'file')}, +${grouped(added)} −${grouped(removed)}`;
  return `<details><summary>${title}</summary>\n\n${fenced(lines, 'diff')}\n\n${cut ? '_This diff is cut._\n\n' : ''}</details>`;
}
