import type { Verification } from '../app/verify/schema.ts';
import { localDirectories, shareable } from '../status/local-paths.ts';
import { code, fenced, fitting, prose } from '../support/markdown-text.ts';
import type { CheckReport } from '../verify/records.ts';
import { failuresOf } from './failures.ts';
import { noticesToShow } from './notices.ts';
import { bullets, testItems, verdictTitle } from './report/markdown-parts.ts';
import { resultIcon } from './status-icons.ts';
import { testCounts, testGroups } from './tests.ts';
import { whatWasJudged } from './verification-text.ts';

const MOST_TESTS = 10;
const MOST_OUTPUT_LINES = 12;
const MOST_NOTICES = 20;

function checkBlocks(check: CheckReport): string[] {
  const groups = testGroups([check], MOST_TESTS);
  const failures = failuresOf(check, groups, MOST_OUTPUT_LINES);
  return [
    `${resultIcon(check).sign} ${code(check.command)} ${prose(testCounts(check))}`.trimEnd(),
    fitting(12_000, testItems(groups, failures), 'test'),
    failures.output.length > 0 ? fenced(failures.output) : '',
  ].filter(Boolean);
}

/** For a pull request. No name or output in it can change its structure, mention anyone or close an issue. */
export function verificationMarkdown(local: Verification): string {
  const verification = shareable(local, localDirectories());
  const { outcome, checks, notices, review, warnings, sandbox } = verification;
  const remarks = [...noticesToShow(notices, MOST_NOTICES), ...warnings.map(({ message }) => message)];
  const blocks = [
    `### ${verdictTitle(outcome.verdict)}`,
    prose(outcome.reason, 1000),
    fitting(36_000, checks.flatMap(checkBlocks), 'part', '\n\n'),
    review ? `**The reviewer:** ${prose(review.reason, 1000)}` : '',
    bullets(4000, review?.remarks ?? [], 'remark', 1000),
    remarks.length > 0 ? `**Noticed**\n\n${bullets(8000, remarks, 'notice')}` : '',
    `<sub><code>fak verify</code>: ${prose(whatWasJudged(verification))}${sandbox ? '' : ', with no sandbox'}.</sub>`,
  ];
  return `${blocks.filter(Boolean).join('\n\n')}\n`;
}
