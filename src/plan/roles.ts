import type { Assignment, Backend, Effort } from './assignment.ts';
import type { Settings } from './settings.ts';

/** The agent, model and effort of one role. */
export interface AgentChoice {
  backend: Backend;
  model?: string;
  effort?: Effort;
}

/** As `--reviewer` takes it. */
export const agentName = ({ backend, model }: AgentChoice): string => [backend, model].filter(Boolean).join(':');

type OwnChoice = Pick<Assignment, 'backend' | 'model' | 'effort'>;

function agentFor(settings: Settings, own: OwnChoice): AgentChoice {
  const backend = own.backend ?? settings.backend ?? 'codex';
  const effort = own.effort ?? settings.effort;
  const chosen = [settings, settings.config_agent].find((each) => each?.backend === backend);
  return {
    backend,
    model: own.model ?? chosen?.model,
    effort: effort === 'auto' ? undefined : effort,
  };
}

export function workerFor(settings: Settings, own: OwnChoice): AgentChoice {
  return agentFor(settings, { ...own, ...settings.worker });
}

/** The lead and the reviewer read and judge, so they never get sub-agents. */
function withoutSubagents(settings: Settings, own: Partial<AgentChoice> = {}): AgentChoice | undefined {
  const choice = agentFor(settings, own);
  return choice.backend === 'command'
    ? undefined
    : { ...choice, effort: choice.effort === 'ultracode' ? 'xhigh' : choice.effort };
}

export function leadOf(settings: Settings): AgentChoice | undefined {
  return settings.solo ? undefined : withoutSubagents(settings);
}

export function reviewerOf(settings: Settings): AgentChoice | undefined {
  return settings.review ? withoutSubagents(settings, settings.reviewer) : undefined;
}

export function mayEditChecks(settings: Settings, own: Pick<Assignment, 'edits_checks'>): boolean {
  return own.edits_checks ?? settings.edits_checks;
}

export function workerRoles({ solo, max_workers }: Settings): string[] {
  return Array.from({ length: solo ? 1 : Math.max(1, max_workers - 1) }, (_, at) => `worker-${at + 1}`);
}
