import { expect } from 'vitest';
import { CAN_RUN_CLAUDE, KEY } from '../support/confined.ts';
import { done } from '../support/model.ts';
import { complete, expectOutcome, part, shellWorkers, taskOf, test } from '../support/world.ts';

const IDS = ['a', 'b', 'c'];

/** Steps that are answered only once `count` of them are being asked for at the same time. */
function meeting(count) {
  let open;
  const everyone = new Promise((resolve) => (open = resolve));
  let waiting = 0;
  return (step) => () => {
    if (++waiting === count) open();
    return everyone.then(() => step);
  };
}

test.for(['codex', 'claude'])(
  'a task in words comes back from three %s workers as a verified branch',
  async (backend, { world, skip }) => {
    if (backend === 'claude' && !CAN_RUN_CLAUDE) skip('Claude Code needs bwrap and socat');
    const before = world.init().fingerprint();
    const together = meeting(3);
    const workers = IDS.map((id) => [
      id,
      [together({ run: complete(id), usage: { input: 900, cached: 300, output: 40 } }), done()],
    ]);
    const model = await world.model(
      { lead: [{ reply: { assignments: IDS.map((id) => part(id)) } }], ...Object.fromEntries(workers) },
      backend,
    );

    const run = await world.ultracode(
      'run',
      'Complete the three parts.',
      '--check',
      'sh check.sh',
      '--json',
      model.flags,
    );
    const { result, run_id, assignments, budget, guard, warnings } = expectOutcome(run, 'verified');
    expect(result.ref).toBe(`refs/heads/fak/${run_id}`);
    expect(world.git('log', '--reverse', '--format=%s', `main..fak/${run_id}`)).toBe(
      'Complete a\nComplete b\nComplete c',
    );
    expect(assignments.map(({ proof, changed }) => [proof, ...changed])).toEqual(
      IDS.map((id) => ['check', `parts/${id}`]),
    );
    expect(budget).toMatchObject({
      counted_tokens: 110 + 3 * (640 + 110) + 110,
      cached_input_tokens: 900,
      metering: 'exact',
    });
    expect(guard).toMatchObject({ forwarded: model.requests.length, audit: 'intact' });
    expect(warnings.map(({ code }) => code)).toEqual(['preset_cap']);
    expect(world.fingerprint()).toBe(before);
    expect(world.sh(`grep -rl ${KEY} .git/fak || true`)).toBe('');
  },
);

test('Codex and Claude Code share one fleet and one cap', async ({ world, skip }) => {
  if (!CAN_RUN_CLAUDE) skip('Claude Code needs bwrap and socat');
  const codex = await world.model({ a: [{ run: complete('a') }, done()] });
  const claude = await world.model({ b: [{ run: complete('b') }, done()] }, 'claude');
  world.init().env.ANTHROPIC_BASE_URL = claude.url;
  const task = taskOf([part('a'), part('b', { backend: 'claude', model: 'claude-sonnet-4-6', effort: 'ultracode' })]);
  const status = expectOutcome(
    await world.run(task, codex.flags, '--reviewer', 'claude:claude-opus-5', '--max-tokens', '1M'),
    'verified',
  );
  expect(claude.requests.map(({ who, body }) => `${who} ${body.model}`)).toEqual([
    'b claude-sonnet-4-6',
    'b claude-sonnet-4-6',
    'reviewer claude-opus-5',
  ]);
  expect([status.budget.counted_tokens, status.warnings.map(({ code }) => code)]).toEqual([5 * 110, ['C089']]);
});

test('the cap stops workers that would never end their turn', async ({ world }) => {
  const model = await world.model({ anyone: [{ run: 'true', usage: { input: 7000, output: 500 } }] });
  const { stopped, budget } = expectOutcome(
    await world.init().run(taskOf(), model.flags, '--max-tokens', '60k'),
    'unverified',
  );
  expect([stopped, budget.counted_tokens]).toEqual(['token_cap', model.requests.length * 7500]);
  expect(budget.counted_tokens).toBeLessThanOrEqual(60_000 + 3 * 500);
});

test('seven assignments queue for three workers', async ({ world }) => {
  const task = taskOf('a b c d e f g'.split(' ').map((id) => part(id)));
  const { workers, result } = expectOutcome(await world.init().run(task, shellWorkers()), 'verified');
  expect(workers.map(({ role_id }) => role_id)).toEqual(['worker-1', 'worker-2', 'worker-3']);
  expect(world.git('rev-list', '--count', `main..${result.commit}`)).toBe('7');
});

test.for([
  ['no repository', 1, /not in a git repository/, () => {}],
  ['no commit', 1, /no commit yet/, (world) => world.git('init', '-q')],
  ['no agent', 1, /npm i -g @openai\/codex/, (world) => (world.init().env.PATH = '/usr/bin:/bin')],
  ['a launch by a worker', 2, /cannot start a fleet/, (world) => (world.init().env.FAK_ORCHESTRATION_CHILD = '1')],
  ['a path that leaves', 2, /leaves the repository/, (world) => world.init(), [part('a', { write: ['../x'] })]],
  ['a cycle', 2, /cycle/, (world) => world.init(), [part('a', { after: ['b'] }), part('b', { after: ['a'] })]],
])('%s is refused in one line, and nothing is written', async ([, code, message, prepare, assignments], { world }) => {
  prepare(world);
  const files = () => world.sh('find . ~ | sort');
  const before = files();
  const run = await world.run(taskOf(assignments));
  expect(run).toMatchObject({ code, stdout: '', stderr: expect.stringMatching(message) });
  expect([run.stderr.split('\n').length, files()]).toEqual([2, before]);
});
