import { expect } from 'vitest';
import { withoutProofOf } from '../../../src/batch/landing/finished-run.ts';
import { installNotice } from '../../../src/batch/landing/install-notice.ts';
import { findRepository } from '../../../src/workspace/git/repository.ts';
import { attempts, eventsOf, pasteNext } from '../../support/judged.ts';
import { complete, expectOutcome, NO_REPAIRS, PARTS, part, shellWorkers, taskOf, test } from '../../support/world.ts';
import { ADDS, CALC, commit, completed, equal, FIX, land, NEGATIVE, testFile } from './rig.ts';

test('a branch that has not moved takes the very commits, once, and later only what a follow-up adds', async ({
  world,
}) => {
  world.init();
  const flags = ['--check', 'touch "$XDG_CACHE_HOME/saw-$(cat parts/b)"'];
  const run = await completed(world, 'a', { flags, others: { 'follow-up-1': 'echo more >> parts/a' } });
  world.write({ 'notes/readme': 'mine\n' });
  const { landed, outcome, ...status } = expectOutcome(await land(world), 'verified');
  expect([landed, world.git('status', '--porcelain')]).toEqual([
    { onto: 'main', commit: run.result.commit },
    'M notes/readme',
  ]);
  expect(eventsOf(status, 'tip_opened')).toEqual([]);
  expect((await world.paste(outcome.next)).stdout).toContain('+ready');

  const tip = commit(world, { 'parts/b': 'mine\n' });
  expect(expectOutcome(await land(world), 'verified').landed).toEqual(landed);
  expect([world.git('rev-parse', 'main'), (await world.ultracode('apply', '--json')).json.already]).toEqual([
    tip,
    true,
  ]);

  const followed = (await world.ultracode('resume', '--message', 'Add more.', '--json')).json;
  expect([followed.landed, followed.outcome.verdict]).toEqual([null, 'unverified']);
  const refused = await land(world, '--pr');
  expect([refused.code, refused.stderr]).toEqual([1, expect.stringContaining('--pr --force')]);
  expect((await land(world, '--force')).code).toBe(0);
  expect([world.git('rev-parse', 'main^'), world.read('parts/a')]).toEqual([tip, 'ready\nmore\n']);
  // Only the commit at which the user launched fills the cache, and a tip does not.
  expect(world.sh("find ~/.cache/fak/*/tools -name 'saw-*' -printf '%f\\n'")).toBe('saw-empty');
  expect((await world.ultracode('list', '--json')).json.runs).toMatchObject([{ state: 'finished' }]);
  expect((await world.ultracode('clean', '--json')).json.cleaned).toEqual([run.run_id]);
});

test('what the branch took of an earlier result is neither made again nor taken back', async ({ world }) => {
  world.init();
  const task = taskOf([part('a', { write: ['parts/a', 'extra'] }), part('b'), part('c')]);
  const workers = shellWorkers({
    a: `${complete('a')}; touch extra`,
    b: attempts('true', complete('b')),
    c: attempts(complete('c'), 'false'),
  });
  const { result } = expectOutcome(await world.run(task, workers, NO_REPAIRS), 'partial');
  world.sh(`git merge -q ${result.commit}; git rm -q extra; git commit -q -m 'Not that file'`);
  // A flag of `land` is none of the run's, so it gives `b` no repair.
  world.sh('git checkout -q -b release main~3; git commit -q --allow-empty -m Release; git checkout -q main');
  expect((await land(world, '--onto', 'release', '--max-repairs', '3')).json.assignments[1].state).toBe('rejected');

  expectOutcome(await world.ultracode('message', 'Do it.', '--assignment', 'b', '--json'), 'verified');
  expectOutcome(await land(world), 'verified');
  expect([world.read('parts/b'), world.exists('extra')]).toEqual(['ready\n', false]);

  const tip = world.git('rev-parse', 'main');
  const failed = expectOutcome(await world.ultracode('message', 'Again.', '--assignment', 'c', '--json'), 'partial');
  expect(await land(world)).toMatchObject({ code: 1, stderr: expect.stringContaining('now leaves out c,') });
  expect([failed.assignments[2].attempts, world.git('rev-parse', 'main')]).toEqual([2, tip]);
});

test('a branch is landed on wherever it is checked out, and changes in the way are kept', async ({ world }) => {
  world.init();
  world.sh('git branch nowhere; git worktree add -q -b elsewhere ../other; git checkout -q --detach');
  const run = await completed(world, 'a', { also: 'echo new > local.cfg' });
  expect(await land(world)).toMatchObject({ code: 2, stderr: expect.stringContaining('--onto') });
  expect((await land(world, '--onto', 'missing')).code).toBe(2);

  const before = world.fingerprint();
  expectOutcome(await land(world, '--onto', 'nowhere'), 'verified');
  expect([world.git('rev-parse', 'nowhere'), world.fingerprint()]).toEqual([run.result.commit, before]);

  world.write({ '../other/parts/a': 'mine\n', '../other/local.cfg': 'ignored\n', '.git/info/exclude': 'local.cfg\n' });
  const blocked = await land(world, '--onto', 'elsewhere');
  expect([blocked.code, blocked.stderr]).toEqual([1, expect.stringContaining('local.cfg, parts/a in')]);
  expect([world.git('rev-parse', 'elsewhere'), world.sh('cat ../other/parts/a ../other/local.cfg')]).toEqual([
    run.result.base,
    'mine\nignored',
  ]);

  // A file that holds the result already, as after `apply`, is in nobody's way.
  world.sh('cd ../other; rm local.cfg; echo ready > parts/a');
  expectOutcome(await pasteNext(world, await world.status()), 'verified');
  expect([world.sh('cd ../other; git status --porcelain; cat local.cfg'), world.fingerprint()]).toEqual([
    'new',
    before,
  ]);
});

