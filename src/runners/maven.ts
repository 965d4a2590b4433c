import { readJunitFiles } from './junit-xml.ts';
import { classesInQuestion, moduleReports, uncompiled, wrapperVariables } from './jvm.ts';
import type { TestReport } from './report.ts';
import type { EndedCheck, Runner, StartingCheck } from './runner.ts';
import { explainExit, fewLines, Recording, standInVariables } from './stand-in.ts';

const REPORT = /^(?:(.*?)\/)??target\/(?:surefire|failsafe)-reports\/(?:.*\/)?TEST-[^/]*\.xml$/;
const LOST_FORK = /^\[ERROR\] .*(The forked VM terminated without properly saying goodbye|There was a timeout)/m;
const COMPILING = /:(testCompile|test-compile|compile) /;
const FAILED_GOAL = /^\[ERROR\] Failed to execute goal .*/gm;

/** -Dtest overrides a project's choice of classes, so it is given only those that Surefire takes by default. */
function selection(check: StartingCheck): Record<string, string> {
  const classes = classesInQuestion(check);
  const usual = classes.length > 0 && classes.every((name) => /^Test|(Tests?|TestCase)$/.test(name));
  return usual ? { FAK_MAVEN_TESTS: classes.flatMap((name) => [name, `${name}$*`]).join() } : {};
}

async function readRun(run: Recording, check: EndedCheck): Promise<TestReport[]> {
  const report = await readJunitFiles('maven', await moduleReports(REPORT, check, run), check);
  const output = run.output();
  // Tests that run in Maven's own JVM can end Maven itself.
  const mavenExited =
    output.includes(' T E S T S') && output.includes('[INFO] ') && !/BUILD (SUCCESS|FAILURE)/.test(output);
  if (mavenExited || LOST_FORK.test(output)) {
    const crashed = /^\[ERROR\] Crashed tests:\n\[ERROR\] (\S+)$/m.exec(output)?.[1];
    report.cutShort.push(`The JVM of ${crashed ?? "Maven's tests"} ended before its report did.`);
  }
  const failedGoals = run.exitCode ? (output.match(FAILED_GOAL) ?? []) : [];
  if (failedGoals.some((goal) => COMPILING.test(goal))) {
    report.unloaded = uncompiled(output, check.root);
  }
  // It was started for something other than tests, or failed before it came to any.
  if (report.tests.length + report.unloaded.length + report.cutShort.length === 0) return [];

  const others = failedGoals.filter((goal) => !COMPILING.test(goal) && !/-(surefire|failsafe)-plugin:/.test(goal));
  report.otherFailures.push(...others.map((goal) => fewLines(goal) ?? ''));
  if (run.exitCode) {
    // With -q there is no summary to say which modules were left out.
    const manyModules = check.source.filesUnder('').filter((path) => path.endsWith('pom.xml')).length > 1;
    report.stoppedEarly = output.includes('BUILD FAILURE') ? /^\[INFO\] .* SKIPPED$/m.test(output) : manyModules;
  }
  return [explainExit(report, run, () => failedGoals.join('\n'))];
}

export const maven: Runner = {
  variables: (check) => ({
    ...standInVariables('mvn', check, selection(check)),
    ...wrapperVariables('./mvnw', check),
  }),
  async read(check) {
    const runs = Recording.of('maven', check);
    if (runs.length > 0) return (await Promise.all(runs.map((run) => readRun(run, check)))).flat();
    const files = check.source.hasFileLike(/(^|\/)pom\.xml$/) ? await moduleReports(REPORT, check) : [];
    return files.length > 0 ? [await readJunitFiles('maven', files, check)] : [];
  },
};
