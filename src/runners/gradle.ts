import { readJunitFiles } from './junit-xml.ts';
import { classesInQuestion, moduleReports, uncompiled, wrapperVariables } from './jvm.ts';
import type { TestReport } from './report.ts';
import type { EndedCheck, Runner } from './runner.ts';
import { explainExit, fewLines, Recording, standInVariables } from './stand-in.ts';

const REPORT = /^(?:(.*?)\/)??build\/test-results\/.*TEST-[^/]*\.xml$/;
const FAILED_TASK = /^Execution failed for task '(.*?)'.*(?:\n> .*)?/gm;

async function readRun(run: Recording, check: EndedCheck): Promise<TestReport[]> {
  const report = await readJunitFiles('gradle', await moduleReports(REPORT, check, run), check);
  const notes = run.lines('tasks').map((line) => line.split(' '));
  const tasks = (note: string): string[] => notes.flatMap(([word, task = '']) => (word === note ? [task] : []));
  const planned = tasks('planned');
  if (planned.length + report.tests.length === 0) return [];

  const output = run.output();
  const failedFast = run.exitCode ? tasks('fails-fast') : [];
  const exited = new Set(tasks('exited').filter((task) => !failedFast.includes(task)));
  for (const [failure, task = ''] of run.exitCode ? output.matchAll(FAILED_TASK) : []) {
    if (/:compile[^:]*$/.test(task)) report.unloaded = uncompiled(output, check.root);
    else if (!planned.includes(task)) report.otherFailures.push(fewLines(failure) ?? '');
    else if (/Gradle Test Executor|Test process encountered/.test(failure)) exited.add(task);
  }
  for (const task of exited) report.cutShort.push(`A JVM of the task ${task} ended before its report did.`);
  const leftOut = planned.some((task) => !tasks('ended').includes(task));
  report.stoppedEarly = Boolean(run.exitCode) && (leftOut || failedFast.length > 0);
  return [explainExit(report, run, () => /^\* What went wrong:\n([^*]*)/m.exec(output)?.[1] ?? '')];
}

export const gradle: Runner = {
  variables: (check) => ({
    ...standInVariables('gradle', check, { FAK_GRADLE_TESTS: classesInQuestion(check).join() }),
    ...wrapperVariables('./gradlew', check),
  }),
  async read(check) {
    const runs = Recording.of('gradle', check);
    if (runs.length > 0) return (await Promise.all(runs.map((run) => readRun(run, check)))).flat();
    const files = check.source.hasFileLike(/\.gradle(\.kts)?$/) ? await moduleReports(REPORT, check) : [];
    return files.length > 0 ? [await readJunitFiles('gradle', files, check)] : [];
  },
};
