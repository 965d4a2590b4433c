import { describe, expect, test } from 'vitest';
import { readTests } from './rig.ts';
import { AGAIN, readUnchanged, WHOLE, works } from './unread.ts';

const CALC = { 'calc.py': 'def add(a, b):\n    """\n    >>> add(1, 0)\n    1\n    """\n    return a - b\n' };
const PYTEST = 'python3 -m pytest -q -p no:cacheprovider';
const RED_THEN_GREEN = `import unittest
class T(unittest.TestCase):
    def test_a(self):
        self.assertEqual(1, 2)
    def test_b(self):
        pass
`;
const exiting = (statement) => `import os, sys, unittest
class T(unittest.TestCase):
    def test_a(self):
        ${statement}
    def test_b(self):
        self.fail()
`;

describe.skipIf(!works('python3 -m pytest --version'))('pytest', () => {
  test('is read behind make and its PYTHONPATH, and tests see nothing of it', async () => {
    const { report, statuses } = await readUnchanged(
      {
        Makefile: `test:\n\tPYTHONPATH=src ${PYTEST} --doctest-modules --junitxml=own.xml; grep -c '<testcase' own.xml\n`,
        'src/calc.py': CALC['calc.py'],
        'fixture/inner.py': 'def helper():\n    pass\n',
        'test_calc.py': `import calc, os, pytest, subprocess, sys, tempfile, unittest
def test_add():
    print('test_calc.py::test_invented PASSED')
    assert calc.add(2, 3) == 5
class TestGroup:
    @pytest.mark.parametrize('value', [object(), tempfile.mkdtemp(), __file__, 'a b'], ids=str)
    def test_ids(self, value): pass
@pytest.mark.skip(reason='no database')
def test_skip(): pass
@pytest.mark.xfail
def test_xfail(): assert 0
@pytest.fixture
def dirty():
    yield
    raise OSError('left over')
def test_teardown(dirty): pass
class Case(unittest.TestCase):
    def test_once(self): pass
def test_starts_runners(tmp_path):
    assert 'FAK_REPORTS' not in os.environ and os.environ['PYTHONPATH'] == 'src'
    (tmp_path / 'test_inner.py').write_text('def test_inner(): pass')
    assert subprocess.run([sys.executable, '-m', 'pytest', tmp_path]).returncode == 0
    assert pytest.main([str(tmp_path)]) == 0
`,
      },
      'make test',
    );
    expect(statuses).toEqual({
      'src/calc.py: calc.add': 'passed',
      'test_calc.py: test_add': 'failed',
      'test_calc.py: TestGroup::test_ids[<object object at 0x>]': 'passed',
      'test_calc.py: TestGroup::test_ids[<tmp>]': 'passed',
      'test_calc.py: TestGroup::test_ids[./test_calc.py]': 'passed',
      'test_calc.py: TestGroup::test_ids[a b]': 'passed',
      'test_calc.py: test_skip': 'skipped',
      'test_calc.py: test_xfail': 'skipped',
      'test_calc.py: test_teardown': 'failed',
      'test_calc.py: Case::test_once': 'passed',
      'test_calc.py: test_starts_runners': 'passed',
    });
    expect(report).toMatchObject({ ...WHOLE, runners: ['pytest'], tests: { length: 11 } });
    const named = (name) => report.tests.find((each) => each.name === name);
    expect(named('test_add')).toMatchObject({ line: 2, failedAt: 4, message: expect.stringContaining('-1 == 5') });
    expect(named('test_skip').message).toBe('no database');
  });

  test.for([
    ['test_x.py', 'import os; os._exit(0)'],
    ['test_x.py', 'import sys; sys.exit(0)'],
    ['conftest.py', 'import sys; sys.exit(0)'],
    ['test_x.py', exiting('os._exit(0)')],
    ['test_x.py', 'import pytest\ndef test_a(): pass\ndef test_b(): pytest.exit("bye", 0)'],
    ['test_x.py', 'def test_a(request): del request.session.items[1:]\ndef test_b(): assert 0'],
  ])('an early exit is cut short: %s %j', async ([file, text]) => {
    const { report } = await readTests({ [file]: text }, PYTEST, { options: { keepGoing: true } });
    expect(report.cutShort).not.toEqual([]);
  });

  test('says when it stopped early, and can be made to go on', async () => {
    const files = { 'test_a.py': RED_THEN_GREEN, 'test_new.py': 'import missing\n' };
    const unloaded = [{ file: 'test_new.py', message: expect.stringContaining('missing') }];
    const stopped = { ...WHOLE, stoppedEarly: true };
    expect((await readUnchanged(files, PYTEST)).report).toMatchObject({ ...stopped, tests: [], unloaded });
    expect((await readTests(files, `${PYTEST} -x test_a.py`)).report).toMatchObject(stopped);
    expect(await readTests(files, `${PYTEST} -x`, { options: { keepGoing: true } })).toMatchObject({
      code: 0,
      report: { ...WHOLE, unloaded, tests: [{ status: 'failed' }, { status: 'passed' }] },
    });
  });

  test('a conftest.py that does not load takes its directory with it', async () => {
    const { report } = await readUnchanged({ 'tests/conftest.py': 'import missing\n' }, `${PYTEST} tests`);
    expect(report).toMatchObject({ unloaded: [{ file: 'tests' }], cutShort: [] });
  });

  test('a failure beside the tests is never excused', async () => {
    const conftest = 'def pytest_sessionfinish(session):\n    session.exitstatus = 1\n';
    const files = { 'test_a.py': RED_THEN_GREEN, 'conftest.py': conftest };
    const { code, report } = await readTests(files, PYTEST, { options: { keepGoing: true } });
    expect([code, report.otherFailures.length]).toEqual([1, 1]);
  });

  test('runs only the tests in question, and can be started again', async () => {
    const files = { 'test_a.py': RED_THEN_GREEN };
    const only = [{ file: 'test_a.py', name: 'T::test_b' }];
    const twice = await readTests(files, `${PYTEST} --collect-only && ${PYTEST} && ${AGAIN}`, { options: { only } });
    expect(twice).toMatchObject({ code: 0, report: { ...WHOLE, tests: [only[0], only[0]] } });
    const none = await readTests(files, PYTEST, { options: { only: [{ file: 'other' }] } });
    expect(none).toMatchObject({ code: 0, report: { ...WHOLE, tests: [] } });
  });
});

