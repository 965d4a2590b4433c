// What a run and a worker say to each other. A job in Redis is only a ticket. The worker that BullMQ gives it to calls
// the run, and gets the job, its code and its tokens from there. So the run alone decides which attempt counts, and
// holds the one cap.

import * as z from 'zod';
import { Caller, HaltCause } from '../gateway/events.ts';
import { Labels } from '../plan/labels.ts';
import { Settings } from '../plan/settings.ts';
import { Warning } from '../support/warning.ts';
import { ObjectId, TreePath } from './jobs.ts';
import type { Line, Methods } from './line.ts';
import { Id, WorkerCard } from './roster.ts';

export const Ticket = z.object({ run: Id, ticket: Id, launcher: Id });
export type Ticket = z.infer<typeof Ticket>;

export const runTopic = (run: string): string => `runs.${run}`;
export const lineTopic = (line: string): string => `lines.${line}`;

/** The log of the turn with this ticket, among a worker's logs. */
export const turnLog = (ticket: string): string => `turn-${ticket}.jsonl`;
export const CHECK_LOG = /^(check|setup)-[\w.-]{1,100}\.log$/;

/** A file that the run lets its workers read, by a number that it chose. */
const Download = z.object({ file: z.int(), bytes: z.int().min(0) });
export type Download = z.infer<typeof Download>;

/** All that a worker is told of a run. Its sandbox, its variables and its provider are the worker's own. */
export const RunDescription = z.object({
  /** Names the launcher's repository. */
  project: z.string().regex(/^[\da-f]{16,64}$/),
  /** The path of its checkout, which a command may name. */
  root: z.string().min(2),
  runId: Id.optional(),
  labels: Labels.optional(),
  base: ObjectId,
  /** The user's own commit, where agents have written some of the base. */
  launchBase: z.object({ commit: ObjectId, tree: ObjectId }).optional(),
  refs: z.array(z.object({ name: z.string().regex(/^refs\/(heads|tags|remotes)\/[^\0- ]+$/), id: ObjectId })),
  shallow: z.array(ObjectId),
  /** The user's ignore rules from outside the tree. */
  ignored: z.string(),
  attachments: z.array(
    z.object({
      copy: z.string().regex(/^\d+-[\w.-]+$/),
      mediaType: z.string().optional(),
      text: z.string().optional(),
    }),
  ),
  /** `network` and `allow_ports` can only narrow what the worker allows. */
  settings: Settings.pick({
    setup: true,
    agent_command: true,
    check_timeout_ms: true,
    network: true,
    allow_ports: true,
    wait_for_quota: true,
  }),
});
export type RunDescription = z.infer<typeof RunDescription>;

const count = z.number().min(0);
const Cost = z.object({
  usage: z.object({ input: count, cached: count, output: count }),
  estimated: z.boolean(),
});
const Refusal = z.object({ cause: z.enum([...HaltCause.options, 'allowance']), detail: z.string() });
const Denial = z.object({
  rule: z.string(),
  reason: z.string(),
  code: z.enum(['POLICY_BLOCK', 'DEFAULT_DENY', 'MALFORMED']),
});
const Prompt = z.object({
  thread: z.string(),
  model: z.string().max(200).optional(),
  streams: z.boolean(),
  bytes: count,
  chunks: z.array(z.tuple([z.number(), count])),
});

const none = z.void();
const request = z.int();
const asks = <Input extends z.ZodRawShape, Output extends z.ZodType>(
  input: Input,
  output: Output,
): { input: z.ZodObject<Input>; output: Output } => ({ input: z.object(input), output });

/** What a worker's gateway asks of the run's. */
export const METERING = {
  /** Comes before the others. */
  meter: asks({}, none),
  /** Gives nothing once the request is withdrawn. */
  reserve: asks(
    { request, caller: Caller, prompt: Prompt, provider: z.string() },
    z.union([z.object({ estimate: count }), Refusal]).optional(),
  ),
  withdraw: asks({ request }, none),
  update: asks({ request, cost: Cost }, none),
  charge: asks({ request, cost: Cost, complete: z.boolean() }, none),
  pause: asks({ provider: z.string(), cause: z.enum(['quota', 'provider']), ms: z.number() }, none),
  halt: asks({ cause: HaltCause, detail: z.string() }, none),
  lookedUp: asks({ caller: Caller }, none),
  judge: asks(
    { caller: Caller, call: z.object({ tool: z.string(), input: z.unknown().optional() }), denial: Denial.optional() },
    Denial.optional(),
  ),
} satisfies Methods;

export const TO_RUN = {
  /** Gives the job, or nothing if the ticket is void. */
  take: asks({ ticket: Id, worker: WorkerCard }, z.unknown().optional()),
  describe: asks({}, z.unknown()),
  /** The objects of a job, or with no ticket of the base, less those that `has` leads to. */
  pack: asks({ ticket: Id.optional(), has: z.array(ObjectId).max(1000) }, Download),
  files: asks(
    { of: z.enum(['copies', 'holdout']) },
    z.array(Download.extend({ path: TreePath, isExecutable: z.boolean() })),
  ),
  /** The next piece of a file, in base64. */
  read: asks({ file: z.int(), offset: z.int().min(0) }, z.string()),
  log: asks({ name: z.string(), base64: z.string() }, none),
  warn: asks(Warning.shape, none),
  thread: asks({ ticket: Id, thread: z.string().regex(/^[\w-]{1,100}$/) }, none),
  finish: asks({ ticket: Id, result: z.unknown().optional() }, none),
  fail: asks({ ticket: Id, detail: z.string(), tail: z.string().optional() }, none),
  ...METERING,
} satisfies Methods;

export const TO_WORKER = {
  /** Ends one job, or with no ticket all that runs for the run. What an agent had done still comes back. */
  stop: asks({ ticket: Id.optional() }, none),
  cut: asks({ request, refusal: Refusal.optional() }, none),
  tell: asks({ ticket: Id, caller: Caller, text: z.string() }, z.boolean()),
} satisfies Methods;

export type LineToWorker = Line<typeof TO_RUN, typeof TO_WORKER>;
export type LineToRun = Line<typeof TO_WORKER, typeof TO_RUN>;
