import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { LaunchInput } from '../app/launch-request.ts';
import { Backend, EffortChoice } from '../plan/assignment.ts';
import type { Layer } from '../plan/layers.ts';
import { parseQueue } from '../plan/queue-address.ts';
import { MAX_RIVALS } from '../plan/rivals.ts';
import {
  parseChoice,
  parseCommand,
  parseDuration,
  parseEffort,
  parseInteger,
  parseName,
  parsePort,
  parseReadablePath,
  parseReviewer,
  parseRival,
  parseTokens,
  parseUpstream,
  parseVariableName,
} from '../plan/values.ts';
import { usageError } from '../support/errors.ts';
import { oneLine, shellWord } from '../support/text.ts';
import { choice, type Flags, homeOption, jsonOption, list, text, toggle, underHeading, value } from './options.ts';
import { printNote, printWarning } from './output.ts';

const CAPABILITIES = ['native', 'unsupported'] as const;

const work = underHeading('The work', {
  task: text('FILE', 'A task file (JSON or YAML), the task in words (.md or .txt), or - for stdin'),
  'task-text': text('TEXT', 'The task in words'),
  check: list('CMD', 'A command that must pass on the result', parseCommand),
  'edits-checks': toggle('Allow changes to tests that fail on the base'),
  'allow-failing': toggle('Excuse tests of --check that fail on the base too, if others were fixed'),
  'require-proof': choice(['check', 'tests'], 'Take no weaker proof than this'),
  holdout: value('DIR', 'Tests that no agent can read, for the last checks alone', (path) => resolve(parseName(path))),
  attach: list('FILE', 'A file or an image for every agent', (path) => resolve(parseName(path))),
  'read-only': toggle('Report findings and change nothing'),
  solo: toggle('Give the whole task to one agent, with no lead'),
  'best-of': value('N', 'Give the whole task to N agents, and keep the best result', (count) =>
    parseInteger(count, 1, MAX_RIVALS),
  ),
  rival: list('BACKEND[:MODEL]', 'One of those agents', parseRival),
  first: toggle('End the other rivals as soon as one is verified'),
  base: value('REF', 'Start from this commit (default: HEAD and your uncommitted files)', parseName),
  branch: value('NAME', "A new branch for the result (default: fak/ and the run's id)", parseName),
});

const agents = underHeading('Agents', {
  backend: { ...choice(Backend.options, 'codex, claude or command (default: what is installed)'), placeholder: 'NAME' },
  model: value('NAME', "The model (default: the agent's own choice)", parseName),
  effort: { ...value('LEVEL', EffortChoice.options.join(', '), parseEffort), choices: EffortChoice.options },
  'agent-command': value('CMD', 'What the command backend runs, with the brief on stdin', parseCommand),
  reviewer: value('BACKEND[:MODEL]', 'Who reviews the result', parseReviewer),
  'no-review': toggle('Skip the review; only checks can then prove the work'),
  upstream: value('URL', "The API base URL of the run's backend", parseUpstream),
  policy: value('FILE', "Deny rules for agents' tool calls", (path) => resolve(parseName(path))),
});

const limits = underHeading('Limits', {
  'max-tokens': value('N', 'The cap for all agents together, such as 500k or 2M', parseTokens),
  'max-workers': value('N', 'How many agents there are, the lead included (default: 4)', parseInteger),
  'max-wall': value('DURATION', 'How long the run may take (default: 30m)', parseDuration),
  'max-repairs': value('N', 'Repair rounds for each assignment (default: 1)', (count) => parseInteger(count, 0)),
  'check-timeout': value('DURATION', 'How long one check may take (default: 10m)', parseDuration),
  'check-concurrency': value('N', 'How many checks may run at once', (count) => parseInteger(count, 1)),
  'wait-for-quota': toggle('Sleep until a spent quota is reset, and go on'),
});

export const environmentOptions = underHeading('Environment', {
  setup: value('CMD', 'A command that installs what the checks need', parseCommand),
  env: list('NAME', 'A variable that agents and checks may see', parseVariableName),
  withhold: list('NAME', 'A variable, file or port to keep out, even if tests want it', parseName),
  'allow-port': list('N', 'A port of this host that checks may reach', parsePort),
  'allow-read': list('PATH', 'A path in your home that agents and checks may read', parseReadablePath),
  network: choice(['none', 'setup', 'all'], 'What may reach the network (default: none)'),
  'no-sandbox': toggle('Run commands unconfined; the status records it'),
});

