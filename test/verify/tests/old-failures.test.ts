import { describe, expect } from 'vitest';
import { works } from '../../runners/unread.ts';
import { pasteNext } from '../../support/judged.ts';
import { expectOutcome, NO_REPAIRS, shellWorkers, test } from '../../support/world.ts';
import {
  ADDS,
  CALC,
  COMMENT,
  change,
  expectVerdict,
  FIX,
  HALVES,
  listsOf,
  NODE_TEST,
  solo,
  suite,
  verify,
} from './calc.ts';

const checkedBy = (command) => ({ 'fak.yaml': `checks: [${JSON.stringify(command)}]\n` });

describe.concurrent('tests that already fail', () => {
  test("excuse the project's check only while the commands after the runner pass", async ({ world }) => {
    world.init({ ...CALC, ...checkedBy('node --test && ! grep -r DEBUG src'), 'test/old.test.js': 'require("gone");' });
    change(world, COMMENT);
    const excused = expectVerdict(await verify(world), 'unverified');
    expect(excused).toMatchObject({ outcome: { unproved: true }, checks: [{ result: 'failed', excused: true }] });
    expect(listsOf(excused)).toEqual({ still_failing: ['(does not load)', 'adds'] });

    change(world, 'echo DEBUG > src/log');
    const refuted = expectVerdict(await verify(world), 'refuted');
    expect(refuted.checks[0].excused).toBeUndefined();
    expect(refuted.outcome.reason).toContain('comes after its failing tests');
  });

  test.skipIf(!works('python3 -V'))(
    'hide no broken test from a runner that stops at its first failure',
    async ({ world }) => {
      world.init({
        ...checkedBy('python3 -m unittest --failfast'),
        'calc.py': 'two = 2\n',
        'test_calc.py': `import unittest, calc
class Calc(unittest.TestCase):
    def test_a_old(self):
        self.fail()
    def test_two(self):
        self.assertEqual(calc.two, 2)
`,
      });
      world.write({ 'calc.py': 'two = 3\n' });
      expect(listsOf(expectVerdict(await verify(world), 'refuted'))).toEqual({
        broken: ['Calc.test_two'],
        still_failing: ['Calc.test_a_old'],
      });
    },
  );

  test('excuse nothing if no test ran on either tree', async ({ world }) => {
    change(world.init({ ...CALC, 'src/calc.js': "require('not-installed');\n" }), COMMENT);
    const ran = await verify(world, '--allow-unproved');
    expect(ran.code).not.toBe(0);
    expect(ran.json.checks[0].excused).toBeUndefined();
  });

  test('excuse nothing where the runner cannot be made to go on', async ({ world }) => {
    const tap = 'echo "TAP version 13"; echo 1..2; echo "ok 1 - new"; echo "not ok 2 - old"; exit 1\n';
    world.init({ ...CALC, ...checkedBy('sh tap.sh && ! grep -r DEBUG src'), 'tap.sh': tap });
    change(world, 'echo DEBUG > src/log');
    const [check] = expectVerdict(await verify(world), 'refuted').checks;
    expect(check.tests).toMatchObject({ runner: 'TAP', still_failing: [expect.stringContaining('old')] });
    expect(check.excused).toBeUndefined();
  });

  test("refute a run under the user's check, until `next` allows them", async ({ world }) => {
    world.init({ ...CALC, 'fak.yaml': '', 'test/calc.test.js': suite({ ...ADDS, ...HALVES }) });
    const refuted = expectOutcome(
      await world.run(solo(), shellWorkers({ work: FIX }), NODE_TEST, NO_REPAIRS),
      'refuted',
    );
    expect(refuted.outcome).toMatchObject({
      reason: expect.stringContaining('only in tests that fail on the base too'),
      next: expect.stringContaining('--allow-failing'),
    });
    const allowed = expectOutcome(await pasteNext(world, refuted), 'verified');
    expect(allowed).toMatchObject({ outcome: { proof: 'check' }, checks: [{ result: 'failed', excused: true }] });
    expect(listsOf(allowed)).toEqual({ fixed: ['adds'], still_failing: ['halves'] });
  });

  test('--allow-failing does not excuse a check in which nothing is fixed', async ({ world }) => {
    change(world.init(CALC), COMMENT);
    expect(expectVerdict(await verify(world, NODE_TEST, '--allow-failing'), 'refuted').outcome.next).toBeNull();
  });
});
