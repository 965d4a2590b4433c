// Jobs and their results as they cross the queue. Each is data from a stranger to whoever reads it, so a key that is
// not listed here is dropped, and no value can name a path of the reader's machine.

import * as z from 'zod';
import { Caller } from '../gateway/events.ts';
import { type CheckJob, type CheckOptions, CheckRun, type TurnJob, type WorkerTree } from '../jobs/job.ts';
import { Backend, Effort } from '../plan/assignment.ts';
import { TestId } from '../runners/report.ts';
import type { Change } from '../workspace/git/change.ts';

/** Does not compile when a type gains a key that its schema lacks. */
type Fields<Type, LeftOut extends keyof Type = never> = Record<Exclude<keyof Type, LeftOut>, z.ZodType>;

const isInTree = (path: string): boolean =>
  !path.includes('\0') && path.split('/').every((name) => !/^(\.{0,2}|\.git)$/i.test(name));

export const TreePath = z.string().refine(isInTree, 'a path must stay inside its tree');
export const ObjectId = z.string().regex(/^([\da-f]{40}|[\da-f]{64})$/);
const Entry = z.string().regex(/^(100644|100755|120000|160000) ([\da-f]{40}|[\da-f]{64})$/);
const Changes = z.array(z.object({ path: TreePath, before: Entry.optional(), after: Entry.optional() }));
const Tree = z.object({ commit: ObjectId, tree: ObjectId, changes: Changes });
const names = z.array(z.string());
const flag = z.boolean().optional();

const Options = z.object({
  keepGoing: flag,
  only: z.array(TestId.partial({ name: true })).optional(),
  rounds: z.int().optional(),
  spoiled: z
    .object({ files: z.record(TreePath, z.string()), only: z.array(TestId.partial({ name: true })) })
    .optional(),
  heldOut: flag,
  listWrites: flag,
  committed: flag,
  unread: flag,
} satisfies Fields<CheckOptions, 'letIn'>);

const Check = z.object({
  tree: Tree,
  command: z.string(),
  options: Options.optional(),
  again: z.enum(['always', 'if_failed']).optional(),
} satisfies Fields<CheckJob>);

const Turn = z.object({
  backend: Backend,
  model: z.string().optional(),
  effort: Effort.optional(),
  caller: Caller,
  access: z.enum(['read', 'write']),
  prompt: z.string(),
  lease: names.optional(),
  thread: z
    .object({ id: z.string(), promptAfresh: z.string(), switched: flag, afterLead: flag } satisfies Fields<
      NonNullable<TurnJob['thread']>
    >)
    .optional(),
  schemaInPrompt: flag,
  onlyAnswers: flag,
  cacheKey: z.string().optional(),
  replySchema: z.record(z.string(), z.unknown()).optional() as z.ZodOptional<z.ZodType<object>>,
  shownTree: Tree.optional(),
  workerTree: z
    .object({ start: Tree, carried: Changes, artifacts: names, placeholders: names.readonly() } satisfies Fields<
      WorkerTree,
      'name'
    >)
    .optional(),
} satisfies Fields<TurnJob, 'logPath' | 'allowance'>);

const scope = names.optional();
const Instructions = z.object({
  files: z.array(z.object({ name: z.string(), text: z.string(), inBase: z.boolean(), scope, patterns: scope })),
  skills: z.array(
    z.object({ name: z.string(), description: z.string(), path: z.string(), isCopy: z.boolean(), scope }),
  ),
});

export const Job = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('surroundings') }),
  z.object({ kind: z.literal('check'), check: Check, isLeads: z.boolean() }),
  z.object({ kind: z.literal('ask'), tree: Tree, command: z.string() }),
  z.object({ kind: z.literal('lockFiles'), tree: Tree, command: z.string().optional() }),
  z.object({ kind: z.literal('turn'), turn: Turn, instructions: Instructions }),
]);
export type Job = z.infer<typeof Job>;
export type JobOf<Kind extends Job['kind']> = Extract<Job, { kind: Kind }>;

const tail = z.string().optional();
const TurnResult = z.discriminatedUnion('ending', [
  z.object({ ending: z.literal('finished'), message: z.string() }),
  z.object({ ending: z.literal('failed'), detail: z.string(), tail, final: flag }),
  z.object({ ending: z.literal('stopped') }),
  z.object({
    ending: z.literal('unable'),
    cause: z.enum(['auth', 'provider', 'environment']),
    detail: z.string(),
    tail,
  }),
]);

export const Work = z.object({
  effect: z.discriminatedUnion('fits', [
    z.object({ fits: z.literal(true), changes: Changes, dropped: names }),
    z.object({ fits: z.literal(false), paths: names, bytes: z.number(), largest: z.string() }),
  ]),
  cwd: z.string(),
});
export type Work = z.infer<typeof Work>;

const Run = CheckRun.omit({ reused: true, moved: true });

export const RESULTS = {
  surroundings: z.string(),
  check: z.tuple([Run], Run),
  ask: z.object({ code: z.int(), stdout: z.string(), output: z.string() }),
  lockFiles: z.record(TreePath, z.string()).optional(),
  /** `pack` holds the new files of `work` as git objects, in base64. */
  turn: z.object({ result: TurnResult, work: Work.optional(), pack: z.string().optional() }),
};
export type ResultOf<Kind extends Job['kind']> = z.infer<(typeof RESULTS)[Kind]>;

/** The commits and the files, beside the base, that a worker needs for a job. */
export function objectsOf(job: Job): { commits: string[]; blobs: string[] } {
  if (job.kind === 'surroundings') return { commits: [], blobs: [] };
  if (job.kind !== 'turn') return { commits: [(job.kind === 'check' ? job.check : job).tree.commit], blobs: [] };
  const { workerTree, shownTree } = job.turn;
  const commits = [workerTree?.start, shownTree].flatMap((tree) => tree?.commit ?? []);
  return { commits, blobs: blobsOf(workerTree?.carried ?? []) };
}

export function blobsOf(changes: readonly Change[]): string[] {
  return [...new Set(changes.flatMap(({ after }) => /^1[02]\d+ (\w+)/.exec(after ?? '')?.[1] ?? []))];
}

/** Says in one line what is wrong with a stranger's data. */
export function firstIssue({ issues: [issue] }: z.ZodError): string {
  return [issue?.path.join('.'), issue?.message].filter(Boolean).join(': ');
}
