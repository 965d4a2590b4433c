import { describe, expect } from 'vitest';
import { each, eventsOf, textOf } from '../support/judged.ts';
import { done } from '../support/model.ts';
import { complete, eventually, expectOutcome, NO_REPAIRS, part, shellWorkers, taskOf, test } from '../support/world.ts';

/** Runs a task that the lead splits into these parts. Each worker has one script for each of its turns. */
async function runDrawn(world, scripts, ...flags) {
  const turns = Object.entries(scripts).map(([id, runs]) => [id, runs.flatMap((run) => [{ run }, done()])]);
  const assignments = Object.keys(scripts).map((id) => part(id));
  const model = await world.model({ lead: [{ reply: { assignments } }], ...Object.fromEntries(turns) });
  const check = `sh check.sh ${Object.keys(scripts).join(' ')}`;
  const run = await world.ultracode(
    'run',
    'Complete the parts.',
    '--check',
    check,
    '--no-review',
    '--json',
    model.flags,
    ...flags,
  );
  return { run, model };
}

describe.concurrent('a lease that the lead drew', () => {
  test('grows to a free path, on the record, and its repair starts after a sibling that holds one', async ({
    world,
  }) => {
    const { run, model } = await runDrawn(world.init(), {
      a: [`${complete('a')}; : > free; echo from-a >> parts/b`, 'echo from-a >> parts/b'],
      b: [`${complete('b')}; : > spare`],
    });
    const status = expectOutcome(run, 'verified');
    expect(each(status, 'attempts')).toEqual({ a: 2, b: 1 });
    expect(each(status, 'changed')).toEqual({ a: ['free', 'parts/a', 'parts/b'], b: ['parts/b', 'spare'] });
    expect(
      eventsOf(status, 'lease_grown')
        .map(({ assignment }) => assignment)
        .sort((a, b) => a.localeCompare(b)),
    ).toEqual(['a', 'b']);
    expect(textOf(model.asked('a')[2])).toMatch(
      /parts\/b, which b holds[^]*Your own changes to parts\/b were taken back/,
    );
    expect(world.git('show', `${status.result.ref}:parts/b`)).toBe('ready\nfrom-a');
  });

  test("puts two in order that each change the other's path", async ({ world }) => {
    const both = (id) => `echo ready ${id} | tee -a parts/a >> parts/b`;
    const { run } = await runDrawn(world.init(), { a: [both('a'), both('a')], b: [both('b'), both('b')] });
    const { result } = expectOutcome(run, 'verified');
    for (const path of ['parts/a', 'parts/b'])
      expect(world.git('show', `${result.ref}:${path}`).split('\n').sort()).toEqual(['empty', 'ready a', 'ready b']);
  });

  test('does not grow to a path that another run holds', async ({ world }) => {
    await world.init().launch(taskOf([part('c')]), shellWorkers({ c: 'sleep 600' }));
    const other = (await eventually(() => world.status())).run_id;
    try {
      const { run } = await runDrawn(world, { a: [`${complete('a')}; ${complete('c')}`] }, NO_REPAIRS);
      const [a] = expectOutcome(run, 'refuted', { a: 'outside_lease' }).assignments;
      expect(a).toMatchObject({ write: ['parts/a'], detail: `It changed parts/c, which the run ${other} holds.` });
    } finally {
      await world.ultracode('cancel', other);
    }
  });
});
