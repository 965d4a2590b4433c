import { grouped, plural } from '../../support/text.ts';
import { shortRunId } from '../wording.ts';
import { type FileDiff, shownFiles } from './diff.ts';
import { html, type Markup } from './markup.ts';

/** Lines of diff on one page, shared equally by the assignments or the items. */
export const DIFF_LINES = 20_000;
/** Diffs start open while the page stays about this short. */
export const OPEN_LINES = 1500;

export function counts({ added, removed }: { added: number; removed: number }): Markup {
  return html`<span class="count good">+${grouped(added)}</span> <span class="count bad">−${grouped(removed)}</span>`;
}

function fileView(file: FileDiff, open: boolean): Markup {
  const summary = html`<summary><code>${file.path}</code> ${counts(file)}</summary>`;
  if (file.address) return html`<details class="file" data-lines="${file.address}">${summary}</details>`;
  const lines = file.lines.map(({ kind, text }) => html`<span class="${kind}">${text}</span>`);
  const rest = file.cut > 0 && html`<span class="meta">… ${plural(file.cut, 'more line')} not shown</span>`;
  return html`<details class="file"${open && html` open`}>${summary}
<pre class="diff">${lines}${rest}</pre></details>`;
}

interface DiffOf {
  run: string;
  assignment?: string;
}

/** The first `most` files. If anything is cut, it ends with the command that prints the whole diff. */
export function diffView(files: readonly FileDiff[], most: number, open: boolean, { run, assignment }: DiffOf): Markup {
  const { shown, isCut } = shownFiles(files, most);
  const command = `fak diff ${shortRunId(run)}${assignment ? ` --assignment ${assignment}` : ''}`;
  return html`${shown.map((file) => fileView(file, open))}
${isCut && html`<p class="note quiet">This diff is cut. For all of it: <code>${command}</code></p>`}`;
}
