import { setTimeout as sleep } from 'node:timers/promises';
import type { Entry } from '../../journal/events.ts';
import { QUEUE_WARNINGS } from '../../journal/machines.ts';
import type { Group } from '../../run/group.ts';
import { newRunId } from '../../run/launch.ts';
import { Stop, type StopCause, stopFor } from '../../support/stop.ts';
import { listed } from '../../support/text.ts';
import type { Warning } from '../../support/warning.ts';
import { isSound } from '../../verify/verdict.ts';
import type { Lander } from '../landing/lander.ts';
import { runWithRivals } from '../rivals/launch.ts';
import { checkWaveBase } from './baseline.ts';
import { landingRequest, openLander } from './delivery.ts';
import { ItemBases } from './item-base.ts';
import { afterLanding, type ItemRun, itemRunOf } from './item-run.ts';
import { branchFor, itemSettings, slotsOf, taskOf } from './item-task.ts';
import type { PlannedItem, Stopping, WaveRecord } from './record.ts';
import { takeRequests } from './reopening.ts';
import { awaitsDelivery, type Standing, standingsOf } from './standing.ts';

const MOST_FAILURES_IN_A_ROW = 3;
/** Requests are polled, since a watch does not see what another machine writes. */
const POLL_MS = 250;
/**
 * With a queue, dozens of items may be due at once. Launched together, they all get to work late, and their checks then
 * keep in step, which is slow where workers share processors. So they are launched this far apart.
 */
const LAUNCH_GAP_MS = 500;

/** These would stop every other item too. */
const STOPS_OF_ALL: StopCause[] = ['auth', 'quota', 'provider'];

/** Starts each item that is due, until none is left or the wave stops. It goes by the record, so a resume starts here too. */
export class Scheduler {
  readonly #group: Group;
  readonly #record: WaveRecord;
  readonly #runs: Map<string, ItemRun>;
  readonly #bases: ItemBases;
  readonly #lander: Lander;
  readonly #delivering = new Set<string>();
  /** The items whose landing a stop of the wave has ended. */
  readonly #cutShort = new Set<string>();
  /** The items in hand. One that is `judged` has handed in its work, and needs no agent unless that is rejected. */
  readonly #working = new Map<string, 'busy' | 'judged'>();
  /** The latest items to end, as long as none of them was sound. */
  #failures: string[] = [];
  #failing?: Stopping;
  #nextLaunch = Promise.resolve();
  #wake = (): void => {};

  constructor(group: Group, record: WaveRecord, runs: Map<string, ItemRun>) {
    this.#group = group;
    this.#record = record;
    this.#runs = runs;
    this.#bases = new ItemBases(group, record.state);
    const { delivery, onto } = record.state.plan;
    this.#lander = openLander(group, record.state, { onto, pr: delivery === 'pr' });
  }

