// A wave's own record: its plan, and which run works on which item. Verdicts, tokens and landings are in the runs'
// journals alone, so that what the user does to one item's run later shows in the wave too.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { ChainedFile, ChainWriter, type Integrity } from '../../journal/chained-file.ts';
import { groupDirectory } from '../../journal/group.ts';
import type { RunLocation } from '../../journal/layout.ts';
import { BacklogFormat, Item, Skipped } from '../../plan/backlog/backlog.ts';
import { Plan } from '../../plan/plan.ts';
import { FakError } from '../../support/errors.ts';
import { jsonObject } from '../../support/json.ts';
import { StopCause } from '../../support/stop.ts';
import { refuseNewer } from '../../support/versions.ts';
import { Warning } from '../../support/warning.ts';
import { Withheld } from '../../support/withheld.ts';

const RECORD_SCHEMA = 'fak-wave-record/1';

export const WaveStopCause = z.enum([...StopCause.options, 'failing']);
export type WaveStopCause = z.infer<typeof WaveStopCause>;

/** What becomes of a verified item beside its branch. */
export const Delivery = z.enum(['none', 'land', 'pr']);
export type Delivery = z.infer<typeof Delivery>;

/** What a wave is to do. It is fixed at the launch, so the source may change or go meanwhile. */
export const WavePlan = z.object({
  source: z.object({
    /** As the user typed it. */
    name: z.string(),
    format: BacklogFormat,
    /** From the repository's root if it lies within, else absolute. Unset for stdin. */
    path: z.string().optional(),
    digest: z.string(),
  }),
  /** `from` is a commit with earlier work that the item depends on, and that the wave's base lacks. */
  items: z.array(Item.extend({ context: z.number(), from: z.string().optional() })),
  /** Many items share one context, which they name by its place here. */
  contexts: z.array(z.string()),
  finished: z.number(),
  skipped: z.array(Skipped),
  warnings: z.array(Warning),
  delivery: Delivery,
  /** The branch to land on, or to open pull requests against. */
  onto: z.string().optional(),
  run_plan: Plan,
});
export type WavePlan = z.infer<typeof WavePlan>;
export type PlannedItem = WavePlan['items'][number];

/** How the checks fared on a tree, with no agent's work in question. */
export const Baseline = z.object({
  /** The tests that were found, where the user gave no check. */
  found: z.array(z.string()),
  /** By check, the tests that fail. An empty name stands for a failure outside any test. */
  failing: z.record(z.string(), z.array(z.string())),
});
export type Baseline = z.infer<typeof Baseline>;

const Stopping = z.object({
  cause: WaveStopCause,
  detail: z.string(),
  tail: z.string().optional(),
  withheld: z.array(Withheld).optional(),
});
export type Stopping = z.infer<typeof Stopping>;

const event = <Type extends string, Shape extends z.ZodRawShape>(
  type: Type,
  shape: Shape,
): z.ZodObject<{ type: z.ZodLiteral<Type> } & Shape> => z.object({ type: z.literal(type), ...shape });

const WaveEvent = z.discriminatedUnion('type', [
  event('launched', { schema: z.literal(RECORD_SCHEMA), wave_id: z.string(), plan: WavePlan }),
  event('resumed', {}),
  event('warned', Warning.shape),
  event('base_checked', { baseline: Baseline }),
  /** Comes before the run's launch, and again before each of its resumes. */
  event('item_started', { item: z.string(), run_id: z.string(), base: z.string().optional() }),
  /** Its run has a verdict, or stopped for a reason of its own. The keys after `item` are only for the progress. */
  event('item_ended', { item: z.string(), outcome: z.string(), reason: z.string() }),
  /** The work that it depends on does not go together. */
  event('item_blocked', { item: z.string(), reason: z.string(), tail: z.string().optional() }),
  /** These have ended or are blocked, and get another go. */
  event('items_reopened', { items: z.array(z.string()) }),
  /** A try to land it, or to open its pull request, has ended. */
  event('item_delivered', { item: z.string(), failed: z.boolean(), reason: z.string() }),
  event('ended', { stop: Stopping.optional() }),
]);
export type WaveEvent = z.infer<typeof WaveEvent>;
const WaveEntry = WaveEvent.and(z.object({ at: z.number() }));
export type WaveEntry<Type extends WaveEvent['type'] = WaveEvent['type']> = Extract<WaveEvent, { type: Type }> & {
  at: number;
};

