import { expect, test } from 'vitest';
import { TapOutput } from '../../src/runners/tap.ts';

/** Each stream as its tests, then whatever cut it short. `|` ends a line. */
async function read(output) {
  const tap = new TapOutput();
  for (const line of output.split('|')) tap.add(`${line}\n`);
  return (await tap.read()).map(({ tests, cutShort, stoppedEarly }) => [
    ...tests.map(({ file, name, status, message }) => [file, name, status, message?.trim()].filter(Boolean).join(': ')),
    ...cutShort,
    ...(stoppedEarly ? ['stopped early'] : []),
  ]);
}

test.each([
  ['lines that only look like it', 'ok 1|ok  \tpkg 0.1s|done|not ok 7 reasons', []],
  ['a plan alone', '1..5|compiled', []],
  [
    'tape',
    'TAP version 13|# adds|ok 1 equal|log|# halves|not ok 2 equal|  ---|    expected: 1|    actual: 2|  ...||1..2|# tests 2',
    [['adds > equal: passed', 'halves > equal: failed: expected: 1\nactual: 2']],
  ],
  [
    'bats, twice',
    '1..3|not ok 1 a|# (in test file a.bats)|ok 2 b # skip no db|not ok 3 c # TODO|1..1|ok 1 d',
    [['a: failed: (in test file a.bats)', 'b: skipped: no db', 'c: skipped'], ['d: passed']],
  ],
  [
    'prove -v',
    't/a.t .. |1..1|ok 1 - a|ok|t/b.t .. |ok 1|ok 2 - b|1..2|ok|All tests successful.',
    [['t/a.t: a: passed'], ['t/b.t: test 1: passed', 't/b.t: b: passed']],
  ],
  ['a summary', 'TAP version 13|not ok 1 a|1..1|# fail 1', [['a: failed']]],
  ['subtests', 'TAP version 14|# Subtest: a|    ok 1 - b|    1..1|ok 1 - a|1..1', [['a > b: passed', 'a: passed']]],
  ['an exit before the plan', 'TAP version 13|ok 1 a', [['a: passed', 'The TAP output ended before its plan.']]],
  ['an exit after the plan', '1..2|ok 1 a', [['a: passed', 'The TAP output has 1 of the 2 tests in its plan.']]],
  ['a bail out', '1..2|not ok 1 a|Bail out!', [['a: failed', 'stopped early']]],
])('%s', async (_, output, expected) => {
  expect(await read(output)).toEqual(expected);
});

test('a stream too long to keep is cut short', async () => {
  const tap = new TapOutput();
  tap.add('TAP version 13\n');
  for (let block = 0; block < 80; block++) tap.add(`# ${'x'.repeat(9000)}\n`.repeat(100));
  expect((await tap.read())[0].cutShort).toEqual(['The TAP output is too long to read.']);
});
