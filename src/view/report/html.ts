import type { Status, Tokens } from '../../status/schema.ts';
import { capitalised, grouped, oneLine, plural } from '../../support/text.ts';
import { money, percent, spendingRemarks } from '../figures.ts';
import { nextCommand } from '../next-command.ts';
import { noticesToShow, remarksToShow } from '../notices.ts';
import { outcomeSteps } from '../status-icons.ts';
import { byPlaceInRun, guardRemarks, PROOFS, refName, STOPS } from '../wording.ts';
import { type FileDiff, fileDiffs, lineCounts } from './diff.ts';
import { checkSection } from './html-checks.ts';
import { counts, DIFF_LINES } from './html-diff.ts';
import { fact, page, spendingFacts, verdictBanner, WHAT_COUNTS, warningSection } from './html-parts.ts';
import { rivalSection } from './html-rivals.ts';
import { timelineSection } from './html-timeline.ts';
import { workSection } from './html-work.ts';
import { badge, type Content, html, listSection, type Markup, output, section, sentence } from './markup.ts';

const LONGEST_TITLE = 160;
const MOST_NOTICES = 50;

/** One page that needs nothing else. `diffs` holds each assignment's `git diff`. */
export function htmlReport(status: Status, diffs: ReadonlyMap<string, string>): string {
  const { run_id, outcome, launched_at } = status;
  const files = new Map([...diffs].map(([id, diff]) => [id, fileDiffs(diff, DIFF_LINES / diffs.size)]));
  const body = html`${verdictCard(status, files)}\n${Object.values(runSections(status, files))}`;
  return page({ id: run_id, launched_at, verdict: outcome.verdict, title: titleOf(status) }, body);
}

export const titleOf = ({ task }: Status): string => oneLine(task.text || task.id, LONGEST_TITLE);

/** All that follows the verdict, in order. */
export function runSections(status: Status, files: Map<string, FileDiff[]>): Record<string, Content> {
  const { text } = status.task;
  const guard = [...guardRemarks(status.guard), status.sandbox ? 'commands ran in a sandbox' : 'no sandbox'];
  return {
    rivals: rivalSection(status, files),
    warnings: warningSection(status),
    checks: checkSection(status),
    notices: noticeSection(status),
    remarks: remarkSection(status),
    findings: findingSection(status),
    timeline: timelineSection(status),
    work: workSection(status, files),
    tokens: tokenSection(status),
    task: text.length > LONGEST_TITLE && section('The whole task', '', html`<p class="card pad prose">${text}</p>`),
    footer: html`<footer>${WHAT_COUNTS}<br>
${capitalised(guard.join(' · '))}</footer>`,
  };
}

export function verdictCard(status: Status, diffs: Map<string, FileDiff[]>): Markup {
  const { outcome, assignments, result, stopped, landed } = status;
  const accepted = assignments.filter(({ state }) => state === 'accepted');
  const changed = new Set(accepted.flatMap((assignment) => assignment.changed));
  const lines = lineCounts(accepted.flatMap(({ id }) => diffs.get(id) ?? []));
  const place = (name: string, text: string | null): Content =>
    text && html`<dt>${name}</dt><dd><code>${text}</code></dd>`;
  const stop = stopped && html`<p>The run stopped: ${STOPS[stopped]}.</p>${output(status.stop_tail)}`;
  const steps = html`<p class="line">${outcomeSteps(outcome).map((step) => badge(step, step.words))}</p>`;
  return html`<header class="card">${verdictBanner(outcome, [stop, steps])}
<dl class="pad facts">${fact('Accepted', assignments.length > 0 && `${accepted.length} of ${assignments.length}`)}
${fact('Changed', changed.size > 0 && html`${plural(changed.size, 'file')} ${counts(lines)}`)}
${spendingFacts(status)}
${fact('Proof', outcome.proof && html`${outcome.proof} <small>${PROOFS[outcome.proof]}</small>`)}</dl>
<dl class="pad places">${place('Result', result && refName(result.ref))}
${place('Landed', landed && `${landed.commit.slice(0, 10)} on ${landed.onto}`)}${place('Next', nextCommand(outcome.next))}</dl></header>`;
}

function noticeSection({ notices }: Status): Content {
  const rows = noticesToShow(notices, MOST_NOTICES).map((notice) => html`<li>${sentence(notice)}</li>`);
  return listSection('Noticed', 'worth a look before you merge', rows);
}

function remarkSection({ remarks }: Status): Content {
  const rows = remarksToShow(remarks, MOST_NOTICES).map((remark) => html`<li>${sentence(remark)}</li>`);
  return listSection('Remarks', 'fak has not checked them', rows);
}

function findingSection({ findings, summary }: Status): Content {
  if (findings.length === 0 && !summary) return null;
  const rows = findings.map(
    (
      { path, line, assignment, claim, quote },
      at,
    ) => html`<li class="stack"><p class="prose">${at + 1}. ${sentence(claim)}</p>
<p class="line"><code>${path}:${line}</code><small>${assignment}</small></p>${output(quote)}</li>`,
  );
  const lead =
    summary && html`<li class="stack"><h4>The lead's summary</h4><p class="prose">${sentence(summary)}</p></li>`;
  const remark = findings.length === 0 ? 'none' : `${findings.length}, each quote found in the file that it cites`;
  return section('Findings', remark, html`<ul class="card rows">${lead}${rows}</ul>`);
}

function tokenSection({ roles, budget }: Status): Content {
  if (budget.counted_tokens === 0) return null;
  const priced = budget.cost !== undefined;
  const cells = ({ counted_tokens, input_tokens, cached_input_tokens, output_tokens, cost }: Tokens): Markup =>
    html`<td>${grouped(counted_tokens)}</td><td class="wide">${grouped(input_tokens - cached_input_tokens)}</td>
<td class="wide">${grouped(output_tokens)}</td><td>${grouped(cached_input_tokens)}</td>
${priced && html`<td>${cost !== undefined && money(cost)}</td>`}`;
  const rows = roles
    .toSorted((a, b) => byPlaceInRun(a.role_id, b.role_id))
    .map(
      (role) => html`<tr><td>${role.role_id} <small>${role.models.join(', ')}</small></td>
<td class="share wide"><svg aria-hidden="true"><rect width="${percent(role.counted_tokens, budget.counted_tokens)}" height="8" rx="4"/></svg></td>
${cells(role)}</tr>`,
    );
  return section(
    'Tokens by role',
    spendingRemarks(budget).join(' · '),
    html`<div class="card"><table><thead><tr><th>Role</th><th class="share wide">Share</th><th>Counted</th><th class="wide">New input</th>
<th class="wide">Output</th><th>Cached</th>${priced && html`<th>Cost</th>`}</tr></thead><tbody>${rows}</tbody>
<tfoot><tr><td>All</td><td class="wide"></td>${cells(budget)}</tr></tfoot></table></div>`,
  );
}
