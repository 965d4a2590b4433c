// What the pages of a run and of a wave have in common.
import { createHash } from 'node:crypto';
import type { Status } from '../../status/schema.ts';
import { capitalised } from '../../support/text.ts';
import { compact, duration, money } from '../figures.ts';
import { VERDICT_ICONS } from '../status-icons.ts';
import { type Content, html, type Markup, section, sentence } from './markup.ts';
import { STYLE } from './style.ts';

export const WHAT_COUNTS = 'What an agent says is a claim. The diffs come from git, and the checks were run by fak.';

/** What every report's body stands in. It loads nothing, and runs no script. */
export function page(about: Record<'id' | 'launched_at' | 'verdict' | 'title', string>, body: Markup): string {
  const { id, launched_at, verdict, title } = about;
  const styleHash = createHash('sha256').update(STYLE).digest('base64');
  return html`<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'sha256-${{ source: styleHash }}'; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${capitalised(verdict)}: ${title}</title><style>${{ source: STYLE }}</style></head>
<body><main><p class="remark">fak ultracode · ${id} · ${launched_at.slice(0, 16).replace('T', ' ')} UTC</p>
<p class="task">${title}</p>
${body}</main></body></html>
`.source;
}

export const fact = (name: string, value: Content): Content =>
  value && html`<div><dt>${name}</dt><dd>${value}</dd></div>`;

export function warningSection({ warnings }: Pick<Status, 'warnings'>): Content {
  const notes = warnings.map(
    ({ code, message }) => html`<p class="note warn">${sentence(message)} <small>${code}</small></p>`,
  );
  return notes.length > 0 && section('Warnings', '', html`<div class="stack">${notes}</div>`);
}

/** The top of the first card: the verdict, its reason, and then `more`. */
export function verdictBanner(
  { verdict, reason }: Pick<Status['outcome'], 'verdict' | 'reason'>,
  more: Content,
): Markup {
  const { sign, tone } = VERDICT_ICONS[verdict];
  return html`<div class="verdict stack ${tone}">
<h1><span aria-hidden="true">${sign}</span> ${capitalised(verdict)}</h1><p class="reason">${sentence(reason)}</p>${more}</div>`;
}

export function spendingFacts({ elapsed_ms, budget }: Pick<Status, 'elapsed_ms' | 'budget'>): Content {
  const { counted_tokens, max_tokens, cost } = budget;
  return [
    fact('Time', duration(elapsed_ms)),
    fact('Tokens', counted_tokens > 0 && html`${compact(counted_tokens)} <small>of ${compact(max_tokens)}</small>`),
    fact('Cost', cost !== undefined && money(cost)),
  ];
}
