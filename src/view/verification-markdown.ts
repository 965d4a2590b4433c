import { homedir } from 'node:os';
import type { Verification } from '../app/verify/schema.ts';
import type { CheckReport } from '../verify/records.ts';
import { code, fenced, prose, withoutLocalPaths } from './report/markdown-text.ts';
import { checkIcon, VERDICT_ICONS } from './status-icons.ts';
import { testCounts, testGroups } from './tests.ts';
import { failureLines, whatWasJudged } from './verification-text.ts';

const MOST_TESTS = 10;
const MOST_NOTICES = 20;

function checkBlocks(check: CheckReport): string[] {
  const rows = testGroups(check, MOST_TESTS).map(
    ({ label, names, more }) =>
      `| ${label} | ${[...names.map((name) => code(name, 260)), ...(more > 0 ? [`and ${more} more`] : [])].join('<br>')} |`,
  );
  const failure = failureLines(check);
  return [
    `${checkIcon(check.excused ? 'passed' : check.result).sign} ${code(check.command)} ${testCounts(check)}`.trimEnd(),
    rows.length > 0 ? ['| | Tests |', '|---|---|', ...rows].join('\n') : '',
    failure.length > 0 ? fenced(failure) : '',
  ];
}

/** For a pull request. No name or output in it can change its structure, mention anyone or close an issue. */
export function verificationMarkdown(verification: Verification): string {
  const { outcome, checks, notices, review, warnings } = verification;
  const remarks = [...notices.slice(0, MOST_NOTICES), ...warnings.map(({ message }) => message)];
  const blocks = [
    `### ${VERDICT_ICONS[outcome.verdict].sign} ${outcome.verdict}`,
    prose(outcome.reason, 1000),
    ...checks.flatMap(checkBlocks),
    review ? `**Review:** ${prose(review.reason, 1000)}` : '',
    remarks.length > 0 ? `**Noticed**\n\n${remarks.map((remark) => `- ${prose(remark)}`).join('\n')}` : '',
    `<sub><code>fak verify</code>: ${prose(whatWasJudged(verification))}.</sub>`,
  ];
  return `${withoutLocalPaths(blocks.filter(Boolean).join('\n\n'), new Map([[homedir(), '~']]))}\n`;
}
