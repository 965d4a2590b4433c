import { assertUsable, configuredModel, defaultBackend } from '../agents/backends.ts';
import type { Assignment, Backend } from '../plan/assignment.ts';
import { resolveEffort } from '../plan/effort.ts';
import { type AgentChoice, leadOf, reviewerOf, workerFor } from '../plan/roles.ts';
import type { Settings } from '../plan/settings.ts';
import type { Warning } from '../support/warning.ts';

export function withInstalledBackend(settings: Settings): Settings {
  return { ...settings, backend: settings.backend ?? defaultBackend() ?? 'codex' };
}

function workersOf(settings: Settings, assignments: readonly Assignment[] | undefined): AgentChoice[] {
  if (settings.rivals) return settings.rivals.map((agent) => workerFor(settings, agent));
  return (assignments && !settings.solo ? assignments : [{}]).map((own) => workerFor(settings, own));
}

/** The backends of all roles of a run. */
export function backendsOf(settings: Settings, assignments: readonly Assignment[] | undefined): Set<Backend> {
  const lead = assignments ? undefined : leadOf(settings);
  const agents = [...workersOf(settings, assignments), lead, reviewerOf(settings)];
  return new Set(agents.flatMap((each) => each?.backend ?? []));
}

/** Refuses a run with an agent that cannot work here. Returns what is worth knowing about the others. */
export async function assertAgentsUsable(
  settings: Settings,
  assignments: readonly Assignment[] | undefined,
): Promise<Warning[]> {
  // The workers of a queue have their own agents and logins.
  for (const backend of backendsOf(settings, assignments))
    if (!settings.queue || backend === 'command') await assertUsable(backend, settings);
  if (settings.policy) (await import('../policy/policy.ts')).loadPolicy(settings.policy);
  const withUltracode = workersOf(settings, assignments).filter(({ effort }) => effort === 'ultracode');
  const resolved = await Promise.all(
    withUltracode.map(async ({ backend, model, effort }) =>
      resolveEffort(backend, model ?? (await configuredModel(backend)), effort),
    ),
  );
  return resolved.flatMap(({ warning }) => warning ?? []);
}
