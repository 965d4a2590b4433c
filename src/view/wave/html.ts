import type { ItemStatus, WaveStatus } from '../../batch/wave/schema.ts';
import { listed, oneLine, plural } from '../../support/text.ts';
import { compact, duration, money } from '../figures.ts';
import { nextCommand, shortCommand } from '../next-command.ts';
import { type FileDiff, fileDiffs, lineCounts } from '../report/diff.ts';
import { DIFF_LINES, fact, page, warningSection } from '../report/html.ts';
import { counts, fileView } from '../report/html-work.ts';
import { badge, type Content, html, type Markup, output, section, sentence } from '../report/markup.ts';
import { VERDICT_ICONS } from '../status-icons.ts';
import { capitalised, PROOFS, shortRunId } from '../wording.ts';
import { costOf, itemCounts, itemIcon, morningOf, needText, placeOf, skippedText, sourceText } from './wording.ts';

const MOST_FILES = 50;

export function waveVerdictCard(status: WaveStatus): Markup {
  const needing = morningOf(status).needing.length;
  const { outcome, items, budget, stop_tail, elapsed_ms } = status;
  const { sign, tone } = VERDICT_ICONS[outcome.verdict];
  const count = (holds: (item: ItemStatus) => unknown): number => items.filter(holds).length;
  return html`<header class="card"><div class="verdict stack ${tone}">
<h1><span aria-hidden="true">${sign}</span> ${capitalised(outcome.verdict)}</h1><p class="reason">${sentence(outcome.reason)}</p>${output(stop_tail)}</div>
<dl class="pad facts">${fact('Need you', needing > 0 && needing)}
${fact('Verified', `${count(({ verdict }) => verdict === 'verified')} of ${items.length}`)}
${fact('Landed', count(({ landed }) => landed) || null)}${fact('Pull requests', count(({ pull_request }) => pull_request) || null)}
${fact('Time', duration(elapsed_ms))}
${fact('Tokens', budget.counted_tokens > 0 && html`${compact(budget.counted_tokens)} <small>of ${compact(budget.max_tokens)}</small>`)}
${fact('Cost', budget.cost !== undefined && money(budget.cost))}</dl>
${outcome.next && html`<dl class="pad places"><dt>Next</dt><dd><code>${nextCommand(outcome.next)}</code></dd></dl>`}</header>`;
}

function headOf(item: ItemStatus): Markup {
  const icon = itemIcon(item);
  return html`<p class="line"><code>${item.id}</code>${badge(icon, icon.word)}<b data-run="${item.run_id}">${sentence(oneLine(item.title))}</b>
<span class="remark end">${costOf(item)}</span></p>`;
}

function needRow(item: ItemStatus): Markup {
  const { lead, tests, quoted } = needText(item);
  return html`<li class="stack">${headOf(item)}<p>${sentence(lead)}</p>
${tests.length > 0 && html`<p class="note warn"><b>Rewritten or removed:</b> ${listed(tests, 20)}</p>`}${output(quoted)}
${item.next && html`<p class="remark">Next: <code>${shortCommand(item.next)}</code></p>`}</li>\n`;
}

function doneRow(item: ItemStatus, files: FileDiff[]): Markup {
  const { proof, notices, run_id, changed_files } = item;
  const isCut = files.length > MOST_FILES || files.some(({ cut }) => cut > 0);
  return html`<li class="stack">${headOf(item)}
<p class="remark"><code>${placeOf(item)}</code> · ${proof && PROOFS[proof]} · ${plural(changed_files, 'file')} ${files.length > 0 && counts(lineCounts(files))}</p>
${notices.map((notice) => html`<p class="note warn">${sentence(notice)}</p>`)}
${files.slice(0, MOST_FILES).map((file) => fileView(file, false))}
${isCut && html`<p class="note quiet">This diff is cut. For all of it: <code>fak diff ${shortRunId(run_id ?? '')}</code></p>`}</li>\n`;
}

function listSection(title: string, remark: Content, rows: Content[]): Content {
  return rows.length > 0 && section(title, remark, html`<ul class="card rows">${rows}</ul>`);
}

/** The morning's report as one page that needs nothing else. `diffs` holds each verified item's `git diff`. */
export function htmlWaveReport(status: WaveStatus, diffs: ReadonlyMap<string, string>): string {
  const { wave_id, launched_at, outcome } = status;
  const body = html`${waveVerdictCard(status)}\n${waveSections(status, diffs)}`;
  return page(
    { id: wave_id ?? '', launched_at: launched_at ?? '', verdict: outcome.verdict, title: sourceText(status) },
    body,
  );
}

/** All that follows the verdict. */
export function waveSections(status: WaveStatus, diffs: ReadonlyMap<string, string>): Markup {
  const { needing, blocked, done, working, queued } = morningOf(status);
  const filesOf = ({ id }: ItemStatus): FileDiff[] =>
    fileDiffs(diffs.get(id) ?? '', DIFF_LINES / Math.max(1, diffs.size));
  const open = [...working, ...queued];
  const blockedRows = blocked.map(
    ({ ids, first }) =>
      html`<li class="stack"><p><code>${ids}</code> ${sentence(first.reason)}</p>${output(first.tail)}</li>`,
  );
  return html`${listSection('Needs you', itemCounts(needing), needing.map(needRow))}${listSection('Blocked', '', blockedRows)}
${done.map(({ title, items }) =>
  listSection(
    title,
    plural(items.length, 'item'),
    items.map((item) => doneRow(item, filesOf(item))),
  ),
)}
${listSection(
  'Not finished',
  itemCounts(open),
  open.map((item) => html`<li>${headOf(item)}</li>`),
)}
${listSection(
  'Skipped',
  '',
  skippedText(status).map((text) => html`<li>${text}</li>`),
)}${warningSection(status)}
<footer>What an agent says is a claim. The diffs come from git, and the checks were run by fak.</footer>`;
}