/** The fold of a wave's record. */
export class WaveState {
  readonly plan: WavePlan;
  readonly launchedAt: number;
  baseline?: Baseline;
  ending?: WaveEntry<'ended'>;
  readonly warnings: Warning[];
  readonly started = new Map<string, WaveEntry<'item_started'>>();
  readonly ended = new Set<string>();
  readonly reopened = new Set<string>();
  readonly blocked = new Map<string, WaveEntry<'item_blocked'>>();
  /** Why the latest try to land an item, or to open its pull request, came to nothing. */
  readonly undelivered = new Map<string, string>();
  #lastAt: number;
  #sessionStart: number;
  #earlierMs = 0;

  constructor({ plan, at }: WaveEntry<'launched'>) {
    this.plan = plan;
    this.warnings = [...plan.warnings];
    this.launchedAt = this.#lastAt = this.#sessionStart = at;
  }

  elapsedMs(now: number = this.#lastAt): number {
    return this.#earlierMs + now - this.#sessionStart;
  }

  apply(entry: WaveEntry): void {
    switch (entry.type) {
      case 'resumed':
        this.#earlierMs = this.elapsedMs();
        this.#sessionStart = entry.at;
        this.ending = undefined;
        this.undelivered.clear();
        break;
      case 'warned':
        this.warnings.push({ code: entry.code, message: entry.message });
        break;
      case 'base_checked':
        this.baseline = entry.baseline;
        break;
      case 'item_started':
        this.started.set(entry.item, entry);
        this.reopened.delete(entry.item);
        break;
      case 'item_ended':
        this.ended.add(entry.item);
        break;
      case 'item_blocked':
        this.blocked.set(entry.item, entry);
        break;
      case 'items_reopened':
        for (const item of entry.items) {
          for (const facts of [this.ended, this.blocked, this.undelivered]) facts.delete(item);
          this.reopened.add(item);
        }
        break;
      case 'item_delivered':
        if (entry.failed) this.undelivered.set(entry.item, entry.reason);
        break;
      case 'ended':
        this.ending = entry;
        break;
      case 'launched':
    }
    this.#lastAt = entry.at;
  }
}

export const recordPath = (wave: RunLocation): string => join(groupDirectory(wave), 'wave.ndjson');

export interface StoredWave {
  state: WaveState;
  entries: WaveEntry[];
  integrity: Integrity;
  lines: Buffer;
}

/** Undefined if its launch was killed before it wrote the plan. */
export function readWaveIfThere(wave: RunLocation): StoredWave | undefined {
  if (!existsSync(recordPath(wave))) return undefined;
  const file = new ChainedFile(recordPath(wave), `"wave_id":"${wave.id}"`);
  refuseNewer(file.head, RECORD_SCHEMA, `The record of ${wave.id}`);
  const entries = file.linesFrom(0).flatMap((line) => WaveEntry.safeParse(jsonObject(line)).data ?? []);
  if (entries[0]?.type !== 'launched') return undefined;
  const state = new WaveState(entries[0]);
  for (const entry of entries) state.apply(entry);
  return { state, entries, integrity: file.integrity, lines: file.lines };
}

export function readWave(wave: RunLocation): StoredWave {
  const stored = readWaveIfThere(wave);
  if (stored) return stored;
  throw new FakError(`The plan of ${wave.id} was never written, or is damaged. Start a new wave.`);
}

/** The run that stands for an item, once the item has started. */
export function itemRun({ home }: RunLocation, { started }: WaveState, item: string): RunLocation | undefined {
  const id = started.get(item)?.run_id;
  return id === undefined ? undefined : { home, id };
}

/** The open record of a wave's supervisor: each event is on disk before anything is done about it. */
export class WaveRecord {
  readonly state: WaveState;
  onEntry?: (entry: WaveEntry) => void;
  readonly #writer: ChainWriter;

  private constructor(writer: ChainWriter, state: WaveState) {
    this.#writer = writer;
    this.state = state;
  }

  static create(wave: RunLocation, plan: WavePlan): WaveRecord {
    const writer = new ChainWriter(recordPath(wave));
    const launched = writer.write({ type: 'launched', schema: RECORD_SCHEMA, wave_id: wave.id, plan } as const);
    return new WaveRecord(writer, new WaveState(launched));
  }

  static open(wave: RunLocation): WaveRecord {
    const { state, integrity, lines } = readWave(wave);
    if (integrity === 'altered') {
      throw new FakError(`The record of ${wave.id} was altered, so nothing in it can be relied on. Start a new wave.`);
    }
    return new WaveRecord(new ChainWriter(recordPath(wave), lines), state);
  }

  record(event: WaveEvent): void {
    const entry = this.#writer.write(event);
    this.state.apply(entry);
    this.onEntry?.(entry);
  }

  close(): void {
    this.#writer.close();
  }
}
