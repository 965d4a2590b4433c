import { expect } from 'vitest';
import { attempts, eventsOf, pasteNext, refuses, says, textOf } from '../../support/judged.ts';
import { complete, expectOutcome, NO_REPAIRS, part, shellWorkers, taskOf, test } from '../../support/world.ts';
import { ADDS, CALC, commit, completed, equal, FIX, land, NEGATIVE, testFile, writes } from './rig.ts';

test("a mender can leave no markers, and cannot drop the branch's changes or bend any test", async ({ world }) => {
  world.init({ ...CALC, 'notes.md': 'old\n' });
  const triples = equal('triples', 'calc.triple(-2)', -6);
  const both = writes('calc.test.js', testFile(ADDS, triples, NEGATIVE));
  const quadruples = testFile(ADDS, triples.replace('-6', '-8'), NEGATIVE);
  const mender = attempts(
    "sed -i 's,^[<=>|],// &,' calc.test.js",
    writes('calc.test.js', testFile(ADDS, NEGATIVE)),
    `${both}\necho '# more' >> double_test.py`,
    `git checkout -q HEAD double_test.py; ${writes('calc.test.js', testFile(ADDS, triples, equal('negative', 1, 1)))}`,
    `sed -i 's/a \\* 3/a * 4/' calc.js; echo new > notes.md; ${writes('calc.test.js', quadruples)}`,
  );
  const workers = shellWorkers({ single: `${FIX}; ${writes('calc.test.js', testFile(ADDS, NEGATIVE))}`, land: mender });
  const flags = ['--solo', '--check', 'node calc.test.js', '--json', ...NO_REPAIRS];
  expectOutcome(await world.ultracode('run', 'Fix add.', flags, workers), 'verified');
  const tip = commit(world, {
    'calc.js': `${CALC['calc.js']}exports.triple = (a) => a * 3;\n`,
    'calc.test.js': testFile(ADDS, triples),
    'double_test.py': 'assert True\n',
  });

  const unmended = expectOutcome(await land(world), 'refuted');
  expect([unmended.assignments.length, unmended.outcome.next]).toEqual([
    1,
    expect.stringMatching(/land .* --max-repairs 1$/),
  ]);
  const refused = expectOutcome(await land(world, '--max-repairs', '5'), 'refuted', { land: 'checks_edited' });
  expect(refused.timeline.filter(({ assignment }) => assignment === 'land').map(({ detail }) => detail)).toEqual([
    expect.stringContaining('leaves the conflict in calc.test.js'),
    expect.stringContaining("drops the branch's line `test('triples'"),
    expect.stringContaining('It edits double_test.py'),
    expect.stringContaining('negative no longer fails without the work'),
    expect.stringContaining('rewrites calc.test.js: triples'),
  ]);
  expect([world.git('rev-parse', 'main'), world.git('status', '--porcelain')]).toEqual([tip, '']);

  // The user has the last word on their own test.
  const { notices, waivers } = expectOutcome(await pasteNext(world, refused), 'verified', { land: 'accepted' });
  expect([waivers, notices]).toEqual([
    [{ assignment: 'land', reason: 'checks_edited' }],
    expect.arrayContaining([expect.stringContaining("calc.js rewrites the branch's line")]),
  ]);
  expect(world.git('log', '--format=', '--name-only', `${tip}..`).split('\n')).toEqual([
    'notes.md',
    'calc.js',
    'calc.test.js',
  ]);
  expect(world.read('calc.test.js')).toBe(quadruples);
});

test("a mender can ask, is paid under the run's cap, and has a reviewer who knows what the user said", async ({
  world,
}) => {
  world.init();
  const usage = { input: 39_900, cached: 0, output: 0 };
  const model = await world.model({
    reviewer: [{ ...refuses({ a: 'Too terse.' }), usage }, refuses({ land: 'It drops a line.' })],
  });
  const asks = says({ status: 'blocked', summary: 'Whose line?' });
  // Git's words must not pass for the output of a check.
  const isToldOfConflict = "grep -B1 '^CONFLICT' | grep -q 'what git said'";
  const workers = shellWorkers({
    land: attempts(`${isToldOfConflict} && ${asks}`, `grep -q "The work's" && ${complete('a')}`),
  });
  const flags = ['--reviewer', 'codex', '--upstream', model.url, '--max-tokens', '40k', ...NO_REPAIRS];
  const rejected = expectOutcome(await world.run(taskOf([part('a')]), workers, flags), 'refuted');
  const { run_id } = expectOutcome(await pasteNext(world, rejected), 'verified');
  const tip = commit(world, { 'parts/a': 'mine\n' });
  world.git('checkout', '-q', '-b', 'other');

  const asking = expectOutcome(await land(world, '--onto', 'other', '--max-repairs', '1'), 'unverified', {
    land: 'blocked',
  });
  expect(asking.outcome.next).toContain(`resume ${run_id} --assignment land --message`);
  const stopped = expectOutcome(await world.ultracode('message', "The work's.", '--json'), 'unverified');
  expect([stopped.stopped, stopped.outcome.next]).toEqual([
    'token_cap',
    `fak ultracode land ${run_id} --onto other --max-tokens 500k`,
  ]);
  const refused = expectOutcome(await pasteNext(world, stopped), 'refuted', { land: 'review_rejected' });
  expect(textOf(model.asked('reviewer')[1])).toMatch(
    /overruled.*Too terse.*The work's\..*Whose line.*parts\/a drops the branch's line `mine`/s,
  );

  const status = expectOutcome(await pasteNext(world, refused), 'verified');
  expect([world.git('rev-parse', 'main', 'other^'), world.read('parts/a')]).toEqual([`${tip}\n${tip}`, 'ready\n']);
  expect([status.budget.counted_tokens > 39_900, status.guard.audit]).toEqual([true, 'intact']);
  expect(eventsOf(status, 'mending_assigned')).toHaveLength(1);
});

test('a waiver is no proof of what a mender did', async ({ world }) => {
  world.init();
  await completed(world, 'a', { others: { land: "echo 'mine, and no more' > parts/a; echo true > check.sh" } });
  const tip = commit(world, { 'parts/a': 'mine\n' });
  expect(expectOutcome(await land(world), 'refuted', { land: 'checks_edited' }).outcome.next).not.toContain('accept');
  const { outcome } = expectOutcome(await world.ultracode('accept', '--json'), 'unverified');
  expect([outcome.reason, world.git('rev-parse', 'main')]).toEqual([expect.stringContaining('Nothing proves'), tip]);
});
