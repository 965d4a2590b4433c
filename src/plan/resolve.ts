import { EXIT, FakError, usageError } from '../support/errors.ts';
import { oneLine, plural } from '../support/text.ts';
import { type Layers, mergeSettings, winningLimit } from './layers.ts';
import type { Plan, Profile } from './plan.ts';
import { withRivals } from './rivals.ts';
import { selectRoute } from './route.ts';
import type { Settings } from './settings.ts';
import type { Task, WorkClass } from './task.ts';

export const PLAN_SCHEMA = 'fak-orchestration-plan/1';
// The plan lists every worker, so their number bounds its size.
const MAX_WORKERS = 100_000;

export const PRESETS = {
  off: { profile: 'off', max_workers: 1, max_tokens: 4096, witness: false },
  grind: { profile: 'ultracode', max_workers: 4, max_tokens: 32_768, witness: false },
  rigor: { profile: 'ultracode', max_workers: 3, max_tokens: 65_536, witness: true },
  ultracode: { profile: 'ultracode', max_workers: 4, max_tokens: 65_536, witness: true },
} as const;

export interface PlanRequest {
  task: Task;
  /** A task given as text is routed by its words. */
  fromText: boolean;
  profile: string;
  capabilities?: 'native' | 'unsupported';
  strict?: boolean;
  attended?: boolean;
  layers: Layers;
}

export interface Resolution {
  plan: Plan;
  settings: Settings;
  /** Nobody chose the token cap. */
  capIsPreset: boolean;
}

/** The same request always gives the same plan, and the settings that a launch of it goes by. */
export function resolvePlan(request: PlanRequest): Resolution {
  const { task, layers } = request;
  const requested = parseProfile(request.profile);
  const preset = presetFor(requested, task.work_class);
  const settings = withRivals(mergeSettings(layers, preset), layers, task);
  const { max_workers, max_tokens } = settings;
  checkBudgets(settings);

  const fleet = preset.profile !== 'off' && max_workers > 1;
  const degradations = request.capabilities === 'unsupported' ? missingCapabilities(fleet, preset.witness) : [];
  if (request.strict && degradations[0]) {
    throw new FakError(`strict orchestration rejects degradation: ${degradations[0].reason}`, EXIT.degraded);
  }

  const workers = Array.from({ length: fleet ? max_workers - 1 : 0 }, (_, index) => `worker-${index + 1}`);
  const engine = task.engine_ref || 'executionroute:auto';
  const route = request.fromText
    ? selectRoute(task.text, requested, task.work_class)
    : selectRoute('', preset.profile, task.work_class);
  // With one worker, a launch folds the assignments into one.
  const solo = settings.solo || (task.assignments !== undefined && settings.max_workers <= 1);
  const plan: Plan = {
    schema: PLAN_SCHEMA,
    requested: {
      name: requested,
      strict: request.strict || undefined,
      max_workers: layers.operator.max_workers,
      max_tokens: layers.operator.max_tokens,
      attended: request.attended,
    },
    resolved: {
      schema: PLAN_SCHEMA,
      profile: preset.profile,
      task_id: task.id,
      work_class: task.work_class,
      roles: [
        { id: 'lead', purpose: 'split the task and merge findings', task_id: task.id },
        ...workers.map((id) => ({ id, purpose: 'work on assignments under a lease', task_id: task.id })),
      ],
      dag: fleet ? workers.map((from) => ({ from, to: 'lead' })) : null,
      budget: { max_workers, max_tokens },
      leases: { scheduler: 'taskmgr', required: fleet },
      witness: { independent: preset.witness, effect_readback: preset.witness },
      reconcile: { required: fleet, strategy: 'effect-readback' },
      interaction: { attended: request.attended ?? task.attended ?? false, task_messaging: fleet, cancellation: fleet },
      engine_ref: engine,
      sol_route: route,
      degradations,
      explanation: [
        `Profile ${preset.profile} for ${task.work_class} work.`,
        `At most ${plural(max_workers, 'agent')}, the lead included, and ${plural(max_tokens, 'token')}.`,
        `Engine ${engine}.`,
        ...degradations.map(({ reason }) => `degraded: ${reason}`),
        ...(request.fromText ? [`SOL route ${route.mode}: ${route.decision}`] : []),
      ],
      solo: solo || undefined,
      best_of: settings.best_of,
      read_only: settings.read_only || undefined,
      checks: settings.task_checks.length > 0 ? settings.task_checks : undefined,
      assignments: solo ? undefined : task.assignments,
    },
    overrides: overrides(request, requested),
    degradations,
  };
  return { plan, settings, capIsPreset: winningLimit(layers, 'max_tokens', preset.max_tokens).source === undefined };
}

export function checkBudgets({ max_workers, max_tokens }: Settings): void {
  if (max_workers < 1 || max_tokens < 1) {
    throw new FakError(`budgets must be positive, and ${max_workers < 1 ? 'max_workers' : 'max_tokens'} is not`);
  }
  if (max_workers > MAX_WORKERS) throw usageError(`max_workers must be at most ${MAX_WORKERS}`);
}

function parseProfile(name: string): Profile {
  if (name === 'off' || name === 'auto' || name === 'ultracode') return name;
  if (name === '') return 'auto';
  throw new FakError(`unknown profile "${oneLine(name, 80)}"; choose off, auto or ultracode`);
}

function presetFor(profile: Profile, workClass: WorkClass): (typeof PRESETS)[keyof typeof PRESETS] {
  if (profile !== 'auto') return PRESETS[profile];
  return PRESETS[workClass === 'default' ? 'off' : workClass];
}

function missingCapabilities(fleet: boolean, witness: boolean): Plan['degradations'] {
  const needed = [
    ...(fleet ? ['concurrency', 'task_messaging', 'cancellation', 'leases'] : []),
    ...(witness ? ['independent_witness'] : []),
  ];
  return needed.map((capability) => ({
    capability,
    required: 'native',
    available: 'unsupported',
    reason: `${capability.replace('_', ' ')} support is unsupported`,
  }));
}

/** Who gave which value, sorted by field and then by source. */
function overrides({ task, attended, layers }: PlanRequest, requested: Profile): Plan['overrides'] {
  const preset = presetFor(requested, task.work_class);
  const rows = (field: string, values: Record<string, string | number | boolean | undefined>) =>
    Object.entries(values).flatMap(([source, value]) => (value === undefined ? [] : [{ field, source, value }]));
  const budget = (key: 'max_tokens' | 'max_workers') =>
    rows(`budget.${key}`, {
      'base-default': PRESETS.off[key],
      operator: layers.operator[key],
      project: winningLimit(layers, key, preset[key]).source === 'project' ? layers.project[key] : undefined,
      task: layers.task[key],
      user: layers.user[key],
    });
  return [
    ...budget('max_tokens'),
    ...budget('max_workers'),
    ...rows('interaction.attended', { 'base-default': false, operator: attended, task: task.attended }),
    ...rows('profile', { [requested === 'auto' ? 'task.work_class' : `preset.${requested}`]: preset.profile }),
    ...rows('witness.independent', { 'base-default': false }),
  ];
}
