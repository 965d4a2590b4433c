import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findProgram } from '../../src/support/installation.ts';
import { readTests } from './rig.ts';
import { pathWith } from './toolchain.ts';

const REPOSITORY = join(homedir(), '.m2/repository');
/** `jvm/fetch` gets this last. */
const FETCHED = existsSync(join(REPOSITORY, 'org/apache/maven/surefire/surefire-junit4/3.2.5'));
const [MAVEN, GRADLE] = [findProgram('mvn'), findProgram('gradle')];
const POM = readFileSync(new URL('jvm/pom.xml', import.meta.url), 'utf8');

const testClass = (name, body) => `package demo;\nimport org.junit.*;\npublic class ${name} { ${body} }\n`;
const MODULES = ['calc', 'exits', 'unbuilt'];
/** A JVM takes seconds, so one build shows a failure, a skip, an exit, a compile error and a class that is left out. */
const SOURCES = {
  'calc/src/test/java/demo/CalcTest.java': testClass(
    'CalcTest',
    `@Test public void adds() {}
     @Test public void fails() { Assert.assertEquals(1, 2); }
     @Test @Ignore public void waits() {}`,
  ),
  'calc/src/test/java/demo/OtherTest.java': testClass('OtherTest', '@Test public void other() {}'),
  'exits/src/test/java/demo/ExitTest.java': testClass(
    'ExitTest',
    '@Test public void exits() throws Exception { Thread.sleep(200); System.exit(0); }',
  ),
  'unbuilt/src/test/java/demo/NewTest.java': testClass('NewTest', '@Test public void uses() { missing(); }'),
};

async function build(program, files, command) {
  const only = Object.keys(SOURCES).flatMap((file) => (file.includes('Other') ? [] : [{ file }]));
  const { code, output, report } = await readTests({ ...SOURCES, ...files }, command, {
    options: { keepGoing: true, only },
    env: { PATH: pathWith(program, realpathSync(findProgram('java'))) },
    prepare: (world) =>
      world.place.mounts.push({ kind: 'bind', source: REPOSITORY, target: REPOSITORY, writable: false }),
  });
  const file = 'calc/src/test/java/demo/CalcTest.java';
  const tests = report?.tests.filter(({ name }) => !name.includes('ExitTest'));
  expect(
    tests?.toSorted((one, other) => one.name.localeCompare(other.name)),
    output,
  ).toMatchObject([
    { file, name: 'demo.CalcTest > adds', status: 'passed' },
    {
      file,
      name: 'demo.CalcTest > fails',
      status: 'failed',
      message: expect.stringMatching(/expected:<1> but was:<2>$/),
    },
    { file, name: 'demo.CalcTest > waits', status: 'skipped' },
  ]);
  expect([code, report], output).toMatchObject([
    1,
    {
      unloaded: [{ file: 'unbuilt/src/test', message: expect.stringMatching(/NewTest.java.*cannot find symbol/) }],
      cutShort: [expect.stringMatching(/demo.ExitTest|:exits:test/)],
      otherFailures: [],
    },
  ]);
}

test.skipIf(!MAVEN || !FETCHED)('Maven is read in each module', async () => {
  const modules = MODULES.map((name) => `<module>${name}</module>`).join('');
  const parent = '<parent><groupId>demo</groupId><artifactId>parent</artifactId><version>1</version></parent>';
  const pom = (name) =>
    `<project><modelVersion>4.0.0</modelVersion>${parent}<artifactId>${name}</artifactId></project>`;
  const files = {
    'pom.xml': POM.replace('<properties>', `<packaging>pom</packaging><modules>${modules}</modules><properties>`),
    ...Object.fromEntries(MODULES.map((name) => [`${name}/pom.xml`, pom(name)])),
  };
  await build(MAVEN, files, `mvn --offline -Dmaven.repo.local='${REPOSITORY}' test`);
});

test.skipIf(!GRADLE || !FETCHED)('Gradle is read in each project, behind its wrapper', async () => {
  const jars = ['junit/junit/4.13.2/junit-4.13.2.jar', 'org/hamcrest/hamcrest-core/1.3/hamcrest-core-1.3.jar'];
  const files = {
    gradlew: `#!/bin/sh\nexec '${GRADLE}' "$@"\n`,
    'settings.gradle': MODULES.map((name) => `include '${name}'\n`).join(''),
    'build.gradle': `subprojects {
      apply plugin: 'java'
      dependencies { testImplementation files(${jars.map((jar) => `'${join(REPOSITORY, jar)}'`).join()}) }
    }`,
  };
  await build(GRADLE, files, './gradlew --offline --no-daemon --gradle-user-home /tmp/gradle test');
});
