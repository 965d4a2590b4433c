import { configuredModel, VENDORS, vendorNames } from '../agents/backends.ts';
import { type Backend, Effort } from '../plan/assignment.ts';
import { resolveEffort } from '../plan/effort.ts';
import type { Layer } from '../plan/layers.ts';
import type { Settings } from '../plan/settings.ts';
import { withInstalledBackend } from '../run/usable-agents.ts';
import { usageError } from '../support/errors.ts';
import { findProgram } from '../support/installation.ts';
import { grouped } from '../support/text.ts';
import { effortOf } from './effort.ts';
import { preparePlan } from './launch-request.ts';

/** What the user gave a server for all the runs that it starts. */
export interface ServerSettings {
  settings: Layer;
  home?: string;
}

export interface LaunchChoices {
  /** Those that a run would have. */
  settings: Settings;
  backends: Backend[];
  /** The model that would work, if anything names one. */
  model?: string;
  /** The levels that it takes, ascending. `ultracode` is among them only where it gives sub-agents. */
  efforts: Effort[];
  usualEffort?: string;
}

/** A model, an address or a command among the server's flags is meant for one backend, so no other can be chosen. */
const isBackendFixed = ({ backend, model, upstream, agent_command }: Layer): boolean =>
  Boolean(backend ?? model ?? upstream ?? agent_command);

/** The server's settings, with what was chosen for one run. That can add checks and lower the cap, and loosens no flag. */
export function withChoices({ settings }: ServerSettings, chosen: Layer): Layer {
  if (chosen.backend && isBackendFixed(settings))
    throw usageError('The agent was chosen when this server was started. Start it again to use another.');
  if (settings.max_tokens !== undefined && (chosen.max_tokens ?? 0) > settings.max_tokens) {
    throw usageError(
      `The cap is ${grouped(settings.max_tokens)} tokens, as this server was started with --max-tokens. Give a lower one.`,
    );
  }
  const given = Object.fromEntries(Object.entries(chosen).filter(([, value]) => value !== undefined));
  return { ...settings, ...given, task_checks: [...(settings.task_checks ?? []), ...(chosen.task_checks ?? [])] };
}

/** What else can be chosen for a run, given the agent and the model that are chosen so far. */
export async function launchChoices(
  server: ServerSettings,
  chosen: Pick<Layer, 'backend' | 'model'>,
): Promise<LaunchChoices> {
  const plan = await preparePlan({ text: 'Any task', settings: withChoices(server, chosen), onWarning() {} });
  const settings = withInstalledBackend(plan.settings);
  const backend = settings.backend as Backend;
  const installed = vendorNames().filter((name) => findProgram(VENDORS[name].program));
  const backends = [...new Set([...(isBackendFixed(server.settings) ? [] : installed), backend])];
  if (backend === 'command') return { settings, backends, efforts: [] };

  const model = settings.model ?? (await configuredModel(backend));
  const known = model ? await effortOf(backend, model) : undefined;
  const isTaken = (effort: Effort): boolean =>
    effort === 'ultracode'
      ? resolveEffort(backend, model, effort).subagents
      : (known?.supported?.includes(effort) ?? true);
  return {
    settings,
    backends,
    model,
    efforts: Effort.options.filter(isTaken),
    usualEffort: known?.default ?? undefined,
  };
}
