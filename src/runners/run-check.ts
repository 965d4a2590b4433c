import { cpSync, mkdtempSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import type { Exit } from '../process/supervise.ts';
import type { Mount, Sandbox, SandboxCommand } from '../sandbox/contract.ts';
import { privateDirectory, removeTrees } from '../support/files.ts';
import { packageFile } from '../support/installation.ts';
import { ANY_RUNNER, RUNNERS } from './all.ts';
import type { TestOptions, TestReport } from './report.ts';
import type { EndedCheck, Runner, SourceTree } from './runner.ts';

export interface ReadingRequest {
  /** The check as the user wrote it. */
  command: string;
  options: TestOptions;
  /** A private directory of the supervisor's. */
  scratch: string;
  source: SourceTree;
  /** Holds, on this machine, at least the files that the check writes in its tree. */
  files: string;
  writtenFiles(): Promise<string[]>;
}

function merged(reports: readonly TestReport[]): TestReport {
  return {
    runners: [...new Set(reports.flatMap(({ runners }) => runners))],
    tests: reports.flatMap(({ tests }) => tests),
    unloaded: reports.flatMap(({ unloaded }) => unloaded),
    cutShort: reports.flatMap(({ cutShort }) => cutShort),
    otherFailures: reports.flatMap(({ otherFailures }) => otherFailures),
    stoppedEarly: reports.some(({ stoppedEarly }) => stoppedEarly),
  };
}

/** Runs a check with its test runners reporting. There is a report for each round, and none if no runner was seen. */
export async function runReadingTests(
  sandbox: Sandbox,
  run: SandboxCommand,
  request: ReadingRequest,
): Promise<{ exit: Exit; reports: TestReport[] }> {
  const { command, options, source, files } = request;
  const directory = mkdtempSync(join(privateDirectory(request.scratch), 'tests-'));
  const seenAs = sandbox.kind === 'bubblewrap' ? '/run/fak-tests' : directory;
  const [probes, reports, root] = [join(seenAs, 'probes'), join(seenAs, 'reports'), run.place.cwd];
  const written = privateDirectory(directory, 'reports');
  cpSync(packageFile('src/runners/probes'), join(directory, 'probes'), { recursive: true });
  writeFileSync(join(directory, 'probes/options.json'), JSON.stringify({ ...options, root }));
  const mounts: Mount[] = [
    { kind: 'bind', source: join(directory, 'probes'), target: probes, writable: false },
    { kind: 'bind', source: written, target: reports, writable: true },
  ];
  const env = { ...sandbox.environment(run.place, run.network), ...run.env };
  Object.assign(env, { FAK_REPORTS: reports, FAK_PROBES: probes, PATH: join(probes, 'bin') + delimiter + env.PATH });
  for (const runner of RUNNERS)
    Object.assign(env, runner.variables?.({ command, root, probes, reports, env, options }));
  try {
    const exit = await sandbox.run({ ...run, env, place: { ...run.place, mounts: [...run.place.mounts, ...mounts] } });
    const ended: EndedCheck = {
      root,
      source,
      reportNames: (suffix) =>
        readdirSync(written)
          .filter((name) => name.endsWith(suffix))
          .sort(),
      readReport: (name) => readFileSync(join(written, name), 'utf8'),
      writtenFiles: () => request.writtenFiles(),
      readWritten: (path) => readFileSync(join(files, path), 'utf8'),
    };
    const readAll = async (runners: Runner[]): Promise<TestReport[]> =>
      (await Promise.all(runners.map(async (runner) => (await runner.read?.(ended)) ?? []))).flat();
    const known = await readAll(RUNNERS);
    const found = known.length > 0 ? known : await readAll(ANY_RUNNER);
    return { exit, reports: found.length > 0 ? [merged(found)] : [] };
  } finally {
    await removeTrees([directory]);
  }
}
