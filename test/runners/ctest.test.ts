import { describe, expect, test } from 'vitest';
import { findProgram } from '../../src/support/installation.ts';
import { readTests } from './rig.ts';
import { WHOLE } from './toolchain.ts';

const FILES = {
  'CMakeLists.txt': `cmake_minimum_required(VERSION 3.10)
    project(t NONE)
    enable_testing()
    add_test(NAME ok COMMAND true)
    add_test(NAME bad COMMAND sh -c "echo 'Test Passed.'; echo why; exit 1")
    add_test(NAME skips COMMAND sh -c "exit 77")
    add_test(NAME off COMMAND true)
    add_test(NAME missing COMMAND /no/such/program)
    set_tests_properties(skips PROPERTIES SKIP_RETURN_CODE 77)
    set_tests_properties(off PROPERTIES DISABLED 1)\n`,
};
const STATUSES = {
  ': ok': 'passed',
  ': bad': 'failed',
  ': skips': 'skipped',
  ': off': 'skipped',
  ': missing': 'failed',
};

describe.skipIf(!findProgram('ctest'))('ctest', () => {
  test.for([
    ['cmake -B build && ctest --test-dir build -N && ctest --test-dir build -j2', 8],
    ['cmake -B /tmp/build && cd /tmp/build && ctest', 8],
    ['cmake -B build && make -C build test', 2],
  ])('%s', async ([command, exit]) => {
    const { code, report, statuses } = await readTests(FILES, command);
    expect([code, statuses]).toEqual([exit, STATUSES]);
    expect(report).toMatchObject({ runners: ['ctest'], ...WHOLE });
    expect(report.tests[1].message).toMatch(/why$/);
  });

  test('it stops at a failure unless it is to keep going', async () => {
    const command = 'cmake -B build && ctest --test-dir build --stop-on-failure && exit 7';
    expect(await readTests(FILES, command)).toMatchObject({ code: 8, report: { stoppedEarly: true } });
    const { code, statuses } = await readTests(FILES, command, { options: { keepGoing: true } });
    expect([code, statuses]).toEqual([7, STATUSES]);
  });

  test('only the tests in question run', async () => {
    const options = { rounds: 2, only: [{ file: '', name: 'bad' }], keepGoing: true };
    const { code, statuses, reports } = await readTests(FILES, 'cmake -B build && ctest --test-dir build', { options });
    expect(reports).toEqual([reports[0], reports[0]]);
    expect([code, statuses]).toEqual([0, { ': bad': 'failed' }]);
  });
});
