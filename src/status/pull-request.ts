import { dirname } from 'node:path';
import { code, fitting, prose } from '../support/markdown-text.ts';
import { wholeSentences } from '../support/sentences.ts';
import { listed } from '../support/text.ts';
import type { CheckReport } from '../verify/records.ts';
import { messageParts } from '../workspace/result/commit-message.ts';
import { closedIssues } from '../workspace/result/inert-text.ts';
import { localDirectories, shareable } from './local-paths.ts';
import type { AssignmentStatus, Status } from './schema.ts';

const LONGEST_PARAGRAPH = 3000;
/** `closingLines` says the same. */
const ONLY_CLOSES = /^(?:clos|fix|resolv)\w*:? \S*#\d+\.?$/i;

export interface PullRequestText {
  title: string;
  /** Markdown, within GitHub's limit of 65,536 characters. */
  body: string;
}

const sentences = (text: string): string => prose(wholeSentences(text, LONGEST_PARAGRAPH), LONGEST_PARAGRAPH);

/** A commit's body as Markdown. Its paragraphs and lists stay, and nothing else in it is markup. */
function bodyAsMarkdown(body: string): string {
  const paragraph = (text: string): string =>
    text
      .split(/\n(?=[-*] )/)
      .map((item) => (/^[-*] /.test(item) ? `- ${sentences(item.slice(2))}` : sentences(item)))
      .join('\n');
  const paragraphs = body.split('\n\n').filter((text) => !ONLY_CLOSES.test(text));
  return paragraphs.map(paragraph).join('\n\n');
}

function whatChanged({ assignments }: Status): string {
  const commits = assignments.flatMap(({ state, commit_message, changed }) =>
    state === 'accepted' && commit_message ? [{ ...messageParts(commit_message), changed }] : [],
  );
  const parts = commits.map(({ subject, body, changed }) => {
    const files = changed.map((path) => code(path));
    const text = bodyAsMarkdown(body) || `Changes ${listed(files, 8)}.`;
    return commits.length > 1 ? `**${prose(subject)}**\n\n${text}` : text;
  });
  return fitting(35_000, parts, 'commit', '\n\n');
}

/** A commit closes only what the user asked it to. A merge that squashes the commits may keep nothing but this text. */
function closingLines({ assignments }: Status): string {
  const issues = new Set(assignments.flatMap(({ commit_message = '' }) => closedIssues(commit_message)));
  const lines = [...issues].filter((issue) => /^[\w./:#-]+$/.test(issue)).map((issue) => `Closes ${issue}`);
  return fitting(2000, lines, 'issue');
}

function checkItem({ command, base, result, excused, held_out, tests }: CheckReport): string {
  const name = code(command) + (held_out ? ' with the held-out files' : '');
  const before = base ? `${base} before, and ` : '';
  const excuse = excused ? ', only in tests that failed before' : '';
  const shown = tests ? [...new Set([...tests.fixed, ...tests.proving])].map((test) => code(test)) : [];
  const proof = shown.length > 0 ? ` These fail without the change: ${listed(shown)}.` : '';
  return `- ${name} ${before}${result} with the change${excuse}.${proof}`;
}

function leftOutItem({ id, reason }: AssignmentStatus): string {
  return `- ${code(id)} was rejected (\`${reason}\`), and is not in this change.`;
}

function titled(title: string, ...blocks: string[]): string[] {
  return blocks.some(Boolean) ? [`### ${title}`, ...blocks] : [];
}

/**
 * The title and the text of a pull request for a finished run: what its commits say, and how they were checked. They
 * name no directory of this machine. They mention nobody, and close only what the user asked to.
 */
export function pullRequestText(local: Status, checkout?: string): PullRequestText {
  const status = shareable(local, localDirectories(local.journal_path ? dirname(local.journal_path) : '', checkout));
  const { outcome, assignments, remarks = [] } = status;
  const rejected = assignments.filter(({ state }) => state === 'rejected');
  const leftOut = new Set<string | null>(rejected.map(({ id }) => id));
  const checks = status.checks.filter(({ result, assignment }) => result && !leftOut.has(assignment));
  // What a worker noticed elsewhere is not about this change, and may be a fault that should not be made public.
  const remarkItems = remarks.flatMap(({ assignment, text }) => (assignment === null ? `- ${sentences(text)}` : []));
  const blocks = [
    whatChanged(status),
    closingLines(status),
    ...titled('Left out', fitting(3000, rejected.map(leftOutItem), 'assignment')),
    ...titled(
      'How it was checked',
      `**${outcome.verdict}**: ${sentences(outcome.reason)}`,
      fitting(8000, [...new Set(checks.map(checkItem))], 'check'),
    ),
    ...titled("The reviewer's remarks", fitting(5000, remarkItems, 'remark')),
    `<sub>Agents wrote this change and its description. <code>fak</code> ran the checks, in run ${prose(status.run_id)}.</sub>`,
  ];
  return { title: status.title ?? `Land ${status.run_id}`, body: `${blocks.filter(Boolean).join('\n\n')}\n` };
}
