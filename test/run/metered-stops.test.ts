import { describe } from 'vitest';
import { KEY } from '../support/confined.ts';
import { accepts, done } from '../support/model.ts';
import { entriesIn, launchStalled, processesIn, resumeToVerified, stall } from '../support/stops.ts';
import { complete, eventually, expectOutcome, part, shellWorkers, taskOf, test } from '../support/world.ts';

const ONE = taskOf([part('a')]);
const works = (id) => [{ run: complete(id) }, done()];
const FINISHES_HALF = [{ run: 'grep -q half parts/a && echo ready >> parts/a' }, done()];
const quotaError = (error) => ({ status: 429, error: { type: 'usage_limit_reached', ...error } });

describe.concurrent('with the real Codex', () => {
  test('cancel during the split and during the review; the lead waits for its lease', async ({ world, expect }) => {
    const model = await world.init().model({
      lead: [{ fault: 'hang' }, { reply: { assignments: [part('a')] } }],
      a: works('a'),
      reviewer: [{ fault: 'hang' }, accepts],
    });
    await world.ultracode('--task-text', 'Complete a.', '--launch', '--max-tokens', '500k', model.flags);
    await eventually(() => model.asked('lead').length > 0);
    const { json: first } = await world.ultracode('cancel', '--json');
    expect(first).toMatchObject({ stopped: 'cancelled', assignments: [] });

    const holder = await launchStalled(world);
    const resumed = world.ultracode('resume', first.run_id, '--json');
    await eventually(() => entriesIn(first.journal_path).some(({ phase }) => phase === 'leasing'));
    expect(model.asked('a')).toEqual([]);
    holder.hang.release();
    await eventually(() => model.asked('reviewer').length > 0);
    await world.ultracode('cancel', first.run_id);
    expect(expectOutcome(await resumed, 'unverified').stopped).toBe('cancelled');

    await resumeToVerified(world, first.run_id);
    expect(['lead', 'a', 'reviewer'].map((who) => model.asked(who).length)).toEqual([2, 2, 2]);
  });

  test('SIGKILL ends the agent, which goes on in its thread; no file holds the key', async ({ world, expect }) => {
    const hang = stall();
    const model = await world.init().model({ a: [{ run: `echo half > parts/a; ${hang.command}` }, ...FINISHES_HALF] });
    const filesWithKey = () => world.sh(`grep -rlsF -D skip ${KEY} '${world.root}' || true`);
    await world.launch(ONE, model.flags, '--no-review');
    await hang.reached();
    process.kill((await world.status()).supervisor_pid, 'SIGKILL');
    await eventually(() => hang.alive() + processesIn(world).length === 0);
    expect(filesWithKey()).toBe('');
    const { budget, guard } = await resumeToVerified(world);
    expect([budget.counted_tokens, budget.metering, guard.audit]).toEqual([330, 'exact', 'intact']);
    expect(JSON.stringify(model.asked('a')[1].body.input)).toContain('echo half');
    expect(filesWithKey()).toBe('');
  });

  test('the cap, a quota, a refused login and an outage each stop the run, and cost no repair', async ({
    world,
    expect,
  }) => {
    let fault;
    const steps = [{ run: 'echo half > parts/a', usage: { output: 70_000 } }, ...FINISHES_HALF];
    const model = await world.init().model({ a: [() => fault ?? steps.shift()] });
    const capped = expectOutcome(await world.run(ONE, model.flags, '--no-review'), 'unverified', { a: 'stopped' });
    expect(capped).toMatchObject({ stopped: 'token_cap', budget: { overshoot_tokens: 70_100 - 65_536 } });
    expect(world.git('show', `${capped.assignments[0].ref}:parts/a`)).toBe('half');

    let next = capped.outcome.next;
    for (const [cause, answer] of [
      ['auth', { status: 401, error: { code: 'invalid_api_key' } }],
      ['provider', { status: 503, headers: { 'retry-after': '3600' } }],
      ['quota', quotaError()],
    ]) {
      fault = answer;
      const status = expectOutcome(await world.paste(`${next} --json`), 'unverified', { a: 'stopped' });
      expect([status.stopped, status.budget.counted_tokens]).toEqual([cause, 70_100]);
      next = status.outcome.next;
    }
    fault = undefined;
    const { assignments, budget } = expectOutcome(await world.paste(`${next} --json`), 'verified');
    expect([assignments[0].attempts, budget.counted_tokens]).toEqual([1, 70_320]);
  });

  test('the wait for a quota is not counted against the deadline', async ({ world, expect }) => {
    const model = await world.init().model({ reviewer: [quotaError({ resets_in_seconds: 3600 })] });
    const task = taskOf([part('a', { backend: 'command' })]);
    await world.launch(task, shellWorkers(), model.flags, '--wait-for-quota', '--max-wall', '2s');
    const { journal_path } = await world.status();
    const count = (...types) => entriesIn(journal_path).filter(({ type }) => types.includes(type)).length;
    let seconds = 2;
    // A busy machine may need more time than that to get as far as the review.
    for (let tries = 1; await eventually(() => count('paused', 'stopped') >= tries); tries++) {
      if (count('paused') > 0) break;
      seconds *= 2;
      void world.ultracode('resume', '--max-wall', `${seconds}s`);
    }
    const { json } = await world.ultracode('wait', '--timeout', `${seconds}s`, '--json');
    expect(json).toMatchObject({ state: 'running', phase: { note: expect.stringMatching(/waiting for the quota/) } });
    expect((await world.ultracode('cancel', '--json')).json.stopped).toBe('cancelled');
  });

  test('a run goes on by itself after the reset; a runaway is rejected alone', async ({ world, expect }) => {
    const model = await world.init().model({
      a: [quotaError({ resets_in_seconds: 1 }), ...works('a')],
      b: [{ run: 'echo more >> parts/b', usage: { output: 30_000 } }],
    });
    const task = taskOf([part('a'), part('b', { max_tokens: 25_000 })]);
    const run = await world.run(task, model.flags, '--wait-for-quota', '--no-review', '--max-tokens', '1M');
    const { assignments } = expectOutcome(run, 'partial', { a: 'accepted', b: 'agent_failed' });
    expect([model.asked('b').length, assignments[1].attempts, assignments[1].changed]).toEqual([1, 1, ['parts/b']]);
  });
});
