import * as z from 'zod';
import type { TurnRequest, TurnResult } from '../agents/contract.ts';
import { type SpoiledRound, type TestOptions, TestReport } from '../runners/report.ts';
import { shortDigest } from '../support/digest.ts';
import type { Warning } from '../support/warning.ts';
import type { Withheld } from '../support/withheld.ts';
import type { Change } from '../workspace/git/change.ts';
import type { CommitIds } from '../workspace/git/commits.ts';
import type { Snapshot } from '../workspace/git/snapshot.ts';
import type { Effect } from '../workspace/readback.ts';

/** Stands for the `setup` command among the checks: a change can break it as it can break any of them. */
export const SETUP = '(setup)';

/** A commit, and how it differs from the executor's base. */
export interface TreeData extends CommitIds {
  changes: Change[];
}

export function treeData(snapshot: Snapshot): TreeData {
  return { commit: snapshot.commit, tree: snapshot.tree, changes: snapshot.changesFromBase() };
}

export interface CheckOptions extends TestOptions {
  /** Test files whose assertions were made impossible. They are put in for a second round of these tests. */
  spoiled?: SpoiledRound;
  /** With the user's held-out files laid over the tree. */
  heldOut?: boolean;
  /** For the base alone. Such a run is offline, and of its output only the `gistOf` each failure is kept. */
  letIn?: Withheld[];
  /** Lists the files that the check writes in its tree. */
  listWrites?: boolean;
  /** Git shows the work as committed, as it shows the base, and not as changed. */
  committed?: boolean;
  /** Leaves the test runners alone. */
  unread?: boolean;
}

export interface CheckJob {
  tree: TreeData;
  command: string;
  options?: CheckOptions;
  /** A second run, with `keepGoing`, that starts as the first one ends. */
  again?: 'always' | 'if_failed';
}

export const CheckRun = z.object({
  state: z.enum(['passed', 'failed', 'error']),
  log_path: z.string(),
  /** The short end of its output, unless it passed. */
  tail: z.string(),
  ended_at: z.number(),
  took_ms: z.number().optional(),
  /** It was made for another run, or another call of `fak verify`. */
  reused: z.boolean().optional(),
  /** One for each round of its tests, and none if they could not be read. */
  reports: z.array(TestReport),
  /** The spoiled assertions that ran. */
  marks: z.array(z.string()).optional(),
  written: z.array(z.string()).optional(),
  /** It asked git what had changed. */
  lists_changes: z.boolean().optional(),
  /** It ran after the checks had moved to another machine, so perhaps not in the surroundings that it was asked in. */
  moved: z.boolean().optional(),
});
export type CheckRun = z.infer<typeof CheckRun>;
export type CheckRuns = [CheckRun, ...CheckRun[]];

/** A digest of a failure's text that is the same for two runs that differ only in times, addresses and temporary names. */
export function gistOf(text = ''): string {
  return shortDigest(text.replace(/\/tmp\/\S+|\b[\da-f]*\d[\da-f.]*/gi, ''));
}

export interface WithheldQuery {
  /** A check's command and output. What they name is a candidate. */
  text: string;
  /** So is what any file of the base names. */
  searchBase: boolean;
}

/** What a package manager said. `output` is the end of all that it printed. */
export interface Answer {
  code: number;
  stdout: string;
  output: string;
}

/** The text of each lock file, by its path. */
export type LockFiles = Record<string, string>;

/** A worker's files. They outlast its turn, a stop and a crash, until they are discarded. */
export interface WorkerTree {
  name: string;
  start: TreeData;
  /** The worker's earlier changes, which it finds uncommitted unless the tree is still there. */
  carried: Change[];
  /** Paths that count as its work even where git ignores them. */
  artifacts: string[];
  /** Empty files that the agent's own sandbox leaves behind. */
  placeholders: readonly string[];
}

export interface TurnJob
  extends Omit<
    TurnRequest,
    'slot' | 'place' | 'signal' | 'images' | 'givenPaths' | 'replySchema' | 'onThread' | 'mailbox'
  > {
  /** Without one, the agent gets a copy of the base that is thrown away. */
  workerTree?: WorkerTree;
  /** That copy holds this tree's files as uncommitted work. */
  shownTree?: TreeData;
  /** JSON Schema of the final message. A `command` agent has no use for one. */
  replySchema?: object;
}

/** Tells apart the turns that run at once. */
export const agentName = ({ assignment, role }: TurnJob['caller']): string =>
  assignment ? `assignment ${assignment}` : role;

/** A message of the user's, for the turn with this caller. */
export interface TurnMessage {
  caller: TurnJob['caller'];
  text: string;
}

export interface ReadBack {
  effect: Effect;
  /** Where the worker saw its files, and so what the paths in its message start from. */
  cwd: string;
}

/**
 * Does jobs on one base. What goes in and what comes out is JSON, and it writes no journal, so the work may as well be
 * done on another machine. It throws only when the machine fails it, as on a full disk.
 */
export interface Executor {
  /** What the workspaces lack of the user's checkout. */
  readonly warnings: readonly Warning[];
  /** `dropped` ends a job whose answer is no longer wanted. It then throws. */
  check(job: CheckJob, dropped?: AbortSignal): Promise<CheckRuns>;
  /**
   * A digest of what a check's result depends on beside its job: dependencies, variables and the sandbox.
   * It throws if something else has changed a tree that checks ran on.
   */
  surroundings(): Promise<string>;
  /** What the sandbox keeps from checks, and a check may want. */
  withheld(query: WithheldQuery): Promise<Withheld[]>;
  /** Runs a command offline on what the tree's checks run on, and keeps nothing that it writes. */
  ask(job: { tree: TreeData; command: string }): Promise<Answer>;
  /** The lock files as the setup leaves them, or as `command` does in its place. Undefined if that fails. */
  lockFiles(job: { tree: TreeData; command?: string }): Promise<LockFiles | undefined>;
  /** `onThread` is told the agent's conversation at once, so that a turn that is cut off can go on. */
  turn(job: TurnJob, onThread: (thread: string) => void, dropped?: AbortSignal): Promise<TurnResult>;
  /**
   * Passes a message to a turn that has not ended. Resolves to true once a model request of that turn has held the
   * text, and to false if the turn ends first or cannot be reached. The run then gives it to the next attempt.
   */
  tell(message: TurnMessage): Promise<boolean>;
  /** What really changed in a worker's tree. */
  readBack(tree: WorkerTree): Promise<ReadBack>;
  /** The same for a turn that was cut off. Undefined if its files are gone. */
  salvage(tree: WorkerTree): Promise<Effect | undefined>;
  discard(name: string): Promise<void>;
  close(): Promise<void>;
}
