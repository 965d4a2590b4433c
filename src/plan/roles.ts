import type { Assignment, Backend, Effort } from './assignment.ts';
import type { Settings } from './settings.ts';

/** Who plays a role. */
export interface AgentChoice {
  backend: Backend;
  model?: string;
  effort?: Effort;
}

export function workerFor(settings: Settings, own: Pick<Assignment, 'backend' | 'model' | 'effort'>): AgentChoice {
  const backend = own.backend ?? settings.backend ?? 'codex';
  const effort = own.effort ?? settings.effort;
  return {
    backend,
    model: own.model ?? (backend === settings.backend ? settings.model : undefined),
    effort: effort === 'auto' ? undefined : effort,
  };
}

/** The lead and the reviewer read and judge, so they never get sub-agents. */
function adviser(settings: Settings, own: Partial<AgentChoice> = {}): AgentChoice | undefined {
  const casting = workerFor(settings, own);
  return casting.backend === 'command'
    ? undefined
    : { ...casting, effort: casting.effort === 'ultracode' ? 'xhigh' : casting.effort };
}

export function leadOf(settings: Settings): AgentChoice | undefined {
  return settings.solo ? undefined : adviser(settings);
}

export function reviewerOf(settings: Settings): AgentChoice | undefined {
  return settings.review ? adviser(settings, settings.reviewer) : undefined;
}

export function mayEditChecks(settings: Settings, own: Pick<Assignment, 'edits_checks'>): boolean {
  return own.edits_checks ?? settings.edits_checks;
}

export function workerRoles({ solo, max_workers }: Settings): string[] {
  return Array.from({ length: solo ? 1 : Math.max(1, max_workers - 1) }, (_, at) => `worker-${at + 1}`);
}
