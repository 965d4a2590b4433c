import type { Span, Status } from '../../status/schema.ts';
import { duration } from '../figures.ts';
import type { Tone } from '../paint.ts';
import { byPlaceInRun } from '../wording.ts';
import { badge, type Content, html, type Markup, section } from './markup.ts';

const KEY = { good: 'work', bad: 'rejected work', busy: 'lead and reviewer', quiet: 'checks' } as const;
const TICKS = [0, 0.25, 0.5, 0.75, 1];
const THINNEST_BAR = 0.004;
const LONGEST_GAP_MS = 10_000;

// Bars are placed by SVG attributes, because the page's policy allows no inline style.
const place = (share: number): string => `${(100 * share).toFixed(2)}%`;

export function timelineSection({ timeline }: Status): Content {
  if (timeline.length === 0) return null;
  const spans = withoutPauses(timeline);
  const total = spans.reduce((latest, span) => Math.max(latest, span.end_ms), 1);
  const roles = [...new Set(spans.map(({ role_id }) => role_id))].sort(byPlaceInRun);
  const grid = TICKS.map((tick) => html`<line x1="${place(tick)}" x2="${place(tick)}" y1="-2" y2="26"/>`);
  const lanes = roles.map((role) => {
    const bars = spans.filter((span) => span.role_id === role).map((span) => bar(span, total));
    return html`<div class="lane">${role}<svg>${grid}${bars}</svg></div>`;
  });
  const axis = html`<div class="lane quiet"><span></span><svg aria-hidden="true"><text y="16">0</text>
<text x="50%" y="16" text-anchor="middle">${duration(total / 2)}</text>
<text x="100%" y="16" text-anchor="end">${duration(total)}</text></svg></div>`;
  const tones = new Set<string>(spans.map(toneOf));
  const key = Object.entries(KEY)
    .filter(([tone]) => tones.has(tone))
    .map(([tone, words]) => badge({ sign: tone === 'bad' ? '✗' : '■', tone }, words));
  return section(
    'Timeline',
    'who worked when, without long pauses',
    html`<div class="card pad">${lanes}${axis}<p class="line">${key}</p></div>`,
  );
}

/** Drawn to scale, a night between a stop and a resume would leave the work too narrow to see. */
function withoutPauses(timeline: Span[]): Span[] {
  let busyUntil = 0;
  let skipped = 0;
  return timeline
    .toSorted((a, b) => a.start_ms - b.start_ms)
    .map((span) => {
      if (span.start_ms - busyUntil > LONGEST_GAP_MS) skipped += span.start_ms - busyUntil;
      busyUntil = Math.max(busyUntil, span.end_ms);
      return { ...span, start_ms: span.start_ms - skipped, end_ms: span.end_ms - skipped };
    });
}

function toneOf({ role_id, assignment, reason }: Span): Tone {
  if (role_id === 'witness') return 'quiet';
  if (assignment === null) return 'busy';
  return reason ? 'bad' : 'good';
}

function bar(span: Span, total: number): Markup {
  const { role_id, assignment, attempt, cause, reason, start_ms, end_ms } = span;
  const again = attempt !== null && attempt > 1;
  const label = assignment && `${reason ? '✗ ' : ''}${assignment}${again ? ` · ${cause}` : ''}`;
  const tip = [assignment ?? role_id, again && `attempt ${attempt}`, duration(end_ms - start_ms), reason];
  const box = html`x="${place(start_ms / total)}" width="${place(Math.max(THINNEST_BAR, (end_ms - start_ms) / total))}"`;
  return html`<g class="${toneOf(span)}"><title>${tip.filter(Boolean).join(' · ')}</title>
<rect ${box} y="1.5" height="21" rx="4"/><svg ${box}><text x="7" y="16">${label}</text></svg></g>`;
}
