import fc from 'fast-check';
import stringWidth from 'string-width';
import { expect, test } from 'vitest';
import { SETUP } from '../../src/jobs/job.ts';
import { frame } from '../../src/view/live/frame.ts';
import { paintFor } from '../../src/view/paint.ts';
import { openProgress } from '../../src/view/progress.ts';
import { openWaveProgress } from '../../src/view/wave/progress.ts';
import { assignment, check, HOSTILE, PIPE, saying, status } from './statuses.ts';

async function piped(...entries) {
  let printed = '';
  const stream = { ...PIPE, write: (text) => (printed += text) };
  const progress = await openProgress(stream, () => expect.unreachable('a pipe needs no status'));
  for (const [index, entry] of entries.entries()) progress.event({ at: index * 1000, ...entry });
  progress.close();
  return printed;
}

const draw = (run, columns, rows) => frame(run, { columns, rows, tick: 0, paint: paintFor(PIPE) });

test('a pipe gets one line for each event that matters, and each only once', async () => {
  const rejection = { assignment: 'a', reason: 'no_effect', detail: 'It changed no file.' };
  const printed = await piped(
    { type: 'launched', run_id: 'orch-1', task: { text: 'Finish it.' }, base: { tree: 'base' } },
    { type: 'entered', phase: 'working' },
    { type: 'entered', phase: 'working' },
    { type: 'checked', tree: 'base', command: 'npm test', state: 'failed' },
    { type: 'request_settled' },
    { type: 'read_back', assignment: 'a', findings: [], rejection },
    { type: 'rejected', rejections: [rejection] },
    { type: 'attempt_started', assignment: 'a', attempt: 2, cause: 'repair', role: 'worker-1' },
    { type: 'checked', tree: 'other', command: 'npm test', state: 'passed' },
    { type: 'finished', outcome: { verdict: 'verified' }, result: { ref: 'refs/heads/fak/orch-1' } },
  );
  expect(printed).toMatchInlineSnapshot(`
    "[0:00] run orch-1 started: Finish it.
    [0:01] working
    [0:03] check failed on the base: npm test
    [0:05] a: rejected (no_effect): It changed no file.
    [0:07] a: started attempt 2 (repair) on worker-1
    [0:08] check passed on the work: npm test
    [0:09] verified: fak/orch-1
    "
  `);
});

test('the setup is not shown as a check', async () => {
  const printed = await piped({ type: 'checked', tree: 'other', command: SETUP, state: 'passed' });
  expect(printed).toBe('[0:00] setup passed on the work\n');
});

test("an item's number in a wave's progress cannot be taken for a count", async () => {
  let printed = '';
  const progress = await openWaveProgress({ ...PIPE, write: (text) => (printed += text) });
  progress.event({ at: Date.now(), type: 'item_ended', item: '2', outcome: 'verified', reason: 'It holds.' });
  expect(printed).toMatch(/\] item 2 verified: It holds.\n$/);
});

test("an agent's words stay on their line, and give a CI runner no command", async () => {
  const printed = await piped({ type: 'turn_ended', assignment: 'a', claim: { summary: `##[error] ${HOSTILE}` } });
  expect(printed).toMatch(/^\[0:00\] a: claims \P{Cc}*FORGED\P{Cc}*\n$/u);
  expect(printed).not.toContain('##[');
});

test('a frame fits any screen, whatever the agents say', () => {
  const words = fc.array(fc.constantFrom('漢字', '👩‍👩‍👧', 'e\u0301', 'word ', '\t', HOSTILE), { maxLength: 40 });
  const size = (max) => fc.integer({ min: 2, max });
  fc.assert(
    fc.property(words, size(12), size(140), size(50), (parts, count, columns, rows) => {
      const lines = draw(saying(parts.join(''), count), columns, rows);
      expect(lines.length).toBeLessThan(rows);
      expect(lines.filter((line) => stringWidth(line) >= columns || /\p{Cc}/u.test(line))).toEqual([]);
    }),
    { seed: 7, numRuns: 40 },
  );
});

test('on a short screen, those at work keep their rows and the others are counted', () => {
  const stateOf = (index) => (index < 60 ? 'accepted' : index < 63 ? 'working' : 'queued');
  const assignments = Array.from({ length: 100 }, (_, index) => assignment(`p${index}`, { state: stateOf(index) }));
  const checks = [check({ result: null }), check({ command: 'make lint', source: 'project', base: 'error' })];
  const run = status({ state: 'running', phase: { name: 'working' }, assignments, checks });
  expect(draw(run, 60, 15).join('\n')).toMatchInlineSnapshot(`
    "⠋ Working                              orch-01234567 · 0:42
      Finish the modules.

      ⠋ p60  working                                0:12   3.2k
      ⠋ p61  working                                0:12   3.2k
      ⠋ p62  working                                0:12   3.2k
      · p63  queued                                 0:12   3.2k
      · p64  queued                                 0:12   3.2k
      … 95 more: 60 accepted, 35 queued

      ! could not run on the base: make lint
      ✗ failed on the base: npm test

      ━━━━━━━━━━────────────────────  21.4k of 65.5k tokens"
  `);
});
