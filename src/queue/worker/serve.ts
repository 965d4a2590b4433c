import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { DelayedError, type Job as QueuedJob, Worker, type WorkerOptions } from 'bullmq';
import pLimit from 'p-limit';
import type { Backend } from '../../plan/assignment.ts';
import type { Settings } from '../../plan/settings.ts';
import type { Policy } from '../../policy/policy.ts';
import { Slots } from '../../process/slots.ts';
import { countEach } from '../../support/collections.ts';
import { DAY_MS } from '../../workspace/cache/cache.ts';
import { briefly, Connection, checksQueue, directQueue, ignore, PREFIX, SHARED_QUEUE, VERSION } from '../connection.ts';
import { Ticket } from '../protocol.ts';
import { ANNOUNCE_MS, announce, announceLeaving, type WorkerCard } from '../roster.ts';
import { HostedRun, type JobNote } from './hosted-run.ts';
import { removeIdleMirrors } from './mirror.ts';
import type { WorkerResources } from './resources.ts';

/** With these, BullMQ hands out a dead worker's turn again in about ten seconds. */
const LIVENESS = { lockDuration: 8000, lockRenewTime: 2000, stalledInterval: 1000, drainDelay: 2, runRetryDelay: 500 };
/** Questions take no slot, and must not wait behind turns that do. */
const DIRECT_AT_ONCE = 200;
/** A turn that any worker may do, and that this one has no slot for, is offered again after this long. */
const PUT_BACK_MS = 500;

export type WorkerEvent =
  { type: 'ready'; card: WorkerCard } | ({ type: 'job' } & JobNote) | { type: 'queue_down' } | { type: 'queue_back' };

export interface WorkerRequest {
  address: string;
  name: string;
  slots: number;
  backends: Backend[];
  /** The owner's own: its provider, and what it lets into the sandbox. */
  settings: Settings;
  policy?: Policy;
  signal: AbortSignal;
  onEvent: (event: WorkerEvent) => void;
}

/** Takes jobs from the queue until the signal fires. */
export async function serve(request: WorkerRequest): Promise<void> {
  const { address, name, slots, backends, settings, policy, signal, onEvent } = request;
  const connection = await Connection.open(address);
  const id = randomUUID();
  const checkLimits = { isolatedChecks: pLimit(slots), otherChecks: pLimit(1) };
  const resources: WorkerResources = { settings, policy, slots: new Slots(), threads: new Map(), ...checkLimits };
  const hosted = new Set<{ run: string; launcher: string; host: HostedRun }>();
  const turnSlots = pLimit(slots);
  let arrivals = 0;

  function card(): WorkerCard {
    const { env, allow_ports, allow_read, network } = settings;
    const checkedFor = [...hosted].filter(({ host }) => host.checksHere && !host.isOver);
    const runs = Object.fromEntries(countEach(checkedFor.map(({ launcher }) => launcher)));
    const allows = { env, allow_ports, allow_read, network };
    return { id, name, version: VERSION, slots, backends, allows, runs, arrivals };
  }

  function hostOf({ run, launcher }: Ticket): HostedRun {
    const known = [...hosted].find((each) => each.run === run && !each.host.isOver);
    if (known) return known.host;
    const added = { run, launcher, host: new HostedRun(connection, run, resources) };
    hosted.add(added);
    arrivals++;
    void added.host.ended.then(() => hosted.delete(added));
    return added.host;
  }

  async function work(queued: QueuedJob<unknown>, lock?: string): Promise<void> {
    const ticket = Ticket.parse(queued.data);
    // BullMQ counts each queue apart, so it does not know that the slots are taken by turns from the direct one.
    if (queued.queueName === SHARED_QUEUE && turnSlots.activeCount >= slots) {
      await queued.moveToDelayed(Date.now() + PUT_BACK_MS, lock);
      throw new DelayedError();
    }
    const start = async (): Promise<void> => {
      if (signal.aborted) return;
      await hostOf(ticket).work(ticket.ticket, card(), (note) => onEvent({ type: 'job', ...note }));
    };
    await (queued.name === 'turn' ? turnSlots(start) : start());
  }

  const listen = (queue: string, options: Partial<WorkerOptions>): Worker =>
    new Worker(queue, work, { connection: connection.redis, prefix: PREFIX, ...LIVENESS, ...options }).on(
      'error',
      ignore,
    );
  const ownQueues = [checksQueue(id), directQueue(id)];
  await announce(connection, card());
  const workers = [
    // The run counts how often a job has lost its worker, so BullMQ need not.
    listen(SHARED_QUEUE, { concurrency: slots, maxStalledCount: Number.MAX_SAFE_INTEGER }),
    // One check more than can run, so that its code is fetched and checked out while it waits for a slot.
    listen(checksQueue(id), { concurrency: slots + 1, skipStalledCheck: true }),
    listen(directQueue(id), { concurrency: DIRECT_AT_ONCE, skipStalledCheck: true }),
  ];

  let wasUp = true;
  const announcing = setInterval(() => {
    if (connection.isUp !== wasUp) onEvent({ type: wasUp ? 'queue_down' : 'queue_back' });
    wasUp = connection.isUp;
    if (wasUp) announce(connection, card()).catch(ignore);
  }, ANNOUNCE_MS);
  const tidy = (): void => void removeIdleMirrors().catch(ignore);
  const tidying = setInterval(tidy, DAY_MS);
  tidy();
  onEvent({ type: 'ready', card: card() });
  if (!signal.aborted) await once(signal, 'abort');

  clearInterval(announcing);
  clearInterval(tidying);
  await Promise.all([
    briefly(announceLeaving(connection, id)),
    ...workers.map((worker) => briefly(worker.close(true))),
  ]);
  await Promise.all([...hosted].map(({ host }) => host.close()));
  await briefly(Promise.all(ownQueues.map((queue) => connection.queue(queue).obliterate({ force: true }))));
  await connection.close();
}