test('the proof has to stand on the tip, where tests that fail already block nothing', async ({ world }) => {
  const many = 'for (let n = 10; n < 70; n++) test(`minus ${n}`, () => assert.equal(calc.add(-n, 0), -n));\n';
  world.init({ ...CALC, 'calc.test.js': testFile(ADDS, many), 'fak.yaml': 'checks: [node *.test.js]\n' });
  // The branch moves while the run goes on.
  const moves = `git -C "${world.repo}" commit -q --allow-empty -m Meanwhile`;
  const flags = ['--solo', '--no-sandbox', '--json', ...NO_REPAIRS, '--agent-command', `${FIX}; ${moves}`];
  const run = expectOutcome(await world.ultracode('run', 'Fix add.', flags), 'verified');
  expect([run.outcome.next, run.checks[0].tests.omitted.fixed]).toEqual([`fak ultracode land ${run.run_id}`, 10]);

  const tip = commit(world, { 'calc.test.js': testFile(ADDS, many.replace('70', '69')) });
  expect(expectOutcome(await land(world), 'refuted').outcome.reason).toContain('minus 69 proved the work');
  const status = await world.status();
  expect([world.git('rev-parse', 'main'), status.outcome.verdict, status.landing.state]).toEqual([
    tip,
    'verified',
    'refuted',
  ]);

  world.git('rm', '-q', 'calc.test.js');
  world.git('commit', '-q', '-m', 'Move the tests');
  commit(world, { 'add.test.js': testFile(ADDS, many, equal('long red', 'calc.double(1)', 3)) });
  const { landing } = expectOutcome(await land(world), 'verified');
  expect(landing.checks).toMatchObject([{ excused: true, tests: { still_failing: ['add.test.js: long red'] } }]);

  // Tests that have landed are the user's to change, so a later result answers only for those that it adds.
  const [finished] = eventsOf(run, 'finished');
  const later = { proofTests: [{ tests: ['calc.test.js: minus 69', 'calc.test.js: new'] }] };
  expect(withoutProofOf(later, { finished }).proofTests).toEqual([{ tests: ['calc.test.js: new'] }]);
});

test("the user's uncommitted lines never land, even where git would merge them in", async ({ world }) => {
  world.init({ ...PARTS, '.gitattributes': 'log merge=union\n', log: 'one\n' });
  world.write({ log: 'one\nprivate\n', draft: 'private\n' });
  await completed(world, 'a', { also: 'echo more >> log; echo more >> draft', others: { land: 'true' } });
  const refused = expectOutcome(await land(world), 'refuted');
  expect(refused.outcome.reason).toContain('uncommitted changes to draft, log,');
  expect([world.git('rev-list', '--count', 'main'), refused.assignments.length]).toEqual(['1', 1]);

  const tip = commit(world, { log: 'one\nprivate\n', draft: 'private\n' });
  expectOutcome(await land(world), 'verified');
  expect([world.git('rev-parse', 'main^'), world.read('log')]).toEqual([tip, 'one\nprivate\nmore\n']);
});

test('no worker is paid to make up for a proving test that the user has not committed', async ({ world }) => {
  const tests = { 'calc.test.js': testFile(ADDS, NEGATIVE) };
  world.init(CALC).write({ ...tests, draft: 'private\n' });
  const flags = ['--solo', '--json', '--check', 'node calc.test.js', '--check', 'node ./calc.test.js'];
  const run = expectOutcome(await world.ultracode('run', 'Fix add.', flags, shellWorkers({ single: FIX })), 'verified');
  expect(run.outcome.reason).toContain('(1 test fixed,');

  const expectRefusal = async () => {
    const refused = expectOutcome(await land(world), 'refuted');
    expect(refused.outcome.reason).toContain(
      'without your uncommitted changes to calc.test.js, which never land. Commit',
    );
    expect(eventsOf(refused, 'mending_assigned')).toEqual([]);
  };
  await expectRefusal();
  world.sh('echo new > other; git add other; git commit -qm "Go on"');
  await expectRefusal();
  commit(world, tests);
  expect(expectOutcome(await land(world), 'verified').landed.onto).toBe('main');
});

test('on a branch that has not moved, only the uncommitted work can be what a check lacks', async ({ world }) => {
  world.init().write({ draft: 'private\n' });
  await completed(world, 'a', { flags: ['--check', 'test -e draft'] });
  const refused = expectOutcome(await land(world), 'refuted');
  expect(refused.outcome.reason).toContain('without your uncommitted changes to draft,');
  expect(eventsOf(refused, 'mending_assigned')).toEqual([]);
});

test('the user is told to install when dependencies land, and not for a new version number', async ({ world }) => {
  const from = world.init({ 'package.json': '{"version": "1.0.0"}' }).git('rev-parse', 'HEAD');
  const repository = await findRepository(world.repo);
  const noticeOf = (manifest) => installNotice(repository, { from, to: commit(world, { 'package.json': manifest }) });
  expect(await noticeOf('{"version": "1.1.0"}')).toEqual([]);
  expect(await noticeOf('{"dependencies": {"adder": "1"}}')).toEqual([
    'It changes the dependencies in package.json, so install them in your checkout.',
  ]);
});
