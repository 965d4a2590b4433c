import { describe, expect } from 'vitest';
import { stall } from '../support/stops.ts';
import { eventually, NO_REPAIRS, shellWorkers, test } from '../support/world.ts';
import {
  ADDS,
  COMMENT,
  change,
  expectVerdict,
  GREEN_CALC,
  listsOf,
  NODE_TEST,
  solo,
  startService,
  suite,
  verify,
} from '../verify/tests/calc.ts';

const NEEDS_A_PACKAGE = {
  '.gitignore': 'node_modules\n',
  'node_modules/other/index.js': '',
  'src/calc.js': "exports.add = (a, b) => require('sum')(a, b);\n",
  'test/calc.test.js': suite(ADDS),
};
const THE_PACKAGE = { 'node_modules/sum/index.js': 'module.exports = (a, b) => a + b;\n' };

describe.concurrent('what changes around the work is not its doing', () => {
  test('a package that is installed between two verifications', async ({ world }) => {
    change(world.init(NEEDS_A_PACKAGE), COMMENT);
    expectVerdict(await verify(world, NODE_TEST), 'refuted');
    world.write(THE_PACKAGE);
    const found = expectVerdict(await verify(world, NODE_TEST), 'unverified');
    expect(found.checks).toMatchObject([{ base: 'passed', result: 'passed' }]);
  });

  test('a package that is installed while the worker works', async ({ world }) => {
    const waiting = stall();
    const workers = shellWorkers({ work: `${waiting.command}; ${COMMENT}` });
    const running = world.init(NEEDS_A_PACKAGE).run(solo(), workers, NODE_TEST, NO_REPAIRS);
    let progress = '';
    running.child.stderr.on('data', (text) => (progress += text));
    await eventually(() => progress.includes('check failed on the base'));
    world.write(THE_PACKAGE);
    await waiting.reached();
    waiting.release();
    const { json } = await running;
    expect(json.outcome.proof).toBeNull();
    expect(json.checks[0].base).toBe(json.checks[0].result);
  });

  test('a check that was killed on the base', async ({ world, onTestFinished }) => {
    const service = await startService(onTestFinished, (_, count) => count > 2);
    change(world.init(GREEN_CALC), COMMENT);
    const flags = ['--check', `${service.check} || grep -q comment src/calc.js || kill -KILL $$`, ...service.flags];
    expect(expectVerdict(await verify(world, flags), 'unverified').checks).toMatchObject([
      { base: 'error', result: 'passed' },
    ]);
    expect(expectVerdict(await verify(world, flags), 'unverified').checks).toMatchObject([{ base: 'passed' }]);
  });

  test('a service that comes up after the tests have failed twice on the base', async ({ world, onTestFinished }) => {
    const service = await startService(onTestFinished, (_, count) => count > 2);
    change(world.init({ ...GREEN_CALC, 'test/calc.test.js': suite({ asks: service.assertion("'test'") }) }), COMMENT);
    const found = expectVerdict(await verify(world, NODE_TEST, service.flags), 'unverified');
    expect(listsOf(found).fixed).toBeUndefined();
  });

  test('the same under a check with no tests', async ({ world, onTestFinished }) => {
    const service = await startService(onTestFinished, (_, count) => count > 2);
    change(world.init(GREEN_CALC), COMMENT);
    expectVerdict(await verify(world, '--check', service.check, service.flags), 'unverified');
  });

  test("a service that goes down after the base's result was stored", async ({ world, onTestFinished }) => {
    const service = await startService(onTestFinished, (_, count) => count <= 2);
    change(world.init(GREEN_CALC), COMMENT);
    const flags = ['--check', service.check, ...service.flags];
    expectVerdict(await verify(world, flags), 'unverified');
    const { json } = await verify(world, flags);
    expect(json.checks[0].base).not.toBe('passed');
    expect(json.outcome.reason).not.toContain('passed on the base');
  });
});
