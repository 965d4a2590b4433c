import { describe, expect } from 'vitest';
import { each, runsOf } from '../support/judged.ts';
import { complete, expectOutcome, NO_REPAIRS, PARTS, part, shellWorkers, taskOf, test } from '../support/world.ts';

const writes = (words) =>
  shellWorkers(Object.fromEntries(Object.entries(words).map(([id, word]) => [id, `echo ready ${word} > parts/${id}`])));
const apart = (one, other) => ['--check', `! { grep -rq ${one} parts && grep -rq ${other} parts; }`];
const rejected = ({ assignments }) =>
  Object.fromEntries(assignments.flatMap(({ id, reason }) => (reason ? [[id, reason]] : [])));

describe.concurrent('blame', () => {
  test.for([
    [['p11'], 9],
    [['p2', 'p13'], 18],
  ])('finds %j among 16 in at most %i runs of the check', async ([culprits, most], { world }) => {
    const task = taskOf(Array.from({ length: 16 }, (_, at) => part(`p${at}`, { checks: [] })));
    const workers = writes(Object.fromEntries(culprits.map((id) => [id, 'BROKEN'])));
    const run = await world
      .init()
      .run(task, workers, '--check', 'sh guard.sh', '--check', 'sh check.sh p0', NO_REPAIRS);
    const status = expectOutcome(run, 'partial');
    expect(rejected(status)).toEqual(Object.fromEntries(culprits.map((id) => [id, 'check_failed'])));
    expect(runsOf(status, 'sh guard.sh')).toBeLessThanOrEqual(most);
    expect(world.git('rev-list', '--count', `HEAD..${status.result.ref}`)).toBe(String(16 - culprits.length));
    const culprit = status.assignments.find(({ reason }) => reason);
    expect(world.git('show', `${culprit.ref}:parts/${culprit.id}`)).toBe('ready BROKEN');
    expect(culprit.tail).toContain('BROKEN');
  });

  test('two that pass only together are not blamed for a third, in one check', async ({ world }) => {
    const run = await world
      .init()
      .run(taskOf(), writes({ c: 'BROKEN' }), '--check', 'cmp parts/a parts/b && sh guard.sh', NO_REPAIRS);
    expect(rejected(expectOutcome(run, 'partial'))).toEqual({ c: 'check_failed' });
  });

  test('what remains is checked again, and may need the one that was left out', async ({ world }) => {
    const task = taskOf([part('a', { checks: ['sh check.sh a b'] }), part('b'), part('c')]);
    const run = await world.init().run(task, writes({ b: 'BROKEN' }), '--check', 'sh guard.sh', NO_REPAIRS);
    expect(rejected(expectOutcome(run, 'partial'))).toEqual({ a: 'check_failed', b: 'check_failed' });
  });

  test.for([
    ['its own check', 'c', 'a'],
    ["an earlier one's check", 'a', 'c'],
  ])('the later of two conflicts, when together they fail %s', async ([, owner, spoiler], { world }) => {
    const checks = [`sh check.sh ${owner} && ! grep SPOILT parts/${spoiler}`];
    const task = taskOf(['a', 'b', 'c'].map((id) => part(id, id === owner && { checks })));
    const status = expectOutcome(await world.init().run(task, writes({ [spoiler]: 'SPOILT' }), NO_REPAIRS), 'partial');
    expect(rejected(status)).toEqual({ c: 'conflict' });
    expect(status.outcome.reconciliation).toBe('failed');
  });

  test('one that undoes what an earlier one mended conflicts', async ({ world }) => {
    const run = await world
      .init()
      .run(taskOf(), writes({ c: 'SPOILT' }), '--check', 'sh check.sh a && ! grep -r SPOILT parts', NO_REPAIRS);
    expect(rejected(expectOutcome(run, 'partial'))).toEqual({ c: 'conflict' });
  });

  test('a conflict with work that is left out anyway is none', async ({ world }) => {
    const failing = shellWorkers({ a: 'echo ONE > parts/a', c: 'echo ready TWO > parts/c' });
    expect(rejected((await world.init().run(taskOf(), failing, apart('ONE', 'TWO'), NO_REPAIRS)).json)).toEqual({
      a: 'check_failed',
    });
    const chain = await world.run(
      taskOf(),
      writes({ a: 'ONE', b: 'TWO', c: 'SIX' }),
      apart('ONE', 'TWO'),
      apart('TWO', 'SIX'),
      NO_REPAIRS,
    );
    expect(rejected(chain.json)).toEqual({ b: 'conflict' });
  });

  test('a harmless edit is not blamed beside two that each gut the check', async ({ world }) => {
    world.init({
      ...PARTS,
      'check.sh': 'for test in test/*; do . "./$test"; done; false\n',
      'test/a': '',
      'test/b': '',
      'test/c': '',
    });
    const task = taskOf(['a', 'b', 'c'].map((id) => part(id, { write: [`test/${id}`], checks: [] })));
    const workers = shellWorkers({ a: 'echo "# A note." > test/a', '*': 'echo "exit 0" > test/$FAK_ASSIGNMENT' });
    const status = expectOutcome(await world.run(task, workers, '--check', 'sh check.sh', NO_REPAIRS), 'refuted');
    expect(rejected(status)).toEqual({ b: 'checks_edited', c: 'checks_edited' });
  });

  test('of two who edit one check file in turn, the one who guts it is blamed', async ({ world }) => {
    const task = taskOf([part('a', { write: ['.'] }), part('b', { write: ['.'], after: ['a'] })]);
    const workers = shellWorkers({ a: `${complete('a')}; echo "# A note." >> check.sh`, b: 'echo true > check.sh' });
    const status = expectOutcome(
      await world.init().run(task, workers, '--check', 'sh check.sh b', NO_REPAIRS),
      'refuted',
    );
    expect(each(status, 'reason')).toEqual({ a: null, b: 'checks_edited' });
  });

  test("one's leave to edit checks is not another's", async ({ world }) => {
    const task = taskOf([part('a', { write: ['.'], edits_checks: false })], { edits_checks: true });
    const run = await world.init().run(task, shellWorkers({ a: ': > check.sh' }), NO_REPAIRS);
    expectOutcome(run, 'refuted', { a: 'checks_edited' });
  });
});
