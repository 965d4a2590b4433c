import { lstatSync, realpathSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { redactor } from '../process/redact.ts';
import type { Exit } from '../process/supervise.ts';
import type { Sandbox, SandboxCommand } from '../sandbox/contract.ts';
import { withExtraFiles } from '../sandbox/extra-files.ts';
import { errorMessage, unlessMissing } from '../support/errors.ts';
import { privateDirectory } from '../support/files.ts';
import { ANY_RUNNER, RUNNERS } from './all.ts';
import { mergeReports } from './merge.ts';
import { ProbeDirectory } from './probe-directory.ts';
import { emptyReport, type SpoiledRound, type TestOptions, type TestReport } from './report.ts';
import type { EndedCheck, Runner, SourceTree } from './runner.ts';
import { TapOutput } from './tap.ts';
import { UntrustedDirectory } from './untrusted-directory.ts';

export interface ReadingRequest {
  /** The check as the user wrote it. */
  command: string;
  options: TestOptions;
  spoiled?: SpoiledRound;
  /** Leaves the runners alone. */
  unread?: boolean;
  /** The name of one more file in $FAK_REPORTS that the caller wants to read. */
  otherFile?: string;
  /** A private directory of the supervisor's. */
  scratch: string;
  source: SourceTree;
  /** Holds, on this machine, at least the files that the check writes in its tree. */
  files: string;
  writtenFiles(): Promise<string[]>;
}

export interface Reading {
  exit: Exit;
  /** One for each round, and none if no runner was seen. */
  reports: TestReport[];
  /** The marks that spoiled assertions left. */
  marks?: string[];
  otherFile: string;
}

const MARK_SUFFIX = '.marks';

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
class Rounds {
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

  #variables(options = this.#request.options): Record<string, string> {
    const { place, network } = this.#run;
    const { command } = this.#request;
    const probes = this.#directory.seen('probes');
    const reports = this.#directory.seen('reports');
    const env = { ...this.#sandbox.environment(place, network), ...this.#run.env };
    if (this.#request.unread) return { ...env, FAK_REPORTS: reports };
    if (this.#request.spoiled) env.FAK_MARKS = reports;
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

  /** The check's whole command line. */
  async whole(run = this.#run): Promise<{ exit: Exit; report?: TestReport }> {
    const tap = new TapOutput();
    const onStdout = (lines: string): void => {
      tap.add(lines);
      this.#run.onStdout?.(lines);
    };
    const exit = await this.#start({ ...run, env: this.#variables(), onStdout });
    if (this.#request.unread) return { exit };
    return { exit, report: await this.#read(() => this.#request.writtenFiles(), [...ANY_RUNNER, tap]) };
  }

  /** A file that cannot be read counts as empty. */
  otherFile(): string {
    try {
      return this.#directory.reports().read(this.#request.otherFile ?? '');
    } catch {
      return '';
    }
  }

  #startRound(only: TestOptions['only']): void {
    this.#directory.startNextRound();
    this.#directory.setOptions({ ...this.#request.options, only, root: this.#run.place.cwd });
  }

  /** The variables that choose these tests, for the runners that take their choice in that way. */
  #selection(only: TestOptions['only']): string[] {
    const first = this.#variables();
    const now = Object.entries(this.#variables({ ...this.#request.options, only }));
    return now.filter(([name, value]) => value !== first[name]).map(([name, value]) => `${name}=${value}`);
  }

  /** The check wrote the commands to start again, so only a script inside the sandbox reads them. */
  async #runnersAlone(
    only: TestOptions['only'],
    prepare = (run: SandboxCommand) => run,
  ): Promise<TestReport | undefined> {
    const directory = this.#directory;
    const changedAt = (path: string): number => unlessMissing(() => lstatSync(path).ctimeMs) ?? 0;
    const startedAt = changedAt(join(directory.path, 'reports'));
    const exit = await this.#start(
      prepare({
        ...this.#run,
        argv: [
          'bash',
          join(directory.seen('probes'), 'again.sh'),
          directory.seen('round-1'),
          `FAK_REPORTS=${directory.seen('reports')}`,
          ...this.#selection(only),
        ],
        logPath: join(directory.path, 'rounds.log'),
        input: undefined,
        onStdout: undefined,
      }),
    );
    if (exit.cut || exit.unstarted) return undefined;
    // A report file that an earlier round left in the tree must not count twice.
    const isNew = (path: string): boolean => changedAt(join(this.#request.files, path)) > startedAt;
    return this.#read(async () => (await this.#request.writtenFiles()).filter(isNew), []);
  }

  /** One more round of what failed. A file that does not load needs no third look. */
  async failuresAgain(reports: readonly TestReport[]): Promise<TestReport | undefined> {
    const { tests = [], unloaded = [] } = reports.at(-1) ?? {};
    const failed = tests.filter(({ status }) => status === 'failed').map(({ file, name }) => ({ file, name }));
    const only = [...failed, ...(reports.length === 1 ? unloaded.map(({ file }) => ({ file })) : [])];
    if (!this.#canRunAgain || only.length === 0) return undefined;
    this.#startRound(only);
    return this.#runnersAlone(only);
  }

  /** Where it can, this round leaves out the rest of the check, since a linter there would refuse the spoiled files. */
  async spoiledRound({ files, only }: SpoiledRound): Promise<{ report?: TestReport; marks: string[] }> {
    const spoiled = join(this.#directory.path, 'spoiled');
    for (const [path, text] of Object.entries(files)) {
      privateDirectory(dirname(join(spoiled, path)));
      writeFileSync(join(spoiled, path), text, { mode: 0o755 });
    }
    const withFiles = (run: SandboxCommand): SandboxCommand =>
      withExtraFiles(run, spoiled, this.#sandbox.kind === 'bubblewrap');
    this.#startRound(only);
    const report = this.#canRunAgain
      ? await this.#runnersAlone(only, withFiles)
      : (await this.whole(withFiles(this.#run))).report;
    const names = report ? this.#directory.reports().names() : [];
    return {
      report,
      marks: names.filter((name) => name.endsWith(MARK_SUFFIX)).map((name) => name.slice(0, -MARK_SUFFIX.length)),
    };
  }
}

/** Runs a check with its test runners reporting. */
export async function runReadingTests(
  sandbox: Sandbox,
  run: SandboxCommand,
  request: ReadingRequest,
): Promise<Reading> {
  const directory = new ProbeDirectory(sandbox, request.scratch, { ...request.options, root: run.place.cwd });
  try {
    const rounds = new Rounds(sandbox, run, request, directory);
    const { exit, report } = await rounds.whole();
    const reading: Reading = { exit, reports: report ? [report] : [], otherFile: rounds.otherFile() };
    if (!report || exit.cut) return reading;
    if (request.spoiled) {
      const { report: second, marks } = await rounds.spoiledRound(request.spoiled);
      return second ? { ...reading, reports: [report, second], marks } : reading;
    }
    while (reading.reports.length < (request.options.rounds ?? 1)) {
      const next = await rounds.failuresAgain(reading.reports);
      if (!next) break;
      reading.reports.push(next);
    }
    return reading;
  } finally {
    await directory.remove();
  }
}
