import { describe, expect } from 'vitest';
import { each, textOf } from '../support/judged.ts';
import { done } from '../support/model.ts';
import { complete, expectOutcome, part, shellWorkers, taskOf, test } from '../support/world.ts';

const draws = (...assignments) => ({ reply: { assignments } });
const works = (id) => [{ run: complete(id) }, done()];
const CHECKED = ['--check', 'sh check.sh a', '--no-review', '--json'];
const split = (world, model, ...flags) => world.ultracode('split', 'Complete the parts.', model.flags, ...flags);

describe.concurrent('the lead', () => {
  test('is asked once more with the error, and then the run goes solo', async ({ world }) => {
    const model = await world.model({
      lead: [draws(part('a', { write: ['../a'] })), { text: 'Just do it.' }],
      single: works('a'),
    });
    const status = expectOutcome(await world.init().ultracode('run', 'Complete a.', CHECKED, model.flags), 'verified');
    expect(model.asked('lead')).toHaveLength(2);
    expect(textOf(model.asked('lead')[1])).toMatch(/Your reply cannot be used: .*leaves the repository/);
    expect(each(status, 'write')).toEqual({ single: ['.'] });
    expect(status.warnings.map(({ code }) => code)).toContain('went_solo');
  });

  test('has overlap that remains put in order, and `split` prints a task file that runs', async ({ world }) => {
    const overlapping = draws(part('a', { write: ['parts'], edits_checks: true, backend: 'claude' }), part('b'));
    const model = await world.model({ lead: [overlapping] });
    const { stdout } = await split(world.init(), model, '--check', 'sh guard.sh');
    expect(textOf(model.asked('lead')[1])).toContain('"a" and "b" both write parts/b');
    expect(stdout).not.toMatch(/edits_checks|claude/);
    const status = expectOutcome(await world.run(stdout, shellWorkers({ b: 'cp parts/a parts/b' })), 'verified');
    expect(each(status, 'after')).toEqual({ a: [], b: ['a'] });
    expect(status.checks[0].command).toBe('sh guard.sh');
  });

  test('does not get a part rejected for a check of the whole, and chooses efforts with --effort auto', async ({
    world,
  }) => {
    const checks = ['sh check.sh a b'];
    const model = await world.model({
      lead: [draws(part('a', { effort: 'low', checks }), part('b', { effort: 'high', after: ['a'] }))],
      a: works('a'),
      b: works('b'),
    });
    const flags = ['--check', checks[0], '--effort', 'auto', '--no-review', '--json'];
    expectOutcome(await world.init().ultracode('run', 'Complete the parts.', flags, model.flags), 'verified');
    expect(['a', 'b'].map((id) => model.asked(id)[0].body.reasoning.effort)).toEqual(['low', 'high']);
  });

  test('chooses the efforts that a task file leaves open, and no others', async ({ world }) => {
    const model = await world.model({
      lead: [draws({ id: 'a', effort: 'low' }, { id: 'b', effort: 'low' })],
      a: works('a'),
      b: works('b'),
    });
    const task = taskOf([part('a'), part('b', { effort: 'high' })]);
    expectOutcome(await world.init().run(task, '--effort', 'auto', '--no-review', model.flags), 'verified');
    expect(['a', 'b'].map((id) => model.asked(id)[0].body.reasoning.effort)).toEqual(['low', 'high']);
  });

  test('is not asked with --solo, where one assignment holds all the parts and their checks', async ({ world }) => {
    const workers = shellWorkers({ single: `grep -q 'Complete c' && for id in a b c; do ${complete('$id')}; done` });
    const status = expectOutcome(await world.init().run(taskOf(), workers, '--solo'), 'verified');
    expect(status.checks.map(({ assignment }) => assignment)).toEqual(['single', 'single', 'single']);
  });
});
