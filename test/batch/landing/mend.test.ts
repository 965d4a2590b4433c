import { expect } from 'vitest';
import { attempts, eventsOf, pasteNext, refuses, textOf } from '../../support/judged.ts';
import { accepts, done } from '../../support/model.ts';
import { expectOutcome, NO_REPAIRS, part, shellWorkers, taskOf, test } from '../../support/world.ts';
import { ADDS, CALC, commit, equal, FIX, land, NEGATIVE, testFile, writes } from './rig.ts';

test("a mender can leave no markers, and cannot drop the branch's changes or bend any test", async ({ world }) => {
  world.init({ ...CALC, 'notes.md': 'old\n' });
  const triples = equal('triples', 'calc.triple(-2)', -6);
  const both = writes('calc.test.js', testFile(ADDS, triples, NEGATIVE));
  const mender = attempts(
    "sed -i 's,^[<=>|],// &,' calc.test.js",
    writes('calc.test.js', testFile(ADDS, NEGATIVE)),
    `${both}\necho '// more' >> double.test.js`,
    `git checkout -q HEAD double.test.js; ${writes('calc.test.js', testFile(ADDS, triples, equal('negative', 1, 1)))}`,
    `sed -i 's/a \\* 3/a * 4/' calc.js; ${writes('calc.test.js', testFile(ADDS, triples.replace('-6', '-8'), NEGATIVE))}`,
    `sed -i 's/a \\* 4/a * 3/' calc.js; echo new > notes.md; ${both}`,
  );
  const workers = shellWorkers({ single: `${FIX}; ${writes('calc.test.js', testFile(ADDS, NEGATIVE))}`, land: mender });
  const flags = ['--solo', '--check', 'node --test', '--json', ...NO_REPAIRS];
  expectOutcome(await world.ultracode('run', 'Fix add.', flags, workers), 'verified');
  const tip = commit(world, {
    'calc.js': `${CALC['calc.js']}exports.triple = (a) => a * 3;\n`,
    'calc.test.js': testFile(ADDS, triples),
    'double.test.js': testFile(equal('doubles', 'calc.double(2)', 4)),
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
    expect.stringContaining('It edits double.test.js'),
    expect.stringContaining('negative no longer fails without the work'),
    expect.stringContaining('rewrites calc.test.js: triples'),
  ]);
  expect([world.git('rev-parse', 'main'), world.git('status', '--porcelain')]).toEqual([tip, '']);

  expectOutcome(await pasteNext(world, refused), 'verified', { single: 'accepted', land: 'accepted' });
  expect(world.git('log', '--format=', '--name-only', `${tip}..`).split('\n')).toEqual([
    'notes.md',
    'calc.js',
    'calc.test.js',
  ]);
  expect(world.read('calc.test.js')).toBe(testFile(ADDS, triples, NEGATIVE));
});

test("mending is paid under the run's cap, and the reviewer is told what it drops", async ({ world }) => {
  world.init();
  const usage = { input: 40_000, cached: 0, output: 0 };
  const model = await world.model({
    land: [{ run: 'echo ready > parts/a', usage }, done(), { run: "echo 'ready, mine' > parts/a" }, done()],
    reviewer: [accepts, refuses({ land: 'It drops a line.' }), accepts],
  });
  const task = taskOf([part('a', { backend: 'command' })]);
  const run = expectOutcome(await world.run(task, model.flags, shellWorkers(), '--max-tokens', '40k'), 'verified');
  const tip = commit(world, { 'parts/a': 'mine\n' });

  const stopped = expectOutcome(await land(world), 'unverified');
  expect([stopped.stopped, stopped.outcome.next]).toEqual([
    'token_cap',
    `fak ultracode land ${run.run_id} --max-tokens 500k`,
  ]);
  expect((await world.status()).outcome.verdict).toBe('verified');
  const status = expectOutcome(await land(world, '--max-tokens', '500k', '--max-repairs', '2'), 'verified');
  expect(textOf(model.asked('land')[0])).toContain('Git could not merge parts/a');
  expect(textOf(model.asked('reviewer')[1])).toContain("parts/a drops the branch's line `mine`");
  expect(status.notices).toContain("To land on main, the work in parts/a rewrites the branch's line `mine`.");
  expect([world.git('rev-parse', 'main^'), world.read('parts/a')]).toEqual([tip, 'ready, mine\n']);
  expect([status.budget.counted_tokens > 40_000, status.guard.audit]).toEqual([true, 'intact']);
  expect(eventsOf(status, 'mending_assigned')).toHaveLength(1);
});
