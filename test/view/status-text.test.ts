import { stripVTControlCharacters } from 'node:util';
import { afterEach, expect, test, vi } from 'vitest';
import { compact, duration } from '../../src/view/figures.ts';
import { claimedButUnchanged } from '../../src/view/rejections.ts';
import { statusText } from '../../src/view/status-text.ts';
import { withoutShellWrapper } from '../../src/view/wording.ts';
import { assignment, BUDGET, check, HOSTILE, PIPE, rejected, saying, span, status, terminal } from './statuses.ts';

afterEach(() => vi.unstubAllEnvs());

test("its heading holds only the task's first paragraph", () => {
  const task = { id: '5', text: 'Add plurals\n\nThat is item 5 of a backlog.' };
  expect(statusText(status({ task }), PIPE)).toMatch(/^verified {2}Add plurals · /);
});

test('for scripts, it starts with the two lines of the Go original', () => {
  expect(statusText(status(), PIPE, { forScripts: true }).split('\n').slice(0, 2)).toEqual([
    'Orchestration orch-0123456789abcdef01234567 - complete (worker execution)',
    '  Outcome verified | effects=passed | witness=passed | reconciliation=passed',
  ]);
});

test('the warning about the default cap is shown until the run has ended under it', () => {
  const warnings = [{ code: 'preset_cap', message: 'The cap is low.' }];
  const shows = (more) => statusText(status({ warnings, ...more }), PIPE).includes('The cap is low.');
  expect([{ state: 'running' }, { stopped: 'token_cap' }, {}].map(shows)).toEqual([true, true, false]);
  expect(statusText(status({ state: 'running' }), PIPE)).toMatch(/^running {2}Finish/);
});

test('shows each claim beside its evidence, and ends with the next command', () => {
  const run = status({
    assignments: [assignment('a', { attempts: 2 }), rejected('b', { changed: ['src/other.js'] })],
    timeline: [span({ reason: 'no_effect', detail: 'It changed no file.', claim: 'All tests pass.' })],
    checks: [check(), check({ command: 'make b', assignment: 'b', result: 'failed', tail: 'expected 5\ngot 4' })],
    findings: [{ assignment: 'a', claim: 'It never returns.', path: 'src/a.js', line: 3, quote: 'for (;;)' }],
    summary: 'One loop is endless.',
    warnings: [{ code: 'C089', message: 'The effort is plain.' }],
    budget: { ...BUDGET, cost: 0.42 },
  });
  expect(statusText(run, PIPE)).toMatchInlineSnapshot(`
    "verified  Finish the modules. · orch-01234567
    \`npm test\` went from red to green.

    Assignments  1 accepted, 1 rejected
      ✓ a  accepted, proved by check  2 attempts · 12s · 3.2k tokens
          caught   attempt 1 (no_effect): It changed no file. It had claimed “All tests pass.”
          claimed  Implemented a.
          changed  src/a.js
      ✗ b  rejected: check_failed  12s · 3.2k tokens
          claimed  Implemented b.
          changed  src/other.js
          but not  src/b.js
          why      Its check fails.
          │ expected 5
          │ got 4
          kept at  refs/fak/orch-1/effects/b/1

    Checks  before → after
      ✓ failed → passed  npm test
          task check · no tests read: only its exit code counts
      ✗ failed → failed  make b
          check of b · no tests read: only its exit code counts

    Findings  1, each quote found in the file that it cites
      1. src/a.js:3  a
          says  It never returns.
          │ for (;;)

    Summary
      │ One loop is endless.

    Warnings
      ! The effort is plain. (C089)

    Proof    check: your own check went from red to green
    Review   It does what the task asks.
    Time     42s
    Tokens   21,400 of 65,536 · 10,000 more from the cache · $0.42
    Guard    7 model requests · audit log intact
    Result   fak/orch-1 · aaaaaaaaaa

    Next
      fak ultracode list
    "
  `);
});

test('no text of an agent is obeyed by a terminal or starts a line', () => {
  for (const text of [statusText(saying(HOSTILE), PIPE), statusText(saying(HOSTILE, 5), PIPE)]) {
    expect(text).not.toMatch(/[^\P{Cc}\n]|\u202e|##\[/u);
    expect(text).not.toMatch(/^\s*FORGED/m);
    expect(text).toContain('FORGED');
  }
});

test('with 100 assignments, the accepted take a line each and the rejected come last', () => {
  const accepted = Array.from({ length: 99 }, (_, index) => assignment(`part-${index}`));
  const checks = accepted.map(({ id }) => check({ assignment: id }));
  const text = statusText(status({ assignments: [rejected('bad'), ...accepted], checks }), PIPE);
  expect(text.split('\n').length).toBeLessThan(130);
  expect(text).toMatch(/part-98 +check +src\/part-98.js +“Implemented part-98.”\n {2}✗ bad/);
  expect(text).toContain('99 checks of single assignments: 99 passed');
});

test('a terminal gets folded prose, and colour unless NO_COLOR is set', () => {
  const run = status({ review: 'word '.repeat(60) });
  const lines = statusText(run, terminal(80)).split('\n');
  expect(lines.filter((line) => line.length > 80)).toEqual([]);
  expect(lines.join('').match(/word/g)).toHaveLength(60);

  const coloured = () => statusText(run, { ...terminal(80), hasColors: () => true });
  vi.stubEnv('NO_COLOR', '');
  expect(coloured()).toContain('\u001b[32mverified');
  expect(stripVTControlCharacters(coloured())).toBe(lines.join('\n'));
  vi.stubEnv('NO_COLOR', '1');
  expect(coloured()).toBe(lines.join('\n'));
});

test('work that has no proof yet earns no tick', () => {
  const assignments = [assignment('a', { proof: null, action: 'so far' }), assignment('b', { proof: null })];
  expect(statusText(status({ assignments }), PIPE)).toMatch(/○ a {2}handed in.*\? b {2}accepted, without proof/s);
});

test('a claimed file is backed however the agent spells it', () => {
  const files = ['./src/a.js', '/some/checkout/src/a.js', 'src/', 'src/b.js', 'a.js'];
  expect(claimedButUnchanged(assignment('a', { claim: { files } }))).toEqual(['src/b.js', 'a.js']);
  expect(claimedButUnchanged(assignment('a', { claim: { files }, write: [] }))).toEqual([]);
});

test.each([
  [`/bin/bash -lc 'npm test'`, 'npm test'],
  [`/usr/bin/zsh -c "echo 'a' \\"\\$b\\""'^c'`, `echo 'a' "$b"^c`],
  [`bash -c 'cut sho…`, 'cut sho…'],
  [`echo 'as it is'`, `echo 'as it is'`],
])('%s reads as %s', (command, bare) => expect(withoutShellWrapper(command)).toBe(bare));

test('figures round without a jump at their edges', () => {
  expect([999, 1000, 65_536, 999_499, 999_500, 1_250_000].map(compact).join(' ')).toBe('999 1k 65.5k 999k 1M 1.25M');
  expect([400, 9960, 59_600, 185_000, 7_800_000].map(duration).join(' ')).toBe('0.4s 10s 1m00s 3m05s 2h10m');
});
