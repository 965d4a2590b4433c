import * as z from 'zod';
import { BacklogFormat, Skipped } from '../../plan/backlog/backlog.ts';
import { Status } from '../../status/schema.ts';
import { NextStep } from '../../support/next-step.ts';
import { StopCause } from '../../support/stop.ts';
import { Warning } from '../../support/warning.ts';
import { Proof, Verdict } from '../../verify/records.ts';
import { Delivery, WaveStopCause } from './record.ts';

export const WAVE_SCHEMA = 'fak-wave/1';

/** Why an item needs the user, the most pressing first. */
export const Need = z.enum(['question', 'changed_tests', 'failure', 'not_delivered', 'blocked']);
export type Need = z.infer<typeof Need>;

export const ItemStatus = z.object({
  id: z.string(),
  title: z.string(),
  after: z.array(z.string()),
  /** An item that a stop of the wave cut short is `queued` again, and keeps its run. */
  state: z.enum(['queued', 'working', 'finished', 'blocked']),
  /** Null unless it is finished. */
  verdict: Verdict.nullable(),
  run_id: z.string().nullable(),
  ref: z.string().nullable(),
  landed: z.object({ onto: z.string(), commit: z.string() }).nullable(),
  /** The address of its pull request. */
  pull_request: z.string().nullable(),
  proof: Proof.nullable(),
  /** What stopped this item alone, such as `token_cap` for its share. */
  stopped: StopCause.nullable(),
  /** Its verdict in a sentence, or why it is blocked, or why it has not landed. */
  reason: z.string().nullable(),
  /** The short end of the failing output. */
  tail: z.string().nullable(),
  needs: Need.nullable(),
  questions: z.array(z.string()),
  /** The tests of its base that it rewrote or removed. */
  changed_tests: z.array(z.string()),
  notices: z.array(z.string()),
  changed_files: z.number(),
  /** While it works: what it is doing. */
  action: z.string().nullable(),
  counted_tokens: z.number(),
  cost: z.number().optional(),
  elapsed_ms: z.number(),
  /** What to do about it, if it needs the user. */
  next: NextStep.nullable(),
});
export type ItemStatus = z.infer<typeof ItemStatus>;

const WaveOutcome = z.object({ verdict: Verdict, reason: z.string(), next: NextStep.nullable() });
export type WaveOutcome = z.infer<typeof WaveOutcome>;

export const WaveStatus = z.object({
  schema: z.literal(WAVE_SCHEMA),
  /** Null where nothing was started: for `--dry-run`, and for a backlog with nothing left to do. */
  wave_id: z.string().nullable(),
  state: z.enum(['planned', 'running', 'stopped', 'finished']),
  outcome: WaveOutcome,
  stopped: WaveStopCause.nullable(),
  stop_tail: z.string().nullable(),
  /** `finished` counts the items that the source itself marks as done. */
  source: z.object({ name: z.string(), format: BacklogFormat, finished: z.number() }),
  delivery: Delivery,
  onto: z.string().nullable(),
  /** How many agents work at once. */
  slots: z.number(),
  /** The checks of every item. */
  checks: z.array(z.string()),
  launched_at: z.string().nullable(),
  elapsed_ms: z.number(),
  budget: Status.shape.budget,
  /** In the order of work. */
  items: z.array(ItemStatus),
  /** What is not finished, and was left out all the same. */
  skipped: z.array(Skipped),
  warnings: z.array(Warning),
});
export type WaveStatus = z.infer<typeof WaveStatus>;

const commandLine = { next: z.string().nullable() };

/** As `--json` prints it, with each next step as a command line. */
export const PrintedWave = WaveStatus.extend({
  outcome: WaveOutcome.extend(commandLine),
  items: z.array(ItemStatus.extend(commandLine)),
});
