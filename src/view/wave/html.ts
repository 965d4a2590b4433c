import type { ItemStatus, WaveStatus } from '../../batch/wave/schema.ts';
import { listed, oneLine, plural } from '../../support/text.ts';
import { nextCommand, shortCommand } from '../next-command.ts';
import { type FileDiff, fileDiffs, lineCounts } from '../report/diff.ts';
import { counts, DIFF_LINES, diffView } from '../report/html-diff.ts';
import { fact, page, spendingFacts, verdictBanner, WHAT_COUNTS, warningSection } from '../report/html-parts.ts';
import { badge, html, listSection, type Markup, output, sentence } from '../report/markup.ts';
import { PROOFS } from '../wording.ts';
import { costOf, itemCounts, itemGroups, itemIcon, needText, placeOf, skippedText, sourceText } from './wording.ts';

const MOST_FILES = 50;

export function waveVerdictCard(status: WaveStatus): Markup {
  const needing = itemGroups(status).needing.length;
  const { outcome, items, stop_tail } = status;
  const count = (holds: (item: ItemStatus) => unknown): number => items.filter(holds).length;
  return html`<header class="card">${verdictBanner(outcome, output(stop_tail))}
<dl class="pad facts">${fact('Need you', needing > 0 && needing)}
${fact('Verified', `${count(({ verdict }) => verdict === 'verified')} of ${items.length}`)}
${fact('Landed', count(({ landed }) => landed) || null)}${fact('Pull requests', count(({ pull_request }) => pull_request) || null)}
${spendingFacts(status)}</dl>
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
  return html`<li class="stack">${headOf(item)}
<p class="remark"><code>${placeOf(item)}</code> · ${proof && PROOFS[proof]} · ${plural(changed_files, 'file')} ${files.length > 0 && counts(lineCounts(files))}</p>
${notices.map((notice) => html`<p class="note warn">${sentence(notice)}</p>`)}
${diffView(files, MOST_FILES, false, { run: run_id ?? '' })}</li>\n`;
}

/** A wave's report as one page that needs nothing else. `diffs` holds each verified item's `git diff`. */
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
  const { needing, blocked, done, working, queued } = itemGroups(status);
  const filesOf = ({ id }: ItemStatus): FileDiff[] =>
    fileDiffs(diffs.get(id) ?? '', DIFF_LINES / Math.max(1, diffs.size));
  const open = [...working, ...queued];
  const blockedRows = blocked.map(
    ({ ids, first }) =>
      html`<li class="stack"><p><code>${ids}</code> ${sentence(first.reason)}</p>${output(first.tail)}</li>`,
  );
  const doneSections = done.map(({ title, items }) => {
    const rows = items.map((item) => doneRow(item, filesOf(item)));
    return listSection(title, plural(items.length, 'item'), rows);
  });
  const openRows = open.map((item) => html`<li>${headOf(item)}</li>`);
  const skippedRows = skippedText(status).map((text) => html`<li>${text}</li>`);
  return html`${listSection('Needs you', itemCounts(needing), needing.map(needRow))}
${listSection('Blocked', '', blockedRows)}
${doneSections}
${listSection('Not finished', itemCounts(open), openRows)}
${listSection('Skipped', '', skippedRows)}
${warningSection(status)}
<footer>${WHAT_COUNTS}</footer>`;
}
