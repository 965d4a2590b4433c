import { expect, test } from 'vitest';
import { readTests } from './rig.ts';
import { WHOLE } from './toolchain.ts';

/** A check that writes these files. */
const writing = (files) =>
  Object.entries(files)
    .map(([path, text]) => `mkdir -p "$(dirname ${path})"; cat >${path} <<'END'\n${text}\nEND`)
    .join('\n');
const suite = (cases) => `<?xml version="1.0"?>\n<testsuite name="s">${cases}</testsuite>`;

test('any runner is read through the JUnit file that it writes', async () => {
  const xml = `<testsuites>
    <testcase name="at the top" file="t/top.php"><failure>want &lt;2&gt;&#10;got 3</failure></testcase>
    <testsuite name="outer"><testsuite name="inner" file="t/inner.php">
      <testcase name="007"/>
      <testcase name="waits"><skipped message="no database"/></testcase>
      <testcase name="off" status="notrun"/>
    </testsuite><error message="the hook failed"/></testsuite>
  </testsuites>`;
  const { report } = await readTests({}, writing({ 'out/results.xml': xml, 'out/coverage.xml': '<coverage/>' }));
  expect(report).toEqual({
    ...WHOLE,
    runners: ['junit'],
    tests: [
      { file: 't/top.php', name: 'at the top', status: 'failed', message: 'want <2>\ngot 3' },
      { file: 't/inner.php', name: 'inner > 007', status: 'passed' },
      { file: 't/inner.php', name: 'inner > waits', status: 'skipped', message: 'no database' },
      { file: 't/inner.php', name: 'inner > off', status: 'skipped' },
    ],
    otherFailures: ['the hook failed'],
  });
});

test('files that came with the tree, copies of them and fixtures are no results', async () => {
  const old = suite('<testcase name="old"/>');
  const command = `cp test/sample.xml copy.xml\n${writing({ 'test/fixtures/out.xml': suite('<testcase name="made"/>') })}`;
  expect((await readTests({ 'junit.xml': old, 'test/sample.xml': `${old}\n` }, command)).reports).toEqual([]);
});

test('a file that stops in the middle is cut short', async () => {
  const { report } = await readTests({}, writing({ 'junit.xml': '<testsuite><testcase name="a"/>' }));
  expect(report).toMatchObject({ tests: [], cutShort: ['junit.xml is not a whole JUnit report.'] });
});

test('entities that a file declares are not expanded', async () => {
  const xml = '<!DOCTYPE testsuite [<!ENTITY big "xxxxxxxx">]><testsuite><testcase name="&big;&amp;"/></testsuite>';
  expect((await readTests({}, writing({ 'junit.xml': xml }))).statuses).toEqual({ ': &big;&': 'passed' });
});

test.for([
  ['maven', 'target/surefire-reports'],
  ['gradle', 'build/test-results/test'],
])("%s's reports are found in the tree when no stand-in saw it start", async ([runner, reports]) => {
  const xml = suite(`<properties><property name="env.TOKEN" value="PRIVATE"/></properties>
    <testcase name="adds[demo.Pair@1b6d3586]" classname="demo.CalcTest$Small">
      <error type="java.lang.Error"><![CDATA[java.lang.Error: a &lt; b\n\tat demo.CalcTest.adds(CalcTest.java:5)]]></error>
      <system-out>PRIVATE</system-out>
    </testcase>`);
  const files = {
    'pom.xml': '',
    'build.gradle': '',
    'a/src/test/java/demo/CalcTest.java': '',
    'b/src/test/java/demo/CalcTest.java': '',
  };
  const written = { [`b/${reports}/TEST-x.xml`]: xml, [`b/tmp/made/${reports}/TEST-x.xml`]: xml };
  const { report } = await readTests(files, writing(written));
  const name = 'demo.CalcTest$Small > adds[demo.Pair]';
  const tests = [
    { file: 'b/src/test/java/demo/CalcTest.java', name, status: 'failed', message: 'java.lang.Error: a &lt; b' },
  ];
  expect(report).toEqual({ ...WHOLE, runners: [runner], tests });
});
