import type { Executor } from '../jobs/job.ts';
import type { Settings } from '../plan/settings.ts';
import { type CheckoutStatus, readCheckoutStatus } from '../workspace/git/checkout-status.ts';
import type { Repository } from '../workspace/git/git.ts';
import type { ExecutorOptions } from './executor-options.ts';

// Without a queue, nothing else of this folder is loaded, and nothing of BullMQ.

/** The executor that the settings ask for. */
export async function openExecutor(options: ExecutorOptions): Promise<Executor> {
  const { queue } = options.settings;
  if (queue === undefined) return (await import('../jobs/local-executor.ts')).LocalExecutor.open(options);
  return (await import('./launcher/queue-executor.ts')).QueueExecutor.open(queue, options);
}

/** Refuses, before anything is spent, a launch that needs what only this machine has, or whose queue is out of reach. */
export async function assertQueueUsable(
  settings: Settings,
  repository: Repository,
  commit: string,
  knownStatus?: CheckoutStatus,
): Promise<void> {
  if (settings.queue === undefined) return;
  const { assertRunTravels } = await import('./launcher/requirements.ts');
  const checkoutStatus = knownStatus ?? (await readCheckoutStatus(repository));
  await assertRunTravels(settings.queue, settings, { repository, commit, checkoutStatus });
}

/** How many workers a run with these settings could use now. */
export async function countWorkers(settings: Settings): Promise<number> {
  if (settings.queue === undefined) return 0;
  const { workers } = await (await import('./launcher/survey.ts')).surveyWorkers(settings.queue, settings);
  return workers.filter(({ isUsable }) => isUsable).length;
}
