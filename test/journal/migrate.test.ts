import { expect, test } from 'vitest';
import { migrateFirstVersion } from '../../src/journal/migrate.ts';
import { nextCommand } from '../../src/view/next-command.ts';

test('each event of version 1 gets the attempt that was open, and later lines keep their own', () => {
  const rejection = { assignment: 'a', reason: 'check_failed' };
  const lines = [
    { type: 'attempt_started', assignment: 'a', attempt: 2, basis: { b: 1 } },
    { type: 'attempt_started', assignment: 'c', attempt: 1, basis: {} },
    { type: 'turn_ended', assignment: 'a' },
    { type: 'reviewed', shown: ['a', 'c'], rejections: [rejection] },
    { type: 'turn_ended', assignment: 'a', attempt: 1 },
    { type: 'reviewed', shown: { a: 1 }, rejections: [{ ...rejection, attempt: 1 }] },
  ];
  expect(lines.map(migrateFirstVersion())).toMatchObject([
    { attempt: 2, parents: { b: 1 } },
    { attempt: 1, parents: {} },
    { attempt: 2 },
    { shown: { a: 2, c: 1 }, rejections: [{ attempt: 2 }] },
    { attempt: 1 },
    { shown: { a: 1 }, rejections: [{ attempt: 1 }] },
  ]);
});

test.for([
  'git merge fak/orch-1',
  "git merge 'it'\\''s mine'",
  'fak ultracode apply orch-1',
  "fak ultracode resume orch-1 --home '/my runs' --assignment a --message 'Decide as you think best.'",
  "fak ultracode resume orch-1 --setup 'npm ci && echo '\\''--done'\\''' --network setup",
  "fak ultracode logs orch-1 --assignment ''",
])('the stored next step %s reads as it was written', (next) => {
  const { outcome } = migrateFirstVersion()({ type: 'finished', outcome: { next } }) as any;
  expect(nextCommand(outcome.next)).toBe(next);
});
