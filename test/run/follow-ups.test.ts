import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { attempts, each, eventsOf, pasteNext, refuses, runReviewed, says, textOf } from '../support/judged.ts';
import { accepts } from '../support/model.ts';
import { complete, expectOutcome, NO_REPAIRS, PARTS, part, shellWorkers, taskOf, test } from '../support/world.ts';

const resume = (world, ...flags) => world.ultracode('resume', '--json', ...flags);

describe.concurrent('resume on a finished run', () => {
  test('a question gets no repair round, and `next` answers it, under any --home', async ({ world }) => {
    const task = taskOf([part('a'), part('b', { after: ['a'] })]);
    const asks = `echo rea > parts/a; ${says({ status: 'blocked', summary: 'Which ending?' })}`;
    const workers = shellWorkers({ a: attempts(asks, 'grep -q Decide && sed -i s/rea/ready/ parts/a') });
    const run = await world.init().run(task, workers, '--home', join(world.root, "the user's state"));
    const status = expectOutcome(run, 'unverified', { a: 'blocked', b: 'blocked' });
    expect(status.assignments[0]).toMatchObject({ attempts: 1, detail: 'It asks: Which ending?' });
    expect(each(expectOutcome(await pasteNext(world, status), 'verified'), 'attempts')).toEqual({ a: 2, b: 1 });
  });

  test('a message for an accepted worker is its next attempt, which is reviewed afresh', async ({ world }) => {
    const model = await world.model({ reviewer: [accepts, refuses({ a: 'Too loud.' })] });
    const scripts = { a: attempts(complete('a'), 'echo ready LOUD > parts/a') };
    const first = expectOutcome(await runReviewed(world.init(), model, taskOf(), scripts, NO_REPAIRS), 'verified');
    const run = await resume(world, '--assignment', 'a', '--message', 'Say it louder.');
    const status = expectOutcome(run, 'partial', { a: 'review_rejected' });
    expect(textOf(model.asked('reviewer')[1])).toMatch(/The user added: Say it louder\.[^]*\+ready LOUD/);
    expect(world.git('diff', '--name-only', 'HEAD', first.result.ref)).toBe('parts/b\nparts/c');
    expect(each(status, 'attempts')).toEqual({ a: 2, b: 1, c: 1 });
  });

  test('a message for nobody is a new assignment on top of the result, held to the earlier checks', async ({
    world,
  }) => {
    const workers = shellWorkers({
      'follow-up-1': 'grep -q "Copy it" && cp parts/a copy',
      'follow-up-2': 'echo undone > parts/a',
    });
    const first = expectOutcome(
      await world.init().run(taskOf([part('a')]), workers, '--check', 'sh check.sh a'),
      'verified',
    );
    const second = expectOutcome(await resume(world, '--message', 'Copy it.'), 'verified', {
      'follow-up-1': 'accepted',
    });
    expect(world.git('show', `${first.result.ref}:copy`)).toBe('ready');
    expect(world.git('rev-parse', `${second.result.commit}^`)).toBe(first.result.commit);
    const third = expectOutcome(await resume(world, '--message', 'Undo it.'), 'partial', {
      a: 'accepted',
      'follow-up-2': 'conflict',
    });
    expect(third.result).toEqual(second.result);
  });

  test('without flags it only prints, and with new ones it judges the same work again', async ({ world }) => {
    const model = await world.model();
    const task = taskOf([part('a', { write: ['.'] })]);
    const run = await runReviewed(world.init(), model, task, { a: 'echo true > check.sh' }, NO_REPAIRS);
    expectOutcome(run, 'refuted', { a: 'checks_edited' });
    expect(eventsOf(expectOutcome(await resume(world), 'refuted'), 'resumed')).toEqual([]);
    const status = expectOutcome(await resume(world, '--edits-checks'), 'verified');
    expect(status.assignments[0]).toMatchObject({ attempts: 1, proof: 'review' });
    expectOutcome(await resume(world, '--max-wall', '1h'), 'verified');
    expect(model.asked('reviewer')).toHaveLength(1);
    expectOutcome(await resume(world, '--no-review'), 'unverified');
  });
});

test('tests that are found for a follow-up to a run that only read are first tried on the base', async ({ world }) => {
  world.init({ ...PARTS, 'package.json': '{"scripts": {"test": "no-such-runner"}}' });
  const asksForMore = async () => {
    await world.ultracode('message', 'Complete a.');
    return accepts;
  };
  const model = await world.model({ reviewer: [asksForMore, accepts] });
  const scripts = { look: says({ files: ['parts/a'] }), 'follow-up-1': complete('a') };
  const flags = ['--read-only', '--reviewer', 'codex', '--upstream', model.url];
  const run = await world.run(taskOf([{ id: 'look', text: 'Look.' }]), shellWorkers(scripts), flags);
  const { warnings } = expectOutcome(run, 'verified', { 'follow-up-1': 'accepted' });
  expect(warnings).toContainEqual(expect.objectContaining({ code: 'tests_cannot_run' }));
});