  /** Returns once nothing is at work any more, with the reason if that is a stop. */
  async run(): Promise<Stopping | undefined> {
    const { stopper } = this.#group;
    await this.#checkBase().catch((error: unknown) => stopper.abort(error));
    const poll = setInterval(() => {
      if (this.#takeRequests()) this.#wake();
    }, POLL_MS);
    for (this.#advance(); this.#working.size + this.#delivering.size > 0; this.#advance()) {
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
      });
    }
    clearInterval(poll);
    await this.#lander.close();
    return this.#stopping();
  }

  #advance(): void {
    this.#takeRequests();
    const standings = this.#standings();
    this.#deliverWhatIsDue(standings);
    this.#startWhatIsDue(standings);
  }

  /** What goes wrong in it stops the wave. */
  #inBackground(work: Promise<void>, onEnd: () => void): void {
    void work
      .catch((error: unknown) => this.#group.stopper.abort(error))
      .finally(() => {
        onEnd();
        this.#wake();
      });
  }

  /** Reopens the items that the user has sent a message. Returns whether there were any. */
  #takeRequests(): boolean {
    const { state } = this.#record;
    const before = state.reopened.size;
    const idle = () => [...state.started.keys()].filter((id) => !this.#working.has(id) && !this.#delivering.has(id));
    try {
      takeRequests(this.#group.location, idle, (items) => this.#record.record({ type: 'items_reopened', items }));
    } catch (error) {
      this.#group.stopper.abort(error);
    }
    return state.reopened.size > before;
  }

  #standings(): Standing[] {
    return [...standingsOf(this.#record.state, this.#runs, this.#working).values()];
  }

  async #checkBase(): Promise<void> {
    const { state } = this.#record;
    if (state.baseline) return;
    const { baseline, warnings } = await checkWaveBase(this.#group, state, (entry) => this.#passOnQueueWarning(entry));
    for (const warning of warnings) this.#warn(warning);
    this.#record.record({ type: 'base_checked', baseline });
  }

  /** The next item starts beside the checks of the last. After a failure, each verdict is waited for. */
  #hasRoom(): boolean {
    const slots = slotsOf(this.#group.settings);
    const goesWell = this.#failures.length === 0;
    const busy = [...this.#working.values()].filter((phase) => phase === 'busy').length;
    return busy < slots && this.#working.size < (goesWell ? 2 * slots : slots);
  }

  #startWhatIsDue(standings: readonly Standing[]): void {
    if (this.#group.stopper.stop || this.#failing) return;
    const ready = standings.filter(({ kind }) => kind === 'ready');
    // What has been paid for in part is finished first.
    for (const { item } of [...ready.filter(({ run }) => run), ...ready.filter(({ run }) => !run)]) {
      if (!this.#hasRoom()) return;
      this.#working.set(item.id, 'busy');
      this.#inBackground(this.#work(item), () => this.#working.delete(item.id));
    }
  }

  /** This goes on after a stop at the cap or for failures, since most landings need no agent. */
  #deliverWhatIsDue(standings: readonly Standing[]): void {
    if (this.#group.stopper.signal.aborted) return;
    for (const standing of standings) {
      const { item, run } = standing;
      const isDue = run && awaitsDelivery(this.#record.state, standing);
      if (!isDue || this.#delivering.has(item.id) || this.#cutShort.has(item.id)) continue;
      this.#delivering.add(item.id);
      this.#inBackground(this.#deliver(item, run), () => this.#delivering.delete(item.id));
    }
  }

  async #deliver(item: PlannedItem, run: ItemRun): Promise<void> {
    const landing = await this.#lander.land(landingRequest(item, run, this.#runs));
    const { state, reason, stopped, tail } = landing;
    this.#runs.set(item.id, afterLanding(run, landing));
    if (this.#stopsAll(stopped ?? null, reason, tail)) this.#cutShort.add(item.id);
    else this.#record.record({ type: 'item_delivered', item: item.id, failed: state !== 'landed', reason });
  }

  /** Whether what stopped one item stops the wave too, or came from there. That item then goes on with the wave. */
  #stopsAll(cause: StopCause | null, detail: string, tail?: string): boolean {
    const { stopper } = this.#group;
    if (cause && STOPS_OF_ALL.includes(cause)) stopper.windDown(new Stop(cause, detail, tail));
    return cause !== null && stopper.stop !== undefined;
  }

  async #work(item: PlannedItem): Promise<void> {
    const group = this.#group;
    const { state } = this.#record;
    const earlier = state.started.get(item.id);
    const base = earlier ? { commit: earlier.base } : await this.#bases.of(item, this.#runs);
    if ('reason' in base) return this.#record.record({ type: 'item_blocked', item: item.id, ...base });
    if (group.settings.queue) await this.#awaitLaunchGap();
    if (group.stopper.stop || this.#failing) return;

    const id = earlier?.run_id ?? newRunId();
    const reopen = state.reopened.has(item.id);
    this.#record.record({ type: 'item_started', item: item.id, run_id: id, base: base.commit });
    const status = await runWithRivals(group, {
      id,
      reopen,
      base: base.commit,
      labels: { item: item.id },
      task: taskOf(state.plan, item),
      plan: state.plan.run_plan,
      settings: {
        ...itemSettings(group.settings, state),
        branch: branchFor(group.location.id, group.settings, item.id),
      },
      onEntry: (entry) => this.#follow(item.id, entry),
    });
    const run = itemRunOf({ home: group.location.home, id: status.run_id }, status);
    this.#runs.set(item.id, run);
    this.#noteEnding(item.id, run);
  }

  #awaitLaunchGap(): Promise<void> {
    const { signal } = this.#group.stopper;
    const due = this.#nextLaunch;
    this.#nextLaunch = due.then(() => sleep(LAUNCH_GAP_MS, undefined, { signal, ref: false })).catch(() => {});
    return due;
  }

  /** It says why the whole wave waits, so it cannot be left for the end. */
  #passOnQueueWarning(entry: Entry): void {
    if (entry.type === 'warned' && QUEUE_WARNINGS.some((code) => code === entry.code)) this.#warn(entry);
  }

  #warn({ code, message }: Warning): void {
    const known = [...this.#group.record.warnings, ...this.#record.state.warnings];
    if (known.every((warning) => warning.message !== message)) this.#record.record({ type: 'warned', code, message });
  }

  #follow(item: string, entry: Entry): void {
    this.#passOnQueueWarning(entry);
    if (entry.type === 'attempt_started') this.#working.set(item, 'busy');
    if (entry.type !== 'entered' || entry.phase !== 'checking') return;
    this.#working.set(item, 'judged');
    this.#wake();
  }

  #noteEnding(item: string, run: ItemRun): void {
    const { stopped, verdict, reason, tail } = run;
    if (this.#stopsAll(stopped, reason, tail ?? undefined)) return;
    this.#record.record({ type: 'item_ended', item, outcome: stopped ?? verdict, reason });
    // The user's own cancel says nothing about the backlog.
    if (stopped === 'cancelled') return;
    this.#failures = isSound(verdict) ? [] : [...this.#failures, item];
    if (this.#failures.length < MOST_FAILURES_IN_A_ROW) return;
    this.#working.delete(item);
    const isOverAnyway = this.#standings().every(({ kind }) => kind === 'finished' || kind === 'blocked');
    if (isOverAnyway) return;
    const detail = `Three items in a row were not sound (${listed(this.#failures, 3)}), so no more were started.`;
    this.#failing ??= { cause: 'failing', detail };
  }

  #stopping(): Stopping | undefined {
    const standings = this.#standings();
    const { stop } = this.#group.stopper;
    const hasWorkLeft = standings.some(
      (standing) => standing.kind === 'ready' || awaitsDelivery(this.#record.state, standing),
    );
    if (stop && hasWorkLeft) return stoppingOf(stop);
    // Our limits are not an item's fault. The others went on, and the remedy is the same as for a run.
    const hindered = standings.find(({ run }) => run?.stopped === 'environment');
    if (!hindered?.run) return this.#failing;
    const { reason, tail, withheld } = hindered.run;
    return { cause: 'environment', detail: `${hindered.item.id}: ${reason}`, tail: tail ?? undefined, withheld };
  }
}

export function stoppingOf(error: unknown): Stopping {
  const { cause, message, tail, withheld } = stopFor(error);
  return { cause, detail: message.replace(/^The run /, 'The wave '), tail, withheld };
}
