import type { Backend, Effort } from './assignment.ts';

/** Every level that an API knows, ascending. */
export const LEVELS = ['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max'] as const;
export type Level = (typeof LEVELS)[number];

const LOW_TO_MAX: Level[] = ['low', 'medium', 'high', 'xhigh', 'max'];
export const WITHOUT_XHIGH: Level[] = ['low', 'medium', 'high', 'max'];

interface KnownModel {
  names: RegExp;
  levels: Level[];
  default?: Level;
}

const MODELS: KnownModel[] = [
  { names: /^(opus|claude-opus-5-[56])$/, levels: LOW_TO_MAX, default: 'medium' },
  { names: /^(fable|sonnet|claude-(opus-5|opus-4-8|fable-5-1|sonnet-5))$/, levels: LOW_TO_MAX, default: 'high' },
  { names: /^claude-opus-4-7$/, levels: LOW_TO_MAX, default: 'xhigh' },
  { names: /^claude-sonnet-4-7$|opus-4-8|opus-5|fable-5/, levels: LOW_TO_MAX },
  { names: /^claude-(opus|sonnet)-4-6$/, levels: WITHOUT_XHIGH, default: 'high' },
  { names: /^gpt-6-astra$/, levels: LOW_TO_MAX, default: 'medium' },
  { names: /^gpt-6-(sol|luna)$/, levels: ['none', ...LOW_TO_MAX], default: 'medium' },
  { names: /^gpt-5\.5$/, levels: ['low', 'medium', 'high', 'xhigh'], default: 'medium' },
  {
    names: /^gpt-5\.(5-pro|4(-pro|-mini|-nano)?)$/,
    levels: ['minimal', 'low', 'medium', 'high'],
    default: 'medium',
  },
];

export interface ResolvedEffort {
  model: string | undefined;
  level: string | undefined;
  subagents: boolean;
  warning?: { code: 'C089'; message: string };
}

export interface EffortCapabilities {
  /** Ascending; null when the model's levels are not known. */
  supported: (Level | 'ultracode')[] | null;
  default: Level | null;
  source: 'claw-registry' | 'codex-cli' | 'codex-fallback';
}

/** The name without a router's prefix, a date or a context size such as `[1m]`. */
export function bareModelName(model: string): string {
  return model
    .slice(model.lastIndexOf('/') + 1)
    .toLowerCase()
    .replace(/(-\d{8})?(\[\w+\])?$/, '');
}

function knownModel(model: string | undefined): KnownModel | undefined {
  const name = bareModelName(model ?? '');
  return MODELS.find(({ names }) => names.test(name));
}

/** With no model named, Claude Code picks one that can. */
function canOrchestrate(backend: Backend, model: string | undefined): boolean {
  return backend === 'claude' && (!model || /^(opus|fable)$|opus-4-8|opus-5|fable-5/.test(bareModelName(model)));
}

/** What to ask of an agent, given what the user asked for. */
export function resolveEffort(backend: Backend, model: string | undefined, effort: Effort | undefined): ResolvedEffort {
  const level = effort && nearestSupported(effort === 'ultracode' ? 'xhigh' : effort, knownModel(model)?.levels);
  const subagents = effort === 'ultracode' && canOrchestrate(backend, model);
  const resolved = { model: model?.replace(/^(anthropic|openai)\//i, ''), level, subagents };
  if (effort !== 'ultracode' || subagents) return resolved;
  const message =
    `ultracode needs Claude Code on Opus 4.8, Opus 5 or Fable 5, so ${resolved.model ?? `the ${backend} backend`} ` +
    `works at effort ${level} without sub-agents`;
  return { ...resolved, warning: { code: 'C089', message } };
}

/** The highest supported level that is not above the wanted one, else the lowest. */
function nearestSupported(wanted: Level, supported: readonly Level[] = LEVELS): Level | undefined {
  return supported.findLast((level) => LEVELS.indexOf(level) <= LEVELS.indexOf(wanted)) ?? supported[0];
}

export function effortCapabilities(backend: Backend, model: string): EffortCapabilities {
  const known = knownModel(model);
  const ultracode = canOrchestrate(backend, model) ? (['ultracode'] as const) : [];
  return {
    supported: known ? [...known.levels, ...ultracode] : null,
    default: known?.default ?? null,
    source: 'claw-registry',
  };
}