export const queueOption = underHeading('Other machines', {
  queue: value('URL', 'Have `fak worker` do the turns and checks, through this Redis (or none)', parseQueue),
});

const planning = underHeading('The plan', {
  attended: toggle('Record that someone is watching'),
  capabilities: {
    ...value('SET', 'Plan for a harness that is native or unsupported', (set) =>
      parseChoice(set.trim().toLowerCase() || 'native', CAPABILITIES),
    ),
    choices: CAPABILITIES,
  },
  strict: toggle('Exit 3 if the plan is degraded'),
});

/** The flags of every command that plans or starts a run. */
export const launchOptions = {
  ...work,
  ...agents,
  ...limits,
  ...environmentOptions,
  ...queueOption,
  ...planning,
  ...homeOption,
  ...jsonOption,
};
export type LaunchFlags = Flags<typeof launchOptions>;

const { backend: _backend, effort: _effort, ...correctableAgents } = agents;

/** The flags that may change when a run is resumed. */
export const correctionOptions = {
  'edits-checks': work['edits-checks'],
  'allow-failing': work['allow-failing'],
  'require-proof': work['require-proof'],
  ...correctableAgents,
  ...limits,
  ...environmentOptions,
  ...queueOption,
};

/** The flags that a server is given for all the runs that it starts. */
export const standingOptions = {
  ...underHeading('The work', { check: work.check, 'require-proof': work['require-proof'], holdout: work.holdout }),
  ...agents,
  ...limits,
  ...environmentOptions,
};

/** A file's name as the task would have agents work on those few letters, at the user's cost. */
function refuseFileName(argument: string): void {
  const word = argument.trim();
  const looksLikeFile = !/\s/.test(word) && /\/|\.[a-z]\w*[”’"']?$/i.test(word);
  if (!looksLikeFile && !existsSync(word)) return;
  const name = oneLine(word, 200);
  throw usageError(
    `"${name}" looks like a file's name, not a task. To read the task from it, use --task ${shellWord(name)}. If it is the task, use --task-text.`,
  );
}

async function readPipedTask(): Promise<string> {
  if (process.stdin.isTTY) printNote('Type the task, then Ctrl-D on a line of its own.');
  return (await import('../plan/document/read.ts')).readText('stdin', process.stdin);
}

/** `argument` is the task, for a command that takes it without a flag. */
export async function launchInput(flags: LaunchFlags, argument?: string): Promise<LaunchInput> {
  const [task, secondTask] = [argument, flags['task-text'], flags.task].filter((given) => given?.trim());
  if (secondTask) throw usageError('the task is given twice; give exactly one of --task FILE or its text');
  const { home, capabilities, strict, attended } = flags;
  const input = { settings: layerOf(flags), home, capabilities, strict, attended, onWarning: printWarning };
  if (task === '-') return { ...input, piped: await readPipedTask() };
  if (argument) refuseFileName(argument);
  return task === flags.task ? { ...input, taskFile: task } : { ...input, text: task };
}

export function layerOf(flags: LaunchFlags): Layer {
  const not = (flag: boolean | undefined) => (flag === undefined ? undefined : !flag);
  return {
    task_checks: flags.check,
    edits_checks: flags['edits-checks'],
    allow_failing: flags['allow-failing'],
    require_proof: flags['require-proof'],
    holdout: flags.holdout,
    attach: flags.attach,
    read_only: flags['read-only'],
    solo: flags.solo,
    best_of: flags['best-of'],
    rivals: flags.rival,
    first: flags.first,
    base: flags.base,
    branch: flags.branch,
    backend: flags.backend,
    model: flags.model,
    effort: flags.effort,
    agent_command: flags['agent-command'],
    reviewer: flags.reviewer,
    review: not(flags['no-review']),
    upstream: flags.upstream,
    policy: flags.policy,
    max_tokens: flags['max-tokens'],
    max_workers: flags['max-workers'],
    max_wall_ms: flags['max-wall'],
    max_repairs: flags['max-repairs'],
    check_timeout_ms: flags['check-timeout'],
    check_concurrency: flags['check-concurrency'],
    wait_for_quota: flags['wait-for-quota'],
    setup: flags.setup,
    env: flags.env,
    withhold: flags.withhold,
    allow_ports: flags['allow-port'],
    allow_read: flags['allow-read'],
    network: flags.network,
    queue: flags.queue,
    sandbox: not(flags['no-sandbox']),
  };
}
