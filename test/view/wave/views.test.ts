import stringWidth from 'string-width';
import { expect, test } from 'vitest';
import { plannedStatus } from '../../../src/batch/wave/status.ts';
import { mergeSettings } from '../../../src/plan/layers.ts';
import { waveFrame } from '../../../src/view/wave/frame.ts';
import { htmlWaveReport } from '../../../src/view/wave/html.ts';
import { markdownWaveReport } from '../../../src/view/wave/markdown.ts';
import { waveText } from '../../../src/view/wave/status-text.ts';

const HOSTILE = '<img src=x> \u001b[2J @someone fixes #1 | 漢字 ##[error] /srv/checkout/secret';

/** A wave of 400 items that have landed, but for a few at its end. */
function morning() {
  const settings = mergeSettings(
    { operator: {}, task: {}, project: {}, user: {} },
    { max_tokens: 1e6, max_workers: 4 },
  );
  const items = Array.from({ length: 400 }, (_, at) => ({ id: `T${at}`, title: `Part ${at} ${HOSTILE}`, after: [] }));
  const source = { name: 'tasks.md', format: 'spec-kit' };
  const planned = plannedStatus({ source, items, finished: 0, skipped: [], warnings: [], delivery: 'land' }, settings);
  const landed = {
    state: 'finished',
    verdict: 'verified',
    proof: 'tests',
    landed: { onto: 'main', commit: 'a'.repeat(40) },
  };
  const others = {
    T395: { state: 'blocked', verdict: null, landed: null, needs: 'blocked', reason: 'It depends on T396.' },
    T396: { verdict: 'refuted', landed: null, needs: 'failure', reason: 'It broke a test.', tail: HOSTILE },
    T397: { needs: 'changed_tests', changed_tests: ['sum.test.js: adds'] },
    T398: { verdict: 'unverified', landed: null, needs: 'question', questions: [`Which unit? ${HOSTILE}`] },
    T399: { state: 'working', verdict: null, landed: null, action: HOSTILE },
  };
  return {
    ...planned,
    wave_id: `wave-${'0'.repeat(24)}`,
    launched_at: new Date(0).toISOString(),
    state: 'running',
    items: planned.items.map((item) => ({
      ...item,
      run_id: 'orch-0',
      counted_tokens: 1200,
      ...landed,
      ...others[item.id],
    })),
  };
}

const IN_ORDER =
  /Needs you.*Which unit.*sum\.test\.js: adds.*It broke a test.*It depends on T396.*Landed on main.*1\.2k tokens/s;

test("each form of the report starts with what needs the user, and keeps others' words as text", () => {
  const text = waveText(morning(), { isTTY: false });
  const html = htmlWaveReport(morning(), new Map());
  const markdown = markdownWaveReport(morning(), { home: '/srv/checkout/.git/fak', checkout: '/srv/checkout' });
  for (const report of [text, html, markdown]) {
    expect(report).toMatch(IN_ORDER);
    expect(report).not.toContain('\u001b');
  }
  expect(text).not.toContain('##[');
  expect(html).not.toContain('<img');
  expect(markdown.replace(/```.*?```/gs, '')).not.toMatch(/<img|@someone|fixes #1/);
  expect(markdown).not.toContain('/srv/checkout');
  expect(Buffer.byteLength(markdown)).toBeLessThan(65_536);
});

test.each([
  [80, 24],
  [40, 8],
  [12, 3],
])('the live table fits %i columns and %i rows', (columns, rows) => {
  const lines = waveFrame(morning(), { columns, rows, tick: 0, paint: (_tone, text) => text });
  expect(lines.length).toBeLessThan(rows);
  expect(Math.max(...lines.map((line) => stringWidth(line)))).toBeLessThan(columns);
  if (rows === 24)
    expect(lines.join('\n')).toMatch(/T396 +refuted.*T398 +asking.*T399 +working.*more: \d+ landed.*--item T398/s);
});
