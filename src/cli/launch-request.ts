import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { applyLayer, type Layer, type Layers, LIMITS } from '../plan/layers.ts';
import { ancestors } from '../plan/ordering.ts';
import { covers, overlap } from '../plan/paths.ts';
import { checkBudgets, type Resolution, resolvePlan } from '../plan/resolve.ts';
import type { Settings } from '../plan/settings.ts';
import { readProjectFile, readUserConfig, repositoryRoot } from '../plan/settings-files.ts';
import type { Task } from '../plan/task.ts';
import { taskFromText, trimSpace } from '../plan/task-text.ts';
import { usageError } from '../support/errors.ts';
import { listed, printable } from '../support/text.ts';
import { correctionOptions, type LaunchFlags, layerOf } from './launch-options.ts';
import type { Flags } from './options.ts';

export interface LaunchRequest extends Resolution {
  task: Task;
  /** Absolute. */
  taskFile?: string;
  /** Absolute. */
  home?: string;
}

interface PlanSource {
  /** The task, where a command takes it as an argument. */
  text?: string;
  profile?: string;
  /** Reads neither `fak.yaml` nor the user's config. */
  withoutConfig?: boolean;
  withoutProjectFile?: boolean;
}

/** Everything that a launch needs, checked before anything is spent or written. */
export async function readLaunchRequest(
  flags: LaunchFlags,
  options: Omit<PlanSource, 'profile'> = {},
): Promise<LaunchRequest> {
  const request = await readPlanRequest(flags, options);
  requireWork(request);
  return request;
}

/** As `readLaunchRequest`, but a task file that says nothing about the work still has a plan. */
export async function readPlanRequest(flags: LaunchFlags, source: PlanSource): Promise<LaunchRequest> {
  const { task, layer, taskFile } = await readTask(flags, source.text);
  const layers: Layers = {
    operator: withImpliedBackend(layerOf(flags), task),
    task: layer,
    project: source.withoutConfig || source.withoutProjectFile ? {} : await readProjectFile(),
    user: source.withoutConfig ? {} : await readUserConfig(),
  };
  const { capabilities, strict, attended } = flags;
  const profile = source.profile ?? 'ultracode';
  const resolution = resolvePlan({ task, fromText: !taskFile, profile, capabilities, strict, attended, layers });
  checkAgreement(task, resolution.settings, layers.operator);
  for (const warning of [...ignoredLimits(layers, resolution.settings), ...unreachableArtifacts(task)]) {
    process.stderr.write(`warning: ${printable(warning)}\n`);
  }
  return { task, taskFile, ...resolution, home: flags.home };
}

export function requireWork({ task, taskFile }: LaunchRequest): void {
  if (task.assignments || task.text.trim()) return;
  throw usageError(`${taskFile} does not say what to do; add "text" or "assignments"`);
}

/** The settings of a resumed run: only what the flags give changes, and their lists add to the run's. */
export function correctSettings(settings: Settings, flags: Flags<typeof correctionOptions>): Settings {
  const corrected = applyLayer(settings, layerOf(flags));
  checkBudgets(corrected);
  return corrected;
}

async function readTask(flags: LaunchFlags, argument = ''): Promise<{ task: Task; layer: Layer; taskFile?: string }> {
  const texts = [argument, flags['task-text'] ?? ''].filter(trimSpace);
  const given = texts.length + (flags.task ? 1 : 0);
  if (given === 0) throw usageError('no task is given; give exactly one of --task FILE or --task-text TEXT');
  if (given > 1) throw usageError('the task is given twice; give exactly one of --task FILE or its text');
  if (!flags.task) return { task: taskFromText(texts.join()), layer: {} };
  const { readTaskFile } = await import('../plan/task-file.ts');
  return { ...(await readTaskFile(flags.task)), taskFile: resolve(flags.task) };
}

function hasCommandAssignment(task: Task): boolean {
  return task.assignments?.some(({ backend }) => backend === 'command') ?? false;
}

function withImpliedBackend(flags: Layer, task: Task): Layer {
  const implied = flags.agent_command && !flags.backend && !hasCommandAssignment(task);
  return implied ? { ...flags, backend: 'command' } : flags;
}

function checkAgreement(task: Task, settings: Settings, flags: Layer): void {
  const usesCommand = settings.backend === 'command' || hasCommandAssignment(task);
  if (usesCommand && !settings.agent_command) throw usageError('the command backend needs --agent-command CMD');
  if (!usesCommand && flags.agent_command) {
    throw usageError(`--agent-command has no use with --backend ${settings.backend}; leave one of them out`);
  }
  const writers = (task.assignments ?? []).filter(({ write }) => write.length > 0).map(({ id }) => `"${id}"`);
  if (settings.read_only && writers.length > 0) {
    throw usageError(`the run is read-only, but there are write paths in ${listed(writers)}; drop them or --read-only`);
  }
}

function ignoredLimits({ operator, task, project }: Layers, settings: Settings): string[] {
  return LIMITS.filter((key) => (operator[key] ?? task[key]) === undefined && (project[key] ?? 0) > settings[key])
    .map((key) => key.replace(/_ms$/, ''))
    .map((key) => `fak.yaml can only lower ${key}; raise it with --${key.replace('_', '-')} or in your own config`);
}

/** Only a warning, since `--base` or `setup` may provide what the working tree lacks. */
function unreachableArtifacts({ assignments = [] }: Task): string[] {
  const root = repositoryRoot() ?? '.';
  return assignments.flatMap(({ id, write, artifacts }) => {
    const absent = artifacts.filter((path) => !covers(write, path) && !existsSync(join(root, path)));
    if (absent.length === 0) return [];
    const earlier = ancestors(assignments, id);
    const reach = assignments.flatMap((other) => (other.id === id || earlier.has(other.id) ? other.write : []));
    const lost = absent.filter((path) => overlap(reach, [path]) === undefined);
    return lost.length > 0 ? [`"${id}" must leave ${listed(lost)}, which is absent and outside its write paths`] : [];
  });
}
