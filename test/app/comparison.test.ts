import { expect, test } from 'vitest';
import { compare } from '../../src/app/comparison.ts';

/** A negative time stands for a run that was not verified. */
const arm = (times, counted_tokens = 100) =>
  times.map((ms, at) => ({
    run_id: `run-${at}`,
    verified: ms > 0,
    elapsed_ms: Math.abs(ms),
    budget: { counted_tokens, cached_input_tokens: 7 },
  }));

test.each([
  ['faster beyond the spread', [100, 104, 98], [40, 44, 39], 'GAIN'],
  ['faster, and verified where solo never is', [-100, -104], [40, 44], 'GAIN'],
  ['faster within the spread', [100, 160, 98], [70, 75, 72], 'ABSTAIN'],
  ['faster in one repeat', [100], [10], 'ABSTAIN'],
  ['quick to fail, as solo is slow to', [-100, -101], [-5, -6], 'ABSTAIN'],
  ['faster, but verified less often', [100, 104, 98], [40, -44, 39], 'NO_GAIN'],
  ['verified less often in one repeat', [100], [-10], 'NO_GAIN'],
  ['slower in one repeat', [100], [101], 'NO_GAIN'],
  ['faster only by its failures', [100, 101, -102], [110, 111, -1], 'NO_GAIN'],
])('a fleet that is %s', (_, single, fleet, verdict) => {
  expect(compare({ single: arm(single), fleet: arm(fleet) }).verdict).toBe(verdict);
});

test('times are medians, and tokens are sums', () => {
  expect(compare({ single: arm([90, 110]), fleet: arm([40, 60], 250) })).toMatchObject({
    single: { wall_ms: 100, wall_range_ms: [90, 110], counted_tokens: 200, cached_input_tokens: 14 },
    speedup: 2,
    token_ratio: 2.5,
  });
});
