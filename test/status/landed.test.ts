import { expect } from 'vitest';
import { commit, completed, land } from '../batch/landing/rig.ts';
import { expectOutcome, test } from '../support/world.ts';

test('a result has landed through a rebase or a squash, and not after a reset', async ({ world }) => {
  const { result, run_id } = await completed(world.init(), 'a');
  const { landed } = expectOutcome(await land(world), 'verified');

  world.git('reset', '-q', '--hard', result.base);
  const moved = commit(world, { 'parts/b': 'mine\n' });
  world.git('cherry-pick', result.commit);
  commit(world, { 'parts/a': 'ready, and edited since\n' });
  expect((await world.status()).landed).toEqual(landed);

  world.git('reset', '-q', '--hard', moved);
  commit(world, { 'parts/a': 'ready\n' }, 'Squash');
  expect((await world.status()).landed).toEqual(landed);

  world.git('reset', '-q', '--hard', moved);
  expect(await world.status()).toMatchObject({
    landed: null,
    outcome: { verdict: 'verified', next: expect.stringContaining(' land ') },
    warnings: [{ code: 'landing_undone' }],
  });
  expect((await world.ultracode('clean', '--json')).json.kept).toEqual([{ run_id, reason: 'unapplied' }]);
  const again = expectOutcome(await land(world), 'verified');
  expect([again.landed.commit, again.warnings]).toEqual([world.git('rev-parse', 'main'), []]);
});
