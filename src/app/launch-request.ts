import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { type Layer, type Layers, LIMITS } from '../plan/layers.ts';
import { ancestors } from '../plan/ordering.ts';
import { covers, overlap } from '../plan/paths.ts';
import { type PlanRequest, type Resolution, resolvePlan } from '../plan/resolve.ts';
import type { Settings } from '../plan/settings.ts';
import { readProjectFile, readUserConfig, repositoryRoot } from '../plan/settings-files.ts';
import type { Task } from '../plan/task.ts';
import { isTaskFile, taskFromText, trimSpace } from '../plan/task-text.ts';
import { usageError } from '../support/errors.ts';
import { listed } from '../support/text.ts';

export interface LaunchRequest extends Resolution {
  task: Task;
  /** Absolute. */
  taskFile?: string;
  /** Absolute. */
  home?: string;
}

export interface LaunchInput extends Partial<Pick<PlanRequest, 'profile' | 'capabilities' | 'strict' | 'attended'>> {
  /** Exactly one of `text`, `taskFile` and `piped` is given. */
  text?: string;
  /** A task file, or a `.md` or `.txt` file with the task in words. */
  taskFile?: string;
  /** What was piped in: either of the two. */
  piped?: string;
  /** What the user chose for this launch. It wins over every file. */
  settings: Layer;
  /** In place of the built-in defaults. */
  defaults?: Layer;
  home?: string;
  /** The settings files that are not read: `fak.yaml`, the user's config. */
  skip?: ('project' | 'user')[];
  onWarning: (message: string) => void;
}

/** Everything that a launch needs, checked before anything is spent or written. */
export async function prepareLaunch(input: LaunchInput): Promise<LaunchRequest> {
  const request = await preparePlan(input);
  requireWork(request);
  return request;
}

/** As `prepareLaunch`, but a task file that says nothing about the work still has a plan. */
export async function preparePlan(input: LaunchInput): Promise<LaunchRequest> {
  const { profile = 'ultracode', capabilities, strict, attended, home, skip = [] } = input;
  const { task, layer } = await readTask(input);
  const taskFile = input.taskFile ? resolve(input.taskFile) : undefined;
  const layers: Layers = {
    operator: withImpliedBackend(input.settings, task),
    task: layer ?? {},
    project: skip.includes('project') ? {} : await readProjectFile(),
    user: withDefaults(skip.includes('user') ? {} : await readUserConfig(), input.defaults),
  };
  const resolution = resolvePlan({ task, fromText: !layer, profile, capabilities, strict, attended, layers });
  refuseContradictions(task, resolution.settings, layers.operator);
  for (const warning of [...ignoredLimits(layers, resolution.settings), ...unreachableArtifacts(task)]) {
    input.onWarning(warning);
  }
  return { task, taskFile, ...resolution, home };
}

export function requireWork({ task, taskFile }: LaunchRequest): void {
  if (task.assignments || task.text.trim()) return;
  throw usageError(`${taskFile ?? 'the task'} does not say what to do; add "text" or "assignments"`);
}

/** `layer` is the settings of a task file. A task in words has none. */
async function readTask(input: LaunchInput): Promise<{ task: Task; layer?: Layer }> {
  const { text = '', taskFile, piped, onWarning } = input;
  const given = [trimSpace(text), taskFile, piped !== undefined].filter(Boolean).length;
  if (given === 0) throw usageError('no task is given; give exactly one of --task FILE or --task-text TEXT');
  if (given > 1) throw usageError('the task is given twice; give exactly one of --task FILE or its text');
  if (trimSpace(text)) return { task: taskFromText(text) };

  const name = taskFile || 'stdin';
  const content = piped ?? (await (await import('../plan/document/read.ts')).readText(name));
  const mayBeBacklog = /\[ \]|^\s*[[{]/.test(content) && !isTaskFile(content);
  if (mayBeBacklog) (await import('../plan/backlog/as-task.ts')).pointToWave(taskFile, content, onWarning);
  const mayBeWords = piped !== undefined || /\.(md|markdown|txt)$/i.test(name);
  if (!mayBeWords || isTaskFile(content)) return (await import('../plan/task-file.ts')).readTaskFile(name, content);
  if (!trimSpace(content)) throw usageError(`${name} is empty; it must say what to do`);
  return { task: taskFromText(content) };
}

function withDefaults(config: Layer, defaults: Layer = {}): Layer {
  return { ...defaults, ...Object.fromEntries(Object.entries(config).filter(([, value]) => value !== undefined)) };
}

function hasCommandAssignment(task: Task): boolean {
  return task.assignments?.some(({ backend }) => backend === 'command') ?? false;
}

function withImpliedBackend(chosen: Layer, task: Task): Layer {
  const implied = chosen.agent_command && !chosen.backend && !chosen.rivals && !hasCommandAssignment(task);
  return implied ? { ...chosen, backend: 'command' } : chosen;
}

function refuseContradictions(task: Task, settings: Settings, chosen: Layer): void {
  const backends = settings.rivals?.map(({ backend }) => backend) ?? [settings.backend];
  const usesCommand = backends.includes('command') || hasCommandAssignment(task);
  if (usesCommand && !settings.agent_command) throw usageError('the command backend needs --agent-command CMD');
  if (!usesCommand && chosen.agent_command) {
    throw usageError(
      `--agent-command has no use with --${settings.rivals ? 'rival' : 'backend'} ${backends[0]}; leave one of them out`,
    );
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
    const writable = [
      ...write,
      ...assignments.filter((other) => earlier.has(other.id)).flatMap((other) => other.write),
    ];
    const lost = absent.filter((path) => overlap(writable, [path]) === undefined);
    return lost.length > 0 ? [`"${id}" must leave ${listed(lost)}, which is absent and outside its write paths`] : [];
  });
}
