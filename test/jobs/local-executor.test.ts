import { join } from 'node:path';
import { expect, vi } from 'vitest';
import { SETUP, treeData } from '../../src/jobs/job.ts';
import { withExecutor } from '../../src/jobs/standalone.ts';
import { mergeSettings } from '../../src/plan/layers.ts';
import { findRepository } from '../../src/workspace/git/repository.ts';
import { test } from '../support/world.ts';

/** Fails unless JSON carries the value whole. */
function carried(value) {
  const copy = value === undefined ? value : JSON.parse(JSON.stringify(value));
  expect(copy).toEqual(value);
  return copy;
}

/** The executor as another machine would have it: each job and each answer crosses as JSON. */
const throughJson = (executor) =>
  Object.fromEntries(
    ['check', 'turn', 'readBack', 'salvage', 'discard', 'surroundings', 'withheld'].map((name) => [
      name,
      async (job, ...rest) => carried(await executor[name](carried(job), ...rest)),
    ]),
  );

async function withJobs(world, flags, work) {
  vi.stubEnv('HOME', world.home);
  vi.stubEnv('XDG_CACHE_HOME', join(world.home, '.cache'));
  const settings = {
    ...mergeSettings({ operator: {}, task: {}, project: {}, user: {} }, { max_tokens: 1, max_workers: 1 }),
    ...flags,
  };
  const options = { repository: await findRepository(world.repo), settings, signal: new AbortController().signal };
  await withExecutor(options, (executor, history) => work(throughJson(executor), history)).finally(vi.unstubAllEnvs);
}

const turnIn = (world, workerTree) => ({
  backend: 'command',
  caller: { role: 'worker-1', assignment: 'a', attempt: 1 },
  access: 'write',
  prompt: 'ready',
  logPath: join(world.root, 'turn.log'),
  workerTree,
});

test('a turn, its readback and a check on its result are all plain data', async ({ world }) => {
  const before = world.init().fingerprint();
  await withJobs(world, { agent_command: 'cat > parts/a; echo Done.' }, async (jobs, history) => {
    const base = treeData(history.base);
    const tree = { name: 'a', start: base, carried: [], artifacts: [], placeholders: [] };
    expect(await jobs.salvage(tree)).toBeUndefined();
    expect(await jobs.turn(turnIn(world, tree), () => {})).toEqual({ ending: 'finished', message: 'Done.' });

    const { effect } = await jobs.readBack(tree);
    expect(effect.changes.map(({ path }) => path)).toEqual(['parts/a']);
    expect(await jobs.salvage(tree)).toEqual(effect);
    await jobs.discard('a');
    expect(await jobs.salvage(tree)).toBeUndefined();
    expect((await jobs.readBack({ ...tree, carried: effect.changes })).effect).toEqual(effect);
    await jobs.discard('a');

    const result = treeData(await history.withChanges(history.base, effect.changes));
    expect((await jobs.check({ tree: base, command: 'sh check.sh a' }))[0]).toMatchObject({
      state: 'failed',
      tail: 'a is not ready',
    });
    expect((await jobs.check({ tree: result, command: 'sh check.sh a' }))[0]).toMatchObject({ state: 'passed' });
  });
  expect([world.fingerprint(), world.git('for-each-ref', 'refs/fak')]).toEqual([before, '']);
  expect(world.exists('.git/fak/fak-orchestration-runs')).toBe(false);
});

test('a check sees what the setup made on its own tree, and fails with it', async ({ world }) => {
  world.init();
  await withJobs(world, { setup: 'cp parts/a copy' }, async (jobs, history) => {
    const removal = { path: 'parts/a', before: history.base.entry('parts/a') };
    const broken = treeData(await history.withChanges(history.base, [removal]));
    expect((await jobs.check({ tree: treeData(history.base), command: 'grep empty copy' }))[0].state).toBe('passed');
    for (const command of [SETUP, 'true'])
      expect((await jobs.check({ tree: broken, command }))[0]).toMatchObject({
        state: 'failed',
        tail: expect.stringContaining('parts/a'),
      });
  });
});
