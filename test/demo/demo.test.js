import { expect } from 'vitest';
import { expectOutcome, test } from '../support/world.js';

test('the demo catches a false claim and ends verified, with no login', async ({ world }) => {
  const env = { CODEX_API_KEY: undefined, ANTHROPIC_API_KEY: undefined, TMPDIR: world.root };
  const demo = await world.fak(['ultracode', 'demo', '--json'], { env });
  const status = expectOutcome(demo, 'verified', { slug: 'accepted', wrap: 'accepted', duration: 'accepted' });
  expect(demo.stderr).toContain('is scripted');
  expect(status.timeline.find(({ reason }) => reason)).toMatchObject({
    assignment: 'duration',
    reason: 'check_failed',
    claim: expect.stringContaining('All tests pass'),
  });
  expect((await world.paste(`${status.outcome.next} && npm test`)).code).toBe(0);
});
