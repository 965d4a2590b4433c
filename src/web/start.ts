import { startDetached } from '../app/detached.ts';
import { launchChoices, type ServerSettings, withChoices } from '../app/launch-choices.ts';
import { prepareLaunch } from '../app/launch-request.ts';
import { Backend, EffortChoice } from '../plan/assignment.ts';
import type { Layer } from '../plan/layers.ts';
import { hasRivals, MAX_RIVALS } from '../plan/rivals.ts';
import { parseChoice, parseCommand, parseInteger, parseName, parseTokens } from '../plan/values.ts';
import { usageError } from '../support/errors.ts';
import { compact } from '../view/figures.ts';
import type { StartChoices, StartForm } from './protocol.ts';

type AgentFields = Pick<StartForm, 'backend' | 'model'>;

function field<T>(typed: string, parse: (text: string) => T): T | undefined {
  return typed.trim() ? parse(typed.trim()) : undefined;
}

function agentOf({ backend, model }: AgentFields): Layer {
  return { backend: field(backend, (name) => parseChoice(name, Backend.options)), model: field(model, parseName) };
}

function layerOf(form: StartForm): Layer {
  return {
    ...agentOf(form),
    task_checks: form.checks.split('\n').flatMap((line) => field(line, parseCommand) ?? []),
    effort: field(form.effort, (level) => parseChoice(level, EffortChoice.options)),
    max_tokens: field(form.cap, parseTokens),
    ...(form.team === 'solo' && { solo: true }),
    ...(form.team === 'read_only' && { read_only: true }),
    ...(form.team === 'rivals' && { best_of: parseInteger(form.rivals, 2, MAX_RIVALS) }),
  };
}

export async function startChoices(server: ServerSettings, fields: AgentFields): Promise<StartChoices> {
  const { settings, backends, model, efforts, usualEffort } = await launchChoices(server, agentOf(fields));
  const usualTeam = settings.solo ? 'One agent' : 'A fleet';
  return {
    backends,
    backend: settings.backend ?? '',
    model,
    efforts,
    effort: settings.effort ?? usualEffort,
    cap: compact(settings.max_tokens),
    team: hasRivals(settings) ? `Best of ${settings.best_of}` : usualTeam,
    checks: [...settings.task_checks, ...settings.project_checks],
  };
}

/** Returns once the run is launched. */
export async function startRun(server: ServerSettings, form: StartForm): Promise<{ id: string }> {
  if (!form.task.trim()) throw usageError('Say what the agents should do.');
  const settings = withChoices(server, layerOf(form));
  // The form has shown the limits that a warning would be about.
  const request = await prepareLaunch({ text: form.task, settings, home: server.home, onWarning() {} });
  return { id: (await startDetached('run', request).started).run_id };
}
