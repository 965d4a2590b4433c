import { usageError } from '../support/errors.ts';
import { NO_QUEUE } from './queue-address.ts';
import type { Settings } from './settings.ts';

/** The settings that one source gives. */
export type Layer = Partial<Settings>;

export interface Layers {
  /** Flags. */
  operator: Layer;
  task: Layer;
  /** `fak.yaml`. */
  project: Layer;
  /** The user's config. */
  user: Layer;
}

/** What `fak.yaml` may lower and never raise, since it comes with the repository and anyone may have written it. */
export const LIMITS = ['max_tokens', 'max_workers', 'max_wall_ms', 'max_repairs'] as const;
export type Limit = (typeof LIMITS)[number];

const DEFAULT_SETTINGS: Omit<Settings, 'max_tokens' | 'max_workers'> = {
  task_checks: [],
  project_checks: [],
  edits_checks: false,
  read_only: false,
  solo: false,
  review: true,
  max_wall_ms: 30 * 60_000,
  max_repairs: 1,
  check_timeout_ms: 10 * 60_000,
  wait_for_quota: false,
  env: [],
  withhold: [],
  allow_ports: [],
  network: 'none',
  sandbox: true,
};

/** A limit's value and who set it; nobody did when it is the preset. */
export function winningLimit(layers: Layers, key: Limit, preset: number): { value: number; source?: keyof Layers } {
  const allowed = layers.user[key] ?? preset;
  for (const source of ['operator', 'task', 'project', 'user'] as const) {
    const value = layers[source][key];
    if (value !== undefined && (source !== 'project' || value <= allowed)) return { value, source };
  }
  return { value: preset };
}

/**
 * The config's model and address belong to its backend. Where a flag names another, they still hold for any agent of
 * that backend, such as a reviewer, which would otherwise send the code to the vendor.
 */
function configUnder({ user, operator }: Layers): Layer {
  const { backend, model, upstream, ...rest } = user;
  if (!backend || (operator.backend ?? backend) === backend) return user;
  return { ...rest, config_agent: { backend, model, upstream } };
}

export function mergeSettings(layers: Layers, preset: Pick<Settings, 'max_tokens' | 'max_workers'>): Settings {
  const defaults: Settings = { ...DEFAULT_SETTINGS, max_tokens: preset.max_tokens, max_workers: preset.max_workers };
  const settings = [configUnder(layers), layers.project, layers.task, layers.operator].reduce(applyLayer, defaults);
  for (const key of LIMITS) settings[key] = winningLimit(layers, key, defaults[key]).value;
  return settings;
}

/** Replaces what the layer gives, and adds to lists, so that one more check never drops another. */
export function applyLayer(settings: Settings, layer: Layer): Settings {
  if (layer.reviewer && layer.review === false) throw usageError('a reviewer is named and review is off; choose one');
  const merged: Record<string, unknown> = { ...settings };
  // The workers of a queue use their own provider.
  if (layer.queue && layer.queue !== NO_QUEUE) delete merged.upstream;
  if (layer.reviewer) merged.review = true;
  if (layer.review === false) delete merged.reviewer;
  for (const [key, value] of Object.entries(layer)) {
    if (value === undefined) continue;
    merged[key] = Array.isArray(value) ? [...new Set([...((merged[key] ?? []) as unknown[]), ...value])] : value;
  }
  if (merged.queue === NO_QUEUE) delete merged.queue;
  return merged as Settings;
}
