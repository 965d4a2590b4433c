import type { Settings } from '../../plan/settings.ts';
import { oneLine, plural } from '../../support/text.ts';
import { VERSION } from '../connection.ts';
import type { WorkerCard } from '../roster.ts';
import { flagsToAllow, howToStartWorker, otherVersion, suits } from '../suitability.ts';
import { WorkerPool } from './worker-pool.ts';

export interface Survey {
  workers: { isUsable: boolean; detail: string }[];
  /** Why a run would have to wait. */
  lack?: string;
}

function describe(worker: WorkerCard, settings: Settings): string {
  if (worker.version !== VERSION) return otherVersion(worker);
  const [allowed, missing] = [flagsToAllow(worker.allows), flagsToAllow(settings, worker.allows)];
  const facts = [
    plural(worker.slots, 'slot'),
    worker.backends.join(', '),
    allowed.length > 0 && `allows ${allowed.join(' ')}`,
    missing.length > 0 && `lacks ${missing.join(' ')}`,
  ];
  return oneLine(`${worker.name}: ${facts.filter(Boolean).join('; ')}`, 1000);
}

/** The workers at an address, and whether a run with these settings could use them. */
export async function surveyWorkers(address: string, settings: Settings): Promise<Survey> {
  const pool = await WorkerPool.join(address);
  const workers = pool.workers.map((worker) => ({
    isUsable: suits(worker, settings),
    detail: describe(worker, settings),
  }));
  await pool.leave();
  if (workers.some(({ isUsable }) => isUsable)) return { workers };
  return { workers, lack: `No worker is ready at ${address}. Start one with ${howToStartWorker(settings)}.` };
}
