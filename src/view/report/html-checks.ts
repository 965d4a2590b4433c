import type { Status } from '../../status/schema.ts';
import { grouped } from '../../support/text.ts';
import type { CheckReport } from '../../verify/records.ts';
import { failuresOf } from '../failures.ts';
import { checkIcon, resultIcon } from '../status-icons.ts';
import { distinctRuns, testCounts, testGroups, withoutRepeatedProof } from '../tests.ts';
import { checkOwner } from '../wording.ts';
import { badge, type Content, html, type Markup, output, section, sentence } from './markup.ts';

/** Names in one list, shared equally by the checks that have any to show. */
const MOST_TESTS = 20;
const MOST_OUTPUT_LINES = 40;

export function checkSection(status: Status): Content {
  const [checks, review] = [withoutRepeatedProof(status.checks), status.review];
  if (checks.length === 0 && !review) return null;
  const runs = new Set(distinctRuns(checks));
  const most = Math.ceil(MOST_TESTS / [...runs].filter((check) => testGroups([check], 1).length > 0).length);
  const rows = checks.map((check) => {
    const [before, after] = [checkIcon(check.base), resultIcon(check)].map((icon) => badge(icon, icon.word));
    const remark = [checkOwner(check), testCounts(check)].filter(Boolean).join(' · ');
    return html`<li class="stack"><p class="line"><code>${check.command}</code><small>${remark}</small>
<span class="end">${before} → ${after}</span></p>${runs.has(check) && testsOf(check, most)}</li>`;
  });
  const reviewer = review && html`<li><p class="prose"><b>The reviewer:</b> ${sentence(review)}</p></li>`;
  return section(
    'Checks and review',
    'before the work → after it',
    html`<ul class="card rows">${rows}${reviewer}</ul>`,
  );
}

function testsOf(check: CheckReport, most: number): Markup {
  const groups = testGroups([check], most);
  const failures = failuresOf(check, groups, MOST_OUTPUT_LINES);
  const rows = groups.map(({ label, tone, shown, more }) => {
    const names = shown.map(
      ({ name, text }) => html`<p><code>${text}</code></p>${output(failures.messages.get(name)?.join('\n'))}`,
    );
    return html`<dt class="${tone}">${label}</dt><dd>${names}${more > 0 && html`<small>and ${grouped(more)} more</small>`}</dd>`;
  });
  return html`${rows.length > 0 && html`<dl class="tests">${rows}</dl>`}${output(failures.output.join('\n'))}`;
}
