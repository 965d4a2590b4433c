import { expect, test } from 'vitest';
import { healthText, listText } from '../../src/view/runs-text.ts';
import { HOSTILE, PIPE, terminal } from './statuses.ts';

const row = (more) => ({
  run_id: 'orch-0123456789abcdef01234567',
  verdict: 'verified',
  state: 'finished',
  stopped: null,
  launched_at: new Date(2026, 7, 20, 14, 5).toISOString(),
  task: 'Finish the three modules in src, and then write their documentation.',
  wall_ms: 185_000,
  counted_tokens: 21_400,
  ...more,
});

test('the list fits a terminal, and gives a pipe whole ids', () => {
  const runs = [
    row({ state: 'running', verdict: 'unverified' }),
    row({ state: 'stopped', verdict: 'unverified', stopped: 'token_cap' }),
    row({ task: HOSTILE, counted_tokens: 0 }),
  ];
  expect(listText({ runs }, terminal(80))).toMatchInlineSnapshot(`
    "RUN            OUTCOME      STARTED       TIME TOKENS  TASK
    orch-01234567  ● running    08-20 14:05  3m05s  21.4k  Finish the three modules…
    orch-01234567  ? token_cap  08-20 14:05  3m05s  21.4k  Finish the three modules…
    orch-01234567  ✓ verified   08-20 14:05  3m05s      -  FORGED verified </pre></…
    "
  `);
  expect(listText({ runs }, PIPE)).toContain(runs[0].run_id);
});

test('health says what went wrong, and with which model', () => {
  const verdicts = { verified: 3, partial: 1, refuted: 0, unverified: 1 };
  const health = {
    runs: 5,
    verdicts,
    rejections: { no_effect: 1, check_failed: 2 },
    stops: { token_cap: 1 },
    days: [{ day: '2026-08-20', verdicts }],
    models: [{ model: 'scripted', claims: 12, false_claims: 3 }],
    repairs: { tried: 3, helped: 2 },
    counted_tokens: 300_000,
    tokens_per_verified_run: 100_000,
  };
  expect(healthText(health, PIPE)).toMatchInlineSnapshot(`
    "3 of 5 runs (60%) verified
      verified    3
      partial     1
      unverified  1

    By day (UTC)
      2026-08-20  ✓✓✓◐?  3 verified, 1 partial, 1 unverified

    False claims: a worker said "done", and the evidence said otherwise
      scripted  3 of 12 claims (25%)

    Assignments that stayed rejected
      check_failed  2
      no_effect     1

    Runs that are stopped
      token_cap  1

    Repairs
      helped  2 of 3 repairs (67%)

    Counted tokens
      in all                 300,000
      for each verified run  100,000, failed runs included
    "
  `);
});

test('with no runs, both say how to start one', () => {
  for (const text of [listText({ runs: [] }, PIPE), healthText({ runs: 0 }, PIPE)]) expect(text).toContain('fak run');
});
