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
import {
  choice,
  describedAs,
  type Flags,
  homeOption,
  jsonOption,
  list,
  type Options,
  text,
  toggle,
  underHeading,
  value,
  without,
} from './options.ts';
import { printNote, printWarning } from './output.ts';

const CAPABILITIES = ['native', 'unsupported'] as const;

const EFFORT_HELP =
  "How hard agents think: low, medium, high, xhigh or max. ultracode is xhigh with sub-agents, and auto lets the lead choose (default: the agent's own)";

const work = underHeading('The work', {
  task: text('FILE', 'A task file (JSON or YAML), the task in words (.md or .txt), or - for stdin'),
  'task-text': text('TEXT', 'The task in words'),
  check: list(
    'CMD',
    "A command that must pass on the result. One that fails now is the strongest proof. With none here or in fak.yaml, the project's tests are used",
    parseCommand,
  ),
  'edits-checks': toggle('Let workers rewrite or remove tests, even those that fail now'),
  'allow-failing': toggle('Excuse tests of --check that failed before the change too, if others prove it'),
  'require-proof': choice(
    ['check', 'tests'],
    'The weakest proof that counts: check is your --check going from red to green, and tests is any test that fails without the change (default: a review counts too)',
  ),
  holdout: value(
    'DIR',
    'Tests that no agent can read: a directory outside the repository, laid over the result for the last checks',
    (path) => resolve(parseName(path)),
  ),
  attach: list('FILE', 'A file or an image for every agent', (path) => resolve(parseName(path))),
  'read-only': toggle('Report findings and change nothing'),
  solo: toggle('Give the whole task to one agent, with no lead'),
  'best-of': value(
    'N',
    `Give the whole task to N rival agents, ${MAX_RIVALS} at most, and keep the best result`,
    (count) => parseInteger(count, 1, MAX_RIVALS),
  ),
  rival: list('BACKEND[:MODEL]', "A rival's agent and model, such as claude:opus", parseRival),
  first: toggle('End the other rivals as soon as one is verified'),
  base: value('REF', 'Start from this commit (default: HEAD and your uncommitted files)', parseName),
  branch: value('NAME', "A new branch for the result (default: fak/ and the run's id)", parseName),
});

const agents = underHeading('Agents', {
  backend: {
    ...choice(Backend.options, 'The agent: codex, claude or command (default: codex if it is installed, else claude)'),
    placeholder: 'NAME',
  },
  model: value('NAME', "The model (default: the agent's own choice)", parseName),
  effort: { ...value('LEVEL', EFFORT_HELP, parseEffort), choices: EffortChoice.options },
  'agent-command': value('CMD', 'Use any program as the agent. It gets its instructions on stdin', parseCommand),
  reviewer: value(
    'BACKEND[:MODEL]',
    "Who reviews the result: codex or claude (default: the run's agent)",
    parseReviewer,
  ),
  'no-review': toggle('Skip the review; only checks can then prove the work'),
  upstream: value(
    'URL',
    "The provider's API base URL, as for a local model. No stored login is sent there (default: the agent's own)",
    parseUpstream,
  ),
  policy: value(
    'FILE',
    "Deny rules for agents' tool calls, in place of those that `fak guard --dump-policy` prints",
    (path) => resolve(parseName(path)),
  ),
});

const limits = underHeading('Limits', {
  'max-tokens': value(
    'N',
    'The cap on uncached input and output of all agents together, such as 500k or 2M (default: 65,536)',
    parseTokens,
  ),
  'max-workers': value('N', 'How many agents there are, the lead included (default: 4)', parseInteger),
  'max-wall': value('DURATION', 'How long the run may take (default: 30m)', parseDuration),
  'max-repairs': value('N', 'How often rejected work is sent back to its worker (default: 1)', (count) =>
    parseInteger(count, 0),
  ),
  'check-timeout': value('DURATION', 'How long one check may take (default: 10m)', parseDuration),
  'check-concurrency': value('N', 'How many checks may run at once (default: half the cores, from 2 to 4)', (count) =>
    parseInteger(count, 1),
  ),
  'wait-for-quota': toggle("When the provider's quota is spent, sleep until it is reset and go on"),
});

export const environmentOptions = underHeading('Environment', {
  setup: value('CMD', 'A command that prepares each copy for the checks, such as an install or a build', parseCommand),
  env: list('NAME', 'A variable of yours that agents and checks may see', parseVariableName),
  withhold: list('NAME', 'A variable, file or port to keep out, even if tests want it', parseName),
  'allow-port': list('N', 'A port of this host that checks may reach', parsePort),
  'allow-read': list('PATH', 'A path in your home that agents and checks may read', parseReadablePath),
  network: choice(
    ['none', 'setup', 'all'],
    'What may reach the network: nothing, only installs of dependencies, or every command (default: none)',
  ),
  'no-sandbox': toggle('Run commands unconfined, with your rights, your home and the network'),
});

export const queueOption = underHeading('Other machines', {
  queue: value(
    'URL',
    'Have `fak worker` on other machines do the work, through this Redis, such as redis://HOST:6379. With `none` it is done here',
    parseQueue,
  ),
});

const planning = underHeading('The plan', {
  attended: toggle('Only note in the plan that someone is watching'),
  capabilities: {
    ...value('SET', 'native, or unsupported to have the plan list what it would lack (default: native)', (set) =>
      parseChoice(set.trim().toLowerCase() || 'native', CAPABILITIES),
    ),
    choices: CAPABILITIES,
  },
  strict: toggle('Exit 3 if the plan lacks anything'),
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

/** A run that exists keeps its own settings, so the defaults of a launch would mislead. */
function withoutDefaults<Table extends Options>(options: Table): Table {
  const reworded = Object.entries(options).map(([name, option]) => [
    name,
    describedAs(option, option.describe.replace(/ \(default: .*\)$/, '')),
  ]);
  return Object.fromEntries(reworded) as Table;
}

/** The flags that may change when a run is resumed. */
export const correctionOptions = withoutDefaults({
  'edits-checks': work['edits-checks'],
  'allow-failing': work['allow-failing'],
  'require-proof': work['require-proof'],
  ...without(agents, 'backend', 'effort'),
  ...limits,
  ...environmentOptions,
  ...queueOption,
});

/** The flags that a server is given for all the runs that it starts. */
export const serverOptions = {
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
