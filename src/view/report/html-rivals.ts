import { rivalName } from '../../journal/rivals.ts';
import type { RivalStatus, Status } from '../../status/schema.ts';
import { choiceNotes, rivalFacts, rivalOutcome, shortfallOf } from '../rivals.ts';
import { refName } from '../wording.ts';
import { type FileDiff } from './diff.ts';
import { diffView } from './html-diff.ts';
import { badge, type Content, html, type Markup, section, sentence } from './markup.ts';

const MOST_FILES = 30;

function rivalCard(status: Status, rival: RivalStatus, files: readonly FileDiff[]): Markup {
  const { chosen, run_id, ref } = rival;
  const outcome = rivalOutcome(rival);
  const facts = rivalFacts(status).map(
    ({ name, values }) => html`<dt>${name}</dt><dd>${values[rival.rival - 1] || '–'}</dd>`,
  );
  const shortfall = shortfallOf(rival);
  return html`<article class="card work${chosen && ' chosen'}"><header class="pad line"><h3 data-run="${rival.state !== 'queued' && run_id}">Rival ${rival.rival}</h3>
${badge(outcome, outcome.words)}${chosen && html`<b class="end">Chosen</b>`}</header>
<dl class="pad places">${facts}${ref && html`<dt>Kept at</dt><dd><code>${refName(ref)}</code></dd>`}</dl>
<div class="pad stack">${shortfall && html`<p class="note warn">${sentence(shortfall)}</p>`}
${diffView(files, MOST_FILES, files.length <= 3, { run: run_id })}</div></article>\n`;
}

/** The rivals side by side. `diffs` has each one's under its name. */
export function rivalSection(status: Status, diffs: ReadonlyMap<string, FileDiff[]>): Content {
  const { rivals, choice } = status;
  if (!rivals) return null;
  const cards = rivals.map((rival) => rivalCard(status, rival, diffs.get(rivalName(rival.rival)) ?? []));
  const notes = choiceNotes(status).map((note) => html`<p class="remark">${sentence(note)}</p>`);
  const remark = choice ? sentence(choice.why) : 'none is chosen yet';
  return section('Rivals', remark, html`<div class="stack"><div class="rivals">${cards}</div>${notes}</div>`);
}
