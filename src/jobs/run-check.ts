import { cpSync, mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import type { TestReport } from '../runners/report.ts';
import { type Reading, runReadingTests } from '../runners/run-check.ts';
import type { SandboxCommand } from '../sandbox/contract.ts';
import { withExtraFiles } from '../sandbox/extra-files.ts';
import { removeTrees } from '../support/files.ts';
import type { Trust } from '../workspace/places.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { checkArgv } from './check-script.ts';
import { metRefusedRename, modifiedSince, withRenamableDirectories } from './directory-renames.ts';
import { GIT_TRACE_FILE, type GitView, gitQuestionsIn, gitViewPrefix } from './git-view.ts';
import type { CheckOptions, CheckRun } from './job.ts';
import { withLetIn, withoutOutput } from './let-in.ts';
import type { Machine } from './machine.ts';
import { trustOf } from './place.ts';
import { confinedCommand, runOfExit } from './run-command.ts';

/** The exit code of a suite is one more claim. Its report can take a pass away, and never gives one. */
function correctedByReport(run: CheckRun, report: TestReport | undefined, { only }: CheckOptions): CheckRun {
  if (!report || run.state === 'error') return run;
  const { tests, unloaded, cutShort } = report;
  if (cutShort.length > 0) return { ...run, state: 'failed', tail: [run.tail, ...cutShort].join('\n').trim() };
  const allSkipped = tests.length > 0 && unloaded.length === 0 && tests.every(({ status }) => status === 'skipped');
  return allSkipped && !only ? { ...run, state: 'error', tail: 'Every test was skipped.' } : run;
}

/** One check on one prepared tree. */
export class CheckRunner {
  readonly #machine: Machine;
  readonly #prepared: Workspace;
  readonly #command: string;
  readonly #options: CheckOptions;
  /** Set once the check has been seen to rename a directory that an overlay does not let it. */
  #copiesUpSince: number | undefined;

  constructor(machine: Machine, prepared: Workspace, command: string, options: CheckOptions) {
    this.#machine = machine;
    this.#prepared = prepared;
    this.#command = command;
    this.#options = options;
  }

  async run(): Promise<CheckRun> {
    const { firstBuild } = this.#machine.workspaces;
    if (firstBuild && this.#trust === 'trusted') return firstBuild.attempt(this.#command, () => this.#runInViews());
    await firstBuild?.ended();
    return this.#runInViews();
  }

  /** Agents read the tool cache, so a run that gets secrets or other files must leave nothing in it. */
  get #trust(): Trust {
    const { letIn, heldOut, spoiled } = this.#options;
    return letIn || heldOut || spoiled ? 'untrusted' : trustOf(this.#machine, this.#prepared, this.#command);
  }

  /** The check sees the work as changed. One that cannot work that way gets it as a commit. */
  async #runInViews(): Promise<CheckRun> {
    const isBase = this.#prepared.snapshot.tree === this.#machine.history.base.tree;
    const startedAt = Date.now();
    const { run, gitTrace } = await this.#runIn(isBase || this.#options.committed ? 'committed' : 'changed');
    const { demandsCleanTree, listsChanges, readsCommits } = gitQuestionsIn(gitTrace);
    run.lists_changes = listsChanges;
    run.took_ms = run.ended_at - startedAt;
    if (run.state === 'passed' && readsCommits) {
      const committed = (await this.#runIn('committed')).run;
      return committed.state === 'passed' ? run : committed;
    }
    const testsFailedIt = !this.#options.keepGoing && run.reports[0]?.tests.some(({ status }) => status === 'failed');
    if (run.state !== 'failed' || testsFailedIt || !listsChanges) return run;

    // It may object to any change at all. Or it looked at the changes and found a fault, which a commit would hide.
    const committed = (await this.#runIn('committed')).run;
    if (committed.state !== 'passed') return run;
    const failsIn = async (view: GitView): Promise<boolean> => (await this.#runIn(view)).run.state === 'failed';
    const objectsToAnyChange =
      demandsCleanTree || ((await failsIn('with_unknown_files')) && (await failsIn('with_similar_files')));
    return objectsToAnyChange
      ? { ...committed, reports: run.reports.length > 0 ? run.reports : committed.reports }
      : run;
  }

  /** Each run gets a fork of its own, since cleaning up after one would miss what it did to ignored files. */
  async #runIn(view: GitView): Promise<{ run: CheckRun; gitTrace: string }> {
    const { workspaces, slots, signal, scratch } = this.#machine;
    signal.throwIfAborted();
    const { heldOut, letIn, listWrites } = this.#options;
    const fork = await workspaces.forCheck(this.#prepared, this.#command, Boolean(heldOut || letIn));
    const extraFiles = heldOut || letIn ? mkdtempSync(join(scratch, 'extra-files-')) : undefined;
    try {
      const plain = await this.#sandboxCommand(fork, view, extraFiles);
      const command = this.#copiesUpSince ? withRenamableDirectories(plain) : plain;
      const { exit, reports, marks, otherFile } = await slots.use((slot) =>
        this.#start(fork, { ...command, env: { ...command.env, FAK_SLOT: String(slot) } }),
      );
      signal.throwIfAborted();
      const run = correctedByReport({ ...runOfExit(exit, command.logPath), reports, marks }, reports[0], this.#options);
      if (run.state === 'failed' && !this.#copiesUpSince && metRefusedRename(command, reports)) {
        this.#copiesUpSince = Date.now();
        return await this.#runIn(view);
      }
      if (listWrites) run.written = await this.#writtenIn(fork);
      if (this.#trust === 'trusted' && !exit.cut) await workspaces.keepBuild(fork, 'check', this.#command);
      return { run: letIn ? withoutOutput(run) : run, gitTrace: otherFile };
    } finally {
      fork.tree.discard();
      if (extraFiles) await removeTrees([extraFiles]);
    }
  }

  async #writtenIn(fork: Workspace): Promise<string[]> {
    const written = await this.#machine.workspaces.writtenIn(fork);
    return this.#copiesUpSince ? modifiedSince(this.#copiesUpSince, fork.tree.files, written) : written;
  }

  async #sandboxCommand(fork: Workspace, view: GitView, extraFiles: string | undefined): Promise<SandboxCommand> {
    const { workspaces, history, settings, sandbox } = this.#machine;
    const { letIn, heldOut, only } = this.#options;
    const confined = await confinedCommand(this.#machine, fork, 'check', this.#command, this.#trust);
    const purpose = letIn ? '.discarded' : heldOut ? '.held-out' : only ? '.some-tests' : '';
    const command: SandboxCommand = {
      ...confined,
      argv: [
        ...gitViewPrefix(view, history.base.commit),
        ...(await checkArgv(workspaces.relocate(fork, this.#command))),
      ],
      env: {
        // At a lower level, bash takes a socket on its input for a remote login and reads ~/.bashrc.
        SHLVL: '1',
        CI: process.env.CI || 'true',
      },
      logPath: confined.logPath.replace(/\.log$/, `${purpose}.log`),
    };
    if (!extraFiles) return command;
    if (letIn) return withLetIn(this.#machine, command, letIn, extraFiles);
    cpSync(settings.holdout ?? '', extraFiles, { recursive: true, dereference: true });
    return withExtraFiles(command, extraFiles, sandbox.kind === 'bubblewrap');
  }

  async #start(fork: Workspace, command: SandboxCommand): Promise<Reading> {
    const { sandbox, scratch, history } = this.#machine;
    const { keepGoing, only, rounds, spoiled, unread } = this.#options;
    const { snapshot, tree } = fork;
    return runReadingTests(sandbox, command, {
      command: this.#command,
      options: { keepGoing, only, rounds },
      unread,
      spoiled,
      otherFile: GIT_TRACE_FILE,
      scratch,
      files: tree.files,
      writtenFiles: () => this.#writtenIn(fork),
      source: {
        filesUnder: (directory) => snapshot.filesAtOrUnder(directory),
        hasFileLike: (pattern) => snapshot.hasFileLike(pattern),
        read: (path) => history.blobs.text(snapshot, path),
      },
    });
  }
}
