import { assertUsable, configuredModel, defaultBackend } from '../agents/backends.ts';
import type { Assignment } from '../plan/assignment.ts';
import { resolveEffort } from '../plan/effort.ts';
import { leadOf, reviewerOf, workerFor } from '../plan/roles.ts';
import type { Settings } from '../plan/settings.ts';
import { loadPolicy } from '../policy/policy.ts';
import type { Warning } from '../support/warning.ts';

export function withInstalledBackend(settings: Settings): Settings {
  return { ...settings, backend: settings.backend ?? defaultBackend() ?? 'codex' };
}

/** Refuses a run with an agent that cannot work here. Returns what is worth knowing about the others. */
export async function assertAgentsUsable(
  settings: Settings,
  assignments: readonly Assignment[] | undefined,
): Promise<Warning[]> {
  const workers = (assignments && !settings.solo ? assignments : [{}]).map((own) => workerFor(settings, own));
  const lead = assignments ? undefined : leadOf(settings);
  const agents = [...workers, lead, reviewerOf(settings)].filter((each) => each !== undefined);
  for (const backend of new Set(agents.map((each) => each.backend))) await assertUsable(backend, settings);
  if (settings.policy) loadPolicy(settings.policy);
  const withUltracode = workers.filter(({ effort }) => effort === 'ultracode');
  const resolved = await Promise.all(
    withUltracode.map(async ({ backend, model, effort }) =>
      resolveEffort(backend, model ?? (await configuredModel(backend)), effort),
    ),
  );
  return resolved.flatMap(({ warning }) => warning ?? []);
}
