import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import { EVERYTHING, overlap } from '../plan/paths.ts';
import { ProcessId } from '../process/identity.ts';
import { type Liveness, mayBeRunning, SupervisorProbe } from '../process/liveness.ts';
import { jsonObject } from '../support/json.ts';
import { refuseNewer } from '../support/versions.ts';
import { stateDirectory } from '../workspace/git/repository.ts';
import { readVersioned, updateVersioned } from './versioned-file.ts';

const LEASES_SCHEMA = 'fak-leases/1';
const CLEANUP_WAIT_MS = 10_000;
const NO_CHECKOUT = -1;

const RunLease = z.object({
  run: z.string(),
  /** The supervisor, then any process that kills its agents after a crash. The lease ends once all are dead. */
  holders: z.array(ProcessId),
  /** Which of the cached checkouts is this run's. */
  checkout: z.number(),
  paths: z.array(z.string()),
  /** The runs of one group each have a result of their own, so they may hold the same paths. */
  group: z.string().optional(),
});
export type RunLease = z.infer<typeof RunLease>;

/** `seats` is the name under which release 0.1.0 stored the leases. */
const LeaseTable = z.object({ schema: z.literal(LEASES_SCHEMA), seats: z.array(RunLease) });

export interface Conflict {
  run: string;
  path: string;
}

const tableDirectory = (commonDir: string): string => join(stateDirectory(commonDir), 'leases');

function livenessOf(commonDir: string, { run, holders: [supervisor, ...cleanupProcesses] }: RunLease): Liveness {
  if (!supervisor) return 'dead';
  return new SupervisorProbe(stateDirectory(commonDir), run, supervisor).liveness(cleanupProcesses);
}

function parseLiveLeases(commonDir: string, text: string): RunLease[] {
  refuseNewer(text, LEASES_SCHEMA, 'The lease table');
  // Only a power cut can leave a broken file, and then every holder is dead too.
  const leases = LeaseTable.safeParse(jsonObject(text)).data?.seats ?? [];
  return leases.filter((lease) => livenessOf(commonDir, lease) !== 'dead');
}

/** The leases of a repository whose holders are not known to be dead. */
export function liveLeases(commonDir: string): RunLease[] {
  return parseLiveLeases(commonDir, readVersioned(tableDirectory(commonDir)).text);
}

function freeCheckout(first: number, others: readonly RunLease[]): number {
  let checkout = first;
  while (others.some((lease) => lease.checkout === checkout)) checkout++;
  return checkout;
}

/** One run's entry in the repository's lease table: the right to supervise the run, and to change some paths. */
export class Leases {
  readonly #commonDir: string;
  readonly #run: string;
  readonly #group?: string;
  #holders: ProcessId[];
  checkout = 0;

  constructor(commonDir: string, run: string, holder: ProcessId, group?: string) {
    this.#commonDir = commonDir;
    this.#run = run;
    this.#group = group;
    this.#holders = [holder];
  }

  /** The right to supervise a group, which needs no checkout of its own. */
  static ofGroup(commonDir: string, group: string, holder: ProcessId): Leases {
    const leases = new Leases(commonDir, group, holder);
    leases.checkout = NO_CHECKOUT;
    return leases;
  }

  /** Leases the run and all of these paths, or nothing. A conflict with itself means that the run has a supervisor. */
  take(paths: readonly string[]): Conflict | undefined {
    let conflict: Conflict | undefined;
    this.#update((mine, others) => {
      conflict = undefined;
      for (const lease of others) {
        const held = this.#group !== undefined && lease.group === this.#group ? [] : lease.paths;
        const path = lease.run === this.#run ? EVERYTHING : overlap(paths, held);
        if (path !== undefined && conflict?.run !== this.#run) conflict = { run: lease.run, path };
      }
      if (conflict) return mine;
      if (this.checkout !== NO_CHECKOUT) this.checkout = freeCheckout(mine?.checkout ?? 0, others);
      return {
        run: this.#run,
        holders: this.#holders,
        checkout: this.checkout,
        paths: [...new Set([...(mine?.paths ?? []), ...paths])],
        group: this.#group,
      };
    });
    return conflict;
  }

  /** As `take`, but it waits while the agents of a crashed supervisor are being killed. */
  async claim(paths: readonly string[]): Promise<Conflict | undefined> {
    for (const end = performance.now() + CLEANUP_WAIT_MS; ; await sleep(10)) {
      const conflict = this.take(paths);
      if (!conflict || performance.now() > end) return conflict;
      const blocking = liveLeases(this.#commonDir).find(({ run }) => run === conflict.run);
      if (blocking && mayBeRunning(livenessOf(this.#commonDir, blocking))) return conflict;
    }
  }

  /** After a crash, keeps the lease until these processes have ended too. */
  addHolders(processes: readonly ProcessId[]): void {
    if (processes.length === 0) return;
    this.#holders = [...this.#holders, ...processes];
    this.take([]);
  }

  release(): void {
    this.#update(() => undefined);
  }

  #update(change: (mine: RunLease | undefined, others: RunLease[]) => RunLease | undefined): void {
    updateVersioned(tableDirectory(this.#commonDir), (text) => {
      const leases = parseLiveLeases(this.#commonDir, text);
      const mine = leases.find(
        ({ run, holders }) => run === this.#run && isDeepStrictEqual(holders[0], this.#holders[0]),
      );
      const others = leases.filter((lease) => lease !== mine);
      const next = change(mine, others);
      if (JSON.stringify(next) === JSON.stringify(mine)) return text;
      return JSON.stringify({ schema: LEASES_SCHEMA, seats: next ? [...others, next] : others });
    });
  }
}
