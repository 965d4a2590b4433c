import type { Status } from '../../status/schema.ts';
import { oneLine } from '../../support/text.ts';
import { clock, isNearTheCap, percent, spendingRemarks } from '../../view/figures.ts';
import { badge, type Content, html, type Markup, sentence } from '../../view/report/markup.ts';

/** One assignment, or one item of a wave. */
export interface LiveRow {
  name: string;
  /** The run that its name leads to. */
  run?: string | null;
  icon: { sign: string; tone: string };
  word: string;
  action: string;
  remark: string;
}

function capMeter(budget: Status['budget']): Content {
  const { counted_tokens, max_tokens, metering } = budget;
  if (metering === 'none' && counted_tokens === 0) return null;
  const tone = isNearTheCap(budget) ? 'warn' : 'busy';
  return html`<div class="pad meter ${tone}"><p class="line"><b>Tokens</b><span class="remark end">${spendingRemarks(budget).join(' · ')}</span></p>
<svg aria-hidden="true"><rect class="track" width="100%" height="8" rx="4"/>
<rect width="${percent(Math.min(counted_tokens, max_tokens), max_tokens)}" height="8" rx="4"/></svg></div>`;
}

function rowOf({ name, run, icon, word, action, remark }: LiveRow): Markup {
  return html`<li><b data-run="${run}">${name}</b>${badge(icon, word)}<span class="action">${oneLine(action, 300)}</span>
<span class="remark">${remark}</span></li>`;
}

/** Stands in place of the verdict while the work goes on. */
export function liveCard(
  { budget, elapsed_ms }: Pick<Status, 'budget' | 'elapsed_ms'>,
  { heading, note, rows }: { heading: string; note?: string; rows: LiveRow[] },
): Markup {
  return html`<header class="card"><div class="verdict live stack busy">
<div class="line"><h1><span class="pulse" aria-hidden="true">●</span> ${heading}</h1><span class="clock end">${clock(elapsed_ms)}</span></div>
${note && html`<p class="reason">${sentence(note)}</p>`}</div>
${rows.length > 0 && html`<ul class="pad agents">${rows.map(rowOf)}</ul>`}${capMeter(budget)}</header>`;
}
