import { lstatSync, realpathSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { redactor } from '../process/redact.ts';
import type { Exit } from '../process/supervise.ts';
import type { Sandbox, SandboxCommand } from '../sandbox/contract.ts';
import { errorMessage, unlessMissing } from '../support/errors.ts';
import { ANY_RUNNER, RUNNERS } from './all.ts';
import { mergeReports } from './merge.ts';
import { ProbeDirectory } from './probe-directory.ts';
import { emptyReport, type TestOptions, type TestReport } from './report.ts';
import type { EndedCheck, Runner, SourceTree } from './runner.ts';
import { TapOutput } from './tap.ts';
import { UntrustedDirectory } from './untrusted-directory.ts';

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

/** The reports of these runners. One that cannot be read is cut short. */
async function readAll(runners: Runner[], check: EndedCheck): Promise<TestReport[]> {
  const read = async (runner: Runner): Promise<TestReport[]> => {
    try {
      return (await runner.read?.(check)) ?? [];
    } catch (error) {
      return [{ ...emptyReport(), cutShort: [`A test report could not be read (${errorMessage(error)}).`] }];
    }
  };
  return (await Promise.all(runners.map(read))).flat();
}

/** One check, and the later rounds of its runners. */
class Reading {
  readonly #sandbox: Sandbox;
  readonly #run: SandboxCommand;
  readonly #request: ReadingRequest;
  readonly #directory: ProbeDirectory;
  #canRunAgain = false;

  constructor(sandbox: Sandbox, run: SandboxCommand, request: ReadingRequest, directory: ProbeDirectory) {
    this.#sandbox = sandbox;
    this.#run = run;
    this.#request = request;
    this.#directory = directory;
  }

  #variables(): Record<string, string> {
    const { place, network } = this.#run;
    const { command, options } = this.#request;
    const probes = this.#directory.seen('probes');
    const reports = this.#directory.seen('reports');
    const env = { ...this.#sandbox.environment(place, network), ...this.#run.env };
    const PATH = join(probes, 'bin') + delimiter + (env.PATH ?? '/usr/bin:/bin');
    Object.assign(env, { FAK_REPORTS: reports, FAK_PROBES: probes, PATH });
    for (const runner of RUNNERS) {
      Object.assign(env, runner.variables?.({ command, root: place.cwd, probes, reports, env, options }));
    }
    return env;
  }

  #start(run: SandboxCommand): Promise<Exit> {
    const mounts = [...run.place.mounts, ...this.#directory.mounts];
    return this.#sandbox.run({ ...run, place: { ...run.place, mounts } });
  }

  async #read(writtenFiles: EndedCheck['writtenFiles'], fallbacks: Runner[]): Promise<TestReport | undefined> {
    const { source, files } = this.#request;
    const root = this.#run.place.cwd;
    const reports = this.#directory.reports();
    let names: string[] | undefined;
    let written: Promise<string[]> | undefined;
    let tree: UntrustedDirectory | undefined;
    const check: EndedCheck = {
      root,
      source,
      reportNames: (suffix) => (names ??= reports.names()).filter((name) => name.endsWith(suffix)),
      readReport: (name) => reports.read(name),
      writtenFiles: () => (written ??= writtenFiles()),
      readWritten: (path) => (tree ??= new UntrustedDirectory(realpathSync.native(files))).read(path),
    };
    let found = await readAll(RUNNERS, check);
    // A runner may give its results both as a file and on its output, so the first fallback that has any is enough.
    for (const fallback of fallbacks) if (found.length === 0) found = await readAll([fallback], check);
    this.#canRunAgain ||= names?.some((name) => name.endsWith('.again')) ?? false;
    return found.length > 0 ? mergeReports(found, root, redactor(this.#run.secrets)) : undefined;
  }

  async firstRound(): Promise<{ exit: Exit; report?: TestReport }> {
    const tap = new TapOutput();
    const onStdout = (lines: string): void => {
      tap.add(lines);
      this.#run.onStdout?.(lines);
    };
    const exit = await this.#start({ ...this.#run, env: this.#variables(), onStdout });
    return { exit, report: await this.#read(() => this.#request.writtenFiles(), [...ANY_RUNNER, tap]) };
  }

  /** The check wrote the commands to start again, so only a script inside the sandbox reads them. */
  async nextRound(): Promise<TestReport | undefined> {
    if (!this.#canRunAgain) return undefined;
    const directory = this.#directory;
    directory.startNextRound();
    const changedAt = (path: string): number => unlessMissing(() => lstatSync(path).ctimeMs) ?? 0;
    const startedAt = changedAt(join(directory.path, 'reports'));
    const exit = await this.#start({
      ...this.#run,
      argv: ['bash', join(directory.seen('probes'), 'again.sh'), directory.seen('round-1'), directory.seen('reports')],
      logPath: join(directory.path, 'rounds.log'),
      input: undefined,
      onStdout: undefined,
    });
    if (exit.cut || exit.unstarted) return undefined;
    // A report file that an earlier round left in the tree must not count twice.
    const isNew = (path: string): boolean => changedAt(join(this.#request.files, path)) > startedAt;
    return this.#read(async () => (await this.#request.writtenFiles()).filter(isNew), []);
  }
}

/** Runs a check with its test runners reporting. There is a report for each round, and none if no runner was seen. */
export async function runReadingTests(
  sandbox: Sandbox,
  run: SandboxCommand,
  request: ReadingRequest,
): Promise<{ exit: Exit; reports: TestReport[] }> {
  const directory = new ProbeDirectory(sandbox, request.scratch, { ...request.options, root: run.place.cwd });
  try {
    const reading = new Reading(sandbox, run, request, directory);
    const { exit, report } = await reading.firstRound();
    if (!report) return { exit, reports: [] };
    const reports = [report];
    while (!exit.cut && reports.length < (request.options.rounds ?? 1)) {
      const next = await reading.nextRound();
      if (!next) break;
      reports.push(next);
    }
    return { exit, reports };
  } finally {
    await directory.remove();
  }
}
