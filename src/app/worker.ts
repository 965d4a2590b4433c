import { hostname } from 'node:os';
import { assertUsable, defaultBackend, vendorNames } from '../agents/backends.ts';
import type { Backend } from '../plan/assignment.ts';
import { type Layer, mergeSettings } from '../plan/layers.ts';
import { NO_QUEUE } from '../plan/queue-address.ts';
import { PRESETS } from '../plan/resolve.ts';
import type { Settings } from '../plan/settings.ts';
import { readUserConfig } from '../plan/settings-files.ts';
import { loadPolicy } from '../policy/policy.ts';
import { WORKER_NAME } from '../queue/roster.ts';
import { serve, type WorkerEvent } from '../queue/worker/serve.ts';
import { assertNotNested } from '../run/session.ts';
import { errorMessage, usageError } from '../support/errors.ts';
import { trySandbox } from './sandbox-trial.ts';

export const DEFAULT_SLOTS = 2;

export interface WorkerInput {
  queue?: string;
  /** How many agents, and how many checks, may run at once. */
  slots?: number;
  name?: string;
  /** What the owner chose. It wins over their config. */
  settings: Layer;
  signal: AbortSignal;
  onEvent: (event: WorkerEvent) => void;
  /** Told why an agent or a variable cannot be offered. */
  onUnusable: (reason: string) => void;
}

async function usableBackends(settings: Settings, onUnusable: (reason: string) => void): Promise<Backend[]> {
  const usable: Backend[] = [];
  for (const name of vendorNames()) {
    await assertUsable(name, settings).then(
      () => usable.push(name),
      (error: unknown) => onUnusable(errorMessage(error)),
    );
  }
  return [...usable, 'command'];
}

function defaultName(): string {
  const host = hostname().replace(/^\W|[^\w.-]/g, '_');
  return `${host.slice(0, 60)}:${process.pid}`;
}

/** Lends this machine to runs elsewhere, until the signal fires. */
export async function lendMachine(input: WorkerInput): Promise<void> {
  const { queue, slots = DEFAULT_SLOTS, name = defaultName(), signal, onEvent, onUnusable } = input;
  assertNotNested();
  if (queue === undefined || queue === NO_QUEUE)
    throw usageError('Say where the jobs come from: --queue redis://HOST:6379');
  if (!WORKER_NAME.test(name)) throw usageError('--name takes up to 80 letters, digits and . : @ _ -');
  const layers = { operator: input.settings, task: {}, project: {}, user: await readUserConfig() };
  const merged = mergeSettings(layers, PRESETS.ultracode);
  // A variable that is not set here is not offered. Tests that need it would be skipped here, and nobody would know why.
  const unset = merged.env.filter((variable) => process.env[variable] === undefined);
  for (const variable of unset) onUnusable(`${variable} is not set here, so no run that needs it will come.`);
  const env = merged.env.filter((variable) => !unset.includes(variable));
  const settings = { ...merged, env, backend: merged.backend ?? defaultBackend(), sandbox: true };
  const policy = settings.policy === undefined ? undefined : loadPolicy(settings.policy);
  const { nestingFailure } = await trySandbox(true);
  if (nestingFailure) onUnusable(nestingFailure);
  const backends = nestingFailure ? ['command' as const] : await usableBackends(settings, onUnusable);
  await serve({ address: queue, name, slots, backends, settings, policy, signal, onEvent });
}