describe.skipIf(!works('python3 -V'))('unittest', () => {
  test('is read test by test', async () => {
    const { report, statuses } = await readUnchanged(
      {
        ...CALC,
        'tests/__init__.py': '',
        'tests/test_new.py': 'from calc import missing\n',
        'tests/test_windows.py': 'import unittest\nraise unittest.SkipTest("not here")\n',
        'tests/test_calc.py': `import calc, io, unittest
class Calc(unittest.TestCase):
    def test_cases(self):
        for b in (0, 1):
            with self.subTest(b):
                self.assertEqual(calc.add(1, b), 1 + b)
    @unittest.skip('no database')
    def test_skip(self): pass
    @unittest.expectedFailure
    def test_known(self): self.fail()
    def test_starts_a_runner(self):
        unittest.TextTestRunner(io.StringIO()).run(unittest.TestSuite([Calc('test_cases')]))
class NoSetup(unittest.TestCase):
    @classmethod
    def setUpClass(cls): raise OSError('no server')
    def test_a(self): pass
class NoTeardown(unittest.TestCase):
    @classmethod
    def tearDownClass(cls): raise OSError('left over')
    def test_a(self): pass
`,
      },
      'python3 -m unittest',
    );
    expect(statuses).toEqual({
      'tests/test_calc.py: Calc.test_cases': 'failed',
      'tests/test_calc.py: Calc.test_skip': 'skipped',
      'tests/test_calc.py: Calc.test_known': 'skipped',
      'tests/test_calc.py: Calc.test_starts_a_runner': 'passed',
      'tests/test_calc.py: NoSetup.test_a': 'failed',
      'tests/test_calc.py: NoTeardown.test_a': 'passed',
      'tests/test_windows.py: ModuleSkipped.tests.test_windows': 'skipped',
    });
    expect(report).toMatchObject({
      ...WHOLE,
      unloaded: [{ file: 'tests/test_new.py', message: expect.stringContaining('missing') }],
      otherFailures: [expect.stringContaining('left over')],
    });
    expect(report.tests[0]).toMatchObject({ line: 3, failedAt: 6, message: 'AssertionError: 0 != 2' });
  });

  test.skipIf(!works('python3 -m coverage --version'))('the probe does not count towards coverage', async () => {
    const command = `python3 -m coverage run --omit='/usr/*' -m unittest -k test_b && python3 -m coverage report`;
    expect((await readUnchanged({ 'test_a.py': RED_THEN_GREEN }, command)).report.tests).toHaveLength(1);
  });

  test('hides no other sitecustomize, and PYTHONPATH keeps its meaning', async () => {
    const files = { ...CALC, 'lib/sitecustomize.py': 'print("customized")\n', 'bin/tool.py': 'import calc\n' };
    const command = 'PYTHONPATH=$PYTHONPATH:lib /usr/bin/python3 bin/tool.py';
    expect(await readUnchanged(files, command)).toMatchObject({ output: 'customized\n', reports: [] });
    expect((await readUnchanged(files, 'PYTHONPATH=${PYTHONPATH:-.} python3 bin/tool.py')).code).toBe(0);
    const Makefile = 'export PYTHONPATH ?= lib\ntest:\n\tpython3 -m unittest test_a\n';
    const { report } = await readUnchanged({ Makefile, 'lib/test_a.py': RED_THEN_GREEN }, 'make');
    expect(report.tests).toHaveLength(2);
  });

  test.for([
    ['python3 -m unittest', exiting('os._exit(0)')],
    ['python3 -m unittest', exiting('self._outcome.result.stop()')],
    ['python3 -m unittest', 'import sys; sys.exit(0)'],
    ['python3 -m unittest test_x', 'import sys; sys.exit(0)'],
    ['python3 test_x.py', 'import sys; sys.exit(0)\nimport unittest; unittest.main()'],
  ])('an early exit is cut short: %s %j', async ([command, text]) => {
    const { report } = await readTests({ 'test_x.py': text }, command, { options: { keepGoing: true } });
    expect(report.cutShort).not.toEqual([]);
  });

  test('says when it stopped early, and can be made to go on or to run one test', async () => {
    const files = { 'test_a.py': RED_THEN_GREEN, 'test_new.py': 'import unittest\nmissing\nunittest.main()\n' };
    const [both, unloaded] = ['python3 -m unittest -f test_new test_a', [{ file: 'test_new.py' }]];
    const stopped = { ...WHOLE, stoppedEarly: true };
    expect((await readUnchanged(files, both)).report).toMatchObject({ ...stopped, unloaded });
    expect((await readUnchanged(files, 'python3 test_new.py')).report).toMatchObject({ ...stopped, unloaded });
    expect((await readUnchanged(files, 'python3 -m unittest -f test_a')).report).toMatchObject(stopped);
    expect(await readTests(files, both, { options: { keepGoing: true } })).toMatchObject({
      code: 0,
      report: { ...WHOLE, unloaded, tests: [{ status: 'failed' }, { status: 'passed' }] },
    });
    const only = [{ file: 'test_a.py', name: 'T.test_b' }];
    const twice = await readTests(files, `python3 -m unittest test_a && ${AGAIN}`, { options: { only } });
    expect(twice).toMatchObject({ code: 0, report: { ...WHOLE, tests: [only[0], only[0]] } });
  });
});
