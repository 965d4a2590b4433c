import { describe, expect } from 'vitest';
import { attempts, each, pasteNext, refuses, runReviewed, says, textOf } from '../support/judged.ts';
import { done } from '../support/model.ts';
import { complete, expectOutcome, NO_REPAIRS, PARTS, part, shellWorkers, taskOf, test } from '../support/world.ts';
import { CALC, FIX, solo } from '../verify/tests/calc.ts';

const accept = (world, ...flags) => world.ultracode('accept', '--json', ...flags);
const tell = (world, id, text) => world.ultracode('resume', '--json', '--assignment', id, '--message', text);

describe.concurrent('accept', () => {
  test('waives one rule at a time, shows which, and never a failing check', async ({ world }) => {
    const task = taskOf([part('a', { artifacts: ['parts/a', 'parts/a.md'], write: ['parts/a', 'parts/a.md'] })]);
    const workers = shellWorkers({ a: 'echo wrong > parts/a; echo more >> notes/readme' });
    const stray = expectOutcome(await world.init().run(task, workers, NO_REPAIRS), 'refuted', { a: 'outside_lease' });
    expect(stray.waivable).toMatchObject([{ assignment: 'a', reason: 'outside_lease', paths: ['notes/readme'] }]);
    expect((await world.ultracode('status')).stdout).toMatch(
      /would waive\n.*a: outside_lease\. It may change notes\/readme/,
    );

    const lacking = expectOutcome(await pasteNext(world, stray), 'refuted', { a: 'missing_artifact' });
    expect(lacking.waivable).toMatchObject([{ paths: ['parts/a.md'] }]);
    const failing = expectOutcome(await pasteNext(world, lacking), 'refuted', { a: 'check_failed' });
    expect(failing).toMatchObject({ waivable: [], assignments: [{ attempts: 1 }] });
    expect(failing.waivers).toEqual([
      { assignment: 'a', reason: 'outside_lease' },
      { assignment: 'a', reason: 'missing_artifact' },
    ]);
    expect(await accept(world)).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/a \(check_failed\) cannot be waived/),
    });
    expect((await world.status()).outcome).toEqual(failing.outcome);
  });

  test("a path of a sibling puts the work after the sibling's, with a turn only if both changed it", async ({
    world,
  }) => {
    const task = taskOf([part('a', { write: ['parts/a', 'notes'] }), part('b'), part('c')]);
    const workers = shellWorkers({
      a: `${complete('a')}; echo a >> notes/readme`,
      b: `${complete('b')}; echo b > notes/new`,
      c: `${complete('c')}; echo c >> notes/readme`,
    });
    const first = expectOutcome(await world.init().run(task, workers, NO_REPAIRS), 'partial');
    const status = expectOutcome(await pasteNext(world, first), 'verified');
    expect(each(status, 'attempts')).toEqual({ a: 1, b: 1, c: 2 });
    expect(world.git('show', `${status.result.ref}:notes/readme`, `${status.result.ref}:notes/new`)).toMatch(
      /third\na\nc\nb$/,
    );
    expect(status.outcome.reason).toContain('You waived outside_lease for b, outside_lease for c.');
  });

  test('an edit to the tests stays accepted only as it was, and a waiver is no proof', async ({ world }) => {
    const bend = (from, to) => `sed -i 's/${from}/${to}/' test/calc.test.js`;
    const script = attempts(
      bend('3), 5', '3), -1'),
      `${FIX}; sed -i 's/a + b/a - b + 0/' src/calc.js`,
      bend('assert.equal(calc.double(4), 8)', ''),
    );
    const run = await world.init(CALC).run(solo({ checks: ['node --test'] }), '--agent-command', script, NO_REPAIRS);
    const edited = expectOutcome(run, 'refuted', { work: 'checks_edited' });
    const waived = expectOutcome(await pasteNext(world, edited), 'unverified', { work: 'accepted' });
    expect(waived.outcome.proof).toBeNull();
    expectOutcome(await tell(world, 'work', 'Go on.'), 'unverified', { work: 'accepted' });
    expectOutcome(await tell(world, 'work', 'Go on.'), 'refuted', { work: 'checks_edited' });
  });

  test('what the user asked for in a message is not undone by a repair', async ({ world }) => {
    const script = attempts(says({ status: 'blocked', summary: 'May I?' }), `${complete('a')}; echo x >> notes/readme`);
    await world.init().run(taskOf([part('a')]), '--agent-command', script);
    const status = expectOutcome(await tell(world, 'a', 'Yes.'), 'refuted', { a: 'outside_lease' });
    expect(each(expectOutcome(await pasteNext(world, status), 'verified'), 'attempts')).toEqual({ a: 2 });
  });

  test("a reviewer's refusal is offered only for work that has other proof", async ({ world }) => {
    const model = await world.model({ reviewer: [refuses({ a: 'No.', b: 'No.' })] });
    const task = taskOf([part('a'), part('b', { checks: [] })]);
    const refused = expectOutcome(await runReviewed(world.init(), model, task, {}, NO_REPAIRS), 'refuted');
    expect(refused.outcome.next).toMatch(/accept \S+ --assignment a$/);
    const partial = expectOutcome(await pasteNext(world, refused), 'partial', { a: 'accepted', b: 'review_rejected' });
    expect(partial.outcome).toMatchObject({ proof: 'check', next: expect.stringContaining('--max-repairs 1') });
    expect(partial.outcome.reason).not.toContain('the reviewer accepted');
    expect(expectOutcome(await accept(world), 'unverified').outcome.reason).toContain('a waiver is no proof');
    expect(model.asked('reviewer')).toHaveLength(1);
  });
});

test("the lead's checks and artifacts send work back once, and decide nothing", async ({ world }) => {
  const assignments = [
    part('a', { write: ['parts/a', 'a.md'], artifacts: ['a.md'] }),
    part('b', { checks: ['sh check.sh c'] }),
  ];
  const works = (id) => [{ run: complete(id) }, done()];
  const model = await world.model({
    lead: [{ reply: { assignments } }],
    a: [...works('a'), done()],
    // The repair makes it worse, so the work from before it stands.
    b: [...works('b'), { run: 'echo spoiled > parts/b' }, done({ status: 'blocked', summary: 'c is not mine.' })],
  });
  const flags = ['--check', 'sh check.sh a b', '--no-review', '--json', ...model.flags];
  const status = expectOutcome(await world.init(PARTS).ultracode('run', 'Complete a and b.', flags), 'verified');
  expect(each(status, 'attempts')).toEqual({ a: 2, b: 2 });
  expect(textOf(model.asked('b')[2])).toContain('c is not ready');
  expect(status.notices).toEqual([
    "The lead's check `sh check.sh c` does not pass on the result.",
    'The lead asked for a.md, which the result lacks.',
  ]);
});
