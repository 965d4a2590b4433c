import { describe, expect } from 'vitest';
import { firstCaller } from '../support/first-caller.ts';
import { attempts, each, eventsOf, pasteNext, runsOf } from '../support/judged.ts';
import { complete, expectOutcome, NO_REPAIRS, PARTS, part, shellWorkers, taskOf, test } from '../support/world.ts';

const statesOf = ({ checks }, command) =>
  checks.filter((check) => check.command === command).map(({ base, result }) => [base, result])[0];
const onlyA = (more) => taskOf([part('a', more)]);

describe.concurrent('checks', () => {
  test('each distinct check runs once on the result, and again on the base only if it fails there', async ({
    world,
  }) => {
    world.init({ ...PARTS, 'fak.yaml': 'checks: [sh guard.sh]\n' });
    const task = taskOf(['a', 'b', 'c'].map((id) => part(id, { checks: [`sh check.sh ${id}`, 'sh guard.sh'] })));
    // With no repair to start, nothing is checked early, however slow the workers are.
    const status = expectOutcome(
      await world.run(task, shellWorkers(), '--check', 'sh check.sh', NO_REPAIRS),
      'verified',
    );
    const commands = [...new Set(status.checks.map(({ command }) => command))];
    const onBase = eventsOf(status, 'launched')[0].base.tree;
    const runs = (command, isBase) =>
      eventsOf(status, 'checked').filter((run) => run.command === command && (run.tree === onBase) === isBase).length;
    expect(commands.map((command) => runs(command, false))).toEqual([1, 1, 1, 1, 1]);
    expect(runs('sh guard.sh', true)).toBe(1);
    // Twice back to back, and once more beside the result if that came a while later.
    for (const command of commands.filter((each) => each !== 'sh guard.sh'))
      expect([2, 3]).toContain(runs(command, true));
    expect(status.outcome).toMatchObject({
      effect_readback: 'passed',
      independent_witness: 'passed',
      reconciliation: 'passed',
    });
    expect((await world.paste(status.outcome.next)).code).toBe(0);
    expect(world.git('rev-parse', 'HEAD')).toBe(status.result.commit);
  });

  test("an assignment's check proves that one alone, and a project's check nobody", async ({ world }) => {
    world.init({ ...PARTS, 'fak.yaml': 'checks: [sh check.sh b]\n' });
    const status = expectOutcome(
      await world.run(taskOf([part('a'), part('b', { checks: [] })]), shellWorkers()),
      'unverified',
    );
    expect(each(status, 'proof')).toEqual({ a: 'check', b: null });
    expect(status.outcome.reason).toMatch(/^Nothing proves b:/);
    expect(status.result.ref).toMatch(/^refs\/fak\//);
    expect((await world.paste(status.outcome.next)).stdout).toContain('+ready');
  });

  test('two different answers make a check flaky, and nobody is blamed', async ({ world }) => {
    const first = await firstCaller();
    const flaky = `! grep -q ready parts/a || ! ${first.command}`;
    const status = expectOutcome(
      await world.init().run(onlyA(), shellWorkers(), '--check', flaky, first.flags),
      'unverified',
      {
        a: 'accepted',
      },
    );
    expect([statesOf(status, flaky), runsOf(status, flaky), each(status, 'attempts')]).toEqual([
      ['passed', 'flaky'],
      3,
      { a: 1 },
    ]);
    expect(status.outcome.reason).toContain('is flaky');
  });

  test('a check that runs out of time on both sides blames nobody, and `next` gives it longer', async ({ world }) => {
    const slow = 'sleep 2';
    const run = await world.init().run(onlyA({ checks: [slow] }), shellWorkers(), '--check-timeout', '1500ms');
    const status = expectOutcome(run, 'unverified', { a: 'accepted' });
    expect(statesOf(status, slow)).toEqual(['error', 'error']);
    expect(status.outcome.next).toMatch(/resume \S+ --check-timeout 5s$/);
    expect(statesOf((await pasteNext(world, status)).json, slow)).toEqual(['passed', 'passed']);
  });

  test('work that keeps a green check from starting is to blame', async ({ world }) => {
    world.init({ ...PARTS, 'parts/a': 'true\n' });
    const run = await world.run(
      onlyA({ checks: [] }),
      shellWorkers({ a: 'echo no-such-tool > parts/a' }),
      '--check',
      'sh parts/a',
      NO_REPAIRS,
    );
    expect(expectOutcome(run, 'refuted', { a: 'check_failed' }).assignments[0].tail).toContain('no-such-tool');
  });

  test('a check that could not start on the base is no proof', async ({ world }) => {
    const run = await world
      .init()
      .run(onlyA({ checks: ['./parts/a'] }), shellWorkers({ a: 'echo true > parts/a; chmod +x parts/a' }));
    expect(statesOf(expectOutcome(run, 'unverified', { a: 'accepted' }), './parts/a')).toEqual(['error', 'passed']);
  });

  test("a project's check that cannot start stops the run, and one that stays red leaves it unverified", async ({
    world,
  }) => {
    world.init({ ...PARTS, 'fak.yaml': 'checks: [no-such-tool]\n' });
    expect(expectOutcome(await world.run(onlyA(), shellWorkers()), 'unverified').stopped).toBe('environment');
    world.write({ 'fak.yaml': 'checks: [sh check.sh b]\n' });
    const status = expectOutcome(await world.run(onlyA(), shellWorkers()), 'unverified', { a: 'accepted' });
    expect(status.outcome.reason).toContain('as it did on the base');
  });

  test('what a check writes reaches neither the next check nor the result', async ({ world }) => {
    const checks = [
      'echo ready > parts/b; echo BROKEN > parts/c; : > built',
      'sh guard.sh && test ! -e built',
      'git diff --quiet HEAD',
    ];
    const run = await world.init().run({ ...onlyA(), checks }, shellWorkers(), '--check-concurrency', '1');
    expect(world.git('diff', '--name-only', 'HEAD', expectOutcome(run, 'verified').result.commit)).toBe('parts/a');
  });

  test('an effect that breaks the setup is blamed, and mended', async ({ world }) => {
    const setup = ['--setup', 'grep BROKEN parts/b && exit 1; : > built'];
    const task = { ...taskOf(), checks: ['test -e built'] };
    const workers = shellWorkers({ b: attempts('echo ready BROKEN > parts/b', complete('b')) });
    const status = expectOutcome(await world.init().run(task, workers, setup, NO_REPAIRS), 'partial', {
      b: 'check_failed',
    });
    expect(status.assignments[1]).toMatchObject({ detail: expect.stringContaining('the setup'), tail: 'ready BROKEN' });
    expectOutcome(await pasteNext(world, status), 'verified');
  });

  test.for([
    ['passes without them', 'sh check.sh a', 'accepted'],
    ['fails without them', 'sh check.sh a && test -e node_modules/adder', 'check_failed'],
  ])('new dependencies get a `next` with --setup, if the check %s', async ([, check, a], { world }) => {
    world.init({
      ...PARTS,
      '.gitignore': 'node_modules\n',
      'package.json': '{}',
      'adder/package.json': '{"name": "adder"}',
    });
    const declare = `${complete('a')}; echo '{"dependencies": {"adder": "file:adder"}}' > package.json`;
    const run = await world.run(onlyA({ write: ['.'], checks: [check] }), shellWorkers({ a: declare }), NO_REPAIRS);
    const status = expectOutcome(run, 'unverified', { a });
    expect(status.outcome.next).toMatch(/--setup 'npm install' --network setup$/);
    // Tests reach no registry.
    const offline = {
      outcome: { next: status.outcome.next.replace("install' --network setup", "install --offline'") },
    };
    expect(each(expectOutcome(await pasteNext(world, offline), 'verified'), 'attempts')).toEqual({ a: 1 });
  });
});

test('a check that only waits for edits is ended, and is an error', async ({ world, expect }) => {
  world.init().write({ 'parts/a': 'ready\n' });
  const watcher = "sh check.sh a || exit; echo 'Found 0 errors. Watching for file changes.'; sleep 1000";
  const { json } = await world.fak(['verify', '--json', '--check', watcher]);
  expect(json.checks).toMatchObject([{ result: 'error', tail: expect.stringContaining('only waits for edits') }]);
});
