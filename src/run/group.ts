import { existsSync } from 'node:fs';
import pLimit, { type LimitFunction } from 'p-limit';
import { TokenCap } from '../gateway/cap.ts';
import { checkLimit, type SharedLimits } from '../jobs/limits.ts';
import { type GroupRecord, groupDirectory, groupIsRunning, readGroup, writeGroup } from '../journal/group.ts';
import type { RunLocation } from '../journal/layout.ts';
import { memberStates } from '../journal/members.ts';
import { openPresence } from '../lease/presence.ts';
import { Leases } from '../lease/table.ts';
import type { Labels } from '../plan/labels.ts';
import type { Settings } from '../plan/settings.ts';
import { identify } from '../process/identity.ts';
import type { Presence } from '../process/presence.ts';
import { Slots } from '../process/slots.ts';
import { originOf } from '../status/find.ts';
import { cancellation, Stop } from '../support/stop.ts';
import { type CheckoutStatus, readCheckoutStatus } from '../workspace/git/checkout-status.ts';
import type { Repository } from '../workspace/git/git.ts';
import { findRepository } from '../workspace/git/repository.ts';
import { Snapshot } from '../workspace/git/snapshot.ts';
import { StillRunning } from './still-running.ts';
import { StopController } from './stop-controller.ts';

/** The right to supervise a group, and what its launch has read already. */
export interface GroupSession {
  location: RunLocation;
  repository: Repository;
  record: GroupRecord;
  presence: Presence;
  leases: Leases;
  checkoutStatus: CheckoutStatus;
  /** The files of `record.base`. */
  launchBase: Snapshot;
}

export async function repositoryOfGroup(location: RunLocation): Promise<Repository> {
  return (await originOf(location.home, readGroup(location).worktree)) ?? findRepository();
}

/** Runs that one process supervises under one cap, one clock and one limit on checks. */
export class Group {
  readonly location: RunLocation;
  readonly repository: Repository;
  readonly record: GroupRecord;
  readonly presence: Presence;
  readonly checkoutStatus: CheckoutStatus;
  readonly launchBase: Snapshot;
  /** Has a `stop` once the cap, the clock or the user has stopped the group. Aborting it stops every member. */
  readonly stopper: StopController;
  readonly limits: SharedLimits;
  readonly #turns: LimitFunction;
  readonly #leases: Leases;
  readonly #cap: TokenCap;
  readonly #spentBefore = new Map<string | undefined, number>();
  readonly #shares = new Map<string, TokenCap>();
  readonly #closed = new AbortController();

  constructor(session: GroupSession) {
    this.location = session.location;
    this.repository = session.repository;
    this.record = session.record;
    this.presence = session.presence;
    this.checkoutStatus = session.checkoutStatus;
    this.launchBase = session.launchBase;
    this.#leases = session.leases;
    let spent = 0;
    for (const { launch, spend } of memberStates(this.location)) {
      // No member has a supervisor yet, so what was in flight was abandoned.
      spend.chargeAbandoned();
      spent += spend.counted();
      const item = launch.group?.item;
      this.#spentBefore.set(item, (this.#spentBefore.get(item) ?? 0) + spend.counted());
    }
    const { settings } = this.record;
    this.stopper = new StopController(settings.max_wall_ms);
    // Members that need no more tokens may still reach their verdict.
    const onReached = (detail: string): void => this.stopper.windDown(new Stop('token_cap', detail));
    this.#cap = new TokenCap({ limit: settings.max_tokens, spent, onReached });
    const workers = Math.max(1, settings.max_workers - 1);
    // Each of a wave's agents runs the same tests, so the machine has to bear that many at once anyway.
    this.limits = { checks: checkLimit(settings, this.record.kind === 'wave' ? workers : 0), slots: new Slots() };
    // The rivals for one task all work at once.
    this.#turns = pLimit(this.record.kind === 'wave' ? workers : Infinity);
  }

  /** Takes over a group that has no supervisor. */
  static async resume(location: RunLocation, correct?: (settings: Settings) => Settings): Promise<Group> {
    const repository = await repositoryOfGroup(location);
    if (groupIsRunning(location)) throw new StillRunning(location);
    const presence = await openPresence(repository, location.home.directory);
    const supervisor = identify(process.pid);
    const leases = Leases.ofGroup(repository.commonDir, location.id, supervisor);
    try {
      presence.announce(location.id, supervisor);
      if (await leases.claim([])) throw new StillRunning(location);
      const stored = readGroup(location);
      const record = { ...stored, supervisor, settings: correct?.(stored.settings) ?? stored.settings };
      const group = await Group.open({ location, repository, record, presence, leases });
      writeGroup(location, record);
      return group;
    } catch (error) {
      leases.release();
      presence.close();
      throw error;
    }
  }

  /** For a process that did not launch the group, and so has read nothing yet. */
  static async open(session: Omit<GroupSession, 'checkoutStatus' | 'launchBase'>): Promise<Group> {
    const { repository, record } = session;
    const [checkoutStatus, launchBase] = await Promise.all([
      readCheckoutStatus(repository),
      Snapshot.read(repository, record.base),
    ]);
    return new Group({ ...session, checkoutStatus, launchBase });
  }

  get directory(): string {
    return groupDirectory(this.location);
  }

  get settings(): Settings {
    return this.record.settings;
  }

  /** The counted tokens of all members, in all sessions. */
  get spent(): number {
    return this.#cap.spent;
  }

  /** The cap that a member spends from. All the runs of one item have one share of `limit` tokens. */
  capFor({ item }: Labels, limit: number): TokenCap {
    if (item === undefined) return this.#cap;
    const known = this.#shares.get(item);
    if (known?.limit === limit) return known;
    const share = new TokenCap({ limit, spent: known?.spent ?? this.#spentBefore.get(item), within: this.#cap });
    this.#shares.set(item, share);
    return share;
  }

  /** Holds a worker's turn back while all the group's workers are busy. `signal` ends the waiting. */
  inTurn<T>(turn: () => Promise<T>, signal: AbortSignal): Promise<T> {
    return new Promise((resolve, reject) => {
      const giveUp = (): void => reject(signal.reason);
      if (signal.aborted) return giveUp();
      signal.addEventListener('abort', giveUp);
      this.#turns(() => {
        signal.removeEventListener('abort', giveUp);
        signal.throwIfAborted();
        return turn();
      }).then(resolve, reject);
    });
  }

  /** Cancels the group when this signal fires, or when `fak cancel` asks. Call it once. */
  cancelOn(signal: AbortSignal): void {
    const cancel = (): void => this.stopper.abort(cancellation());
    signal.addEventListener('abort', cancel, { signal: this.#closed.signal });
    this.presence.onCancelRequest(cancel);
    if (signal.aborted) cancel();
  }

  /** Call it once no member is running. */
  close(): void {
    this.#closed.abort();
    this.stopper.close();
    try {
      // This process may live on, as `fak ui` does, and must not be taken for the supervisor then.
      if (existsSync(this.directory)) writeGroup(this.location, { ...this.record, supervisor: undefined });
      this.#leases.release();
    } catch {
      // On a full disk, both end with this process.
    }
    this.presence.close();
  }
}
