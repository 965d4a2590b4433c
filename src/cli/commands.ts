import type { Flags, Options } from './options.ts';

/** What a file in commands/ exports. */
export interface Command {
  /** What follows the command's name, such as `[RUN] [flags]`. */
  usage: string;
  /** The help's paragraphs below the summary. They are wrapped again to fit the terminal. */
  details?: string;
  /** Whole command lines, each with what it does. */
  examples: string[][];
  options: Options;
  /** How many words it takes beside flags, those after `--` included. None by default. */
  maxPositionals?: number;
  /** Flags end at the first other word. */
  flagsFirst?: boolean;
  /** Returns the exit code. */
  run(flags: Flags<Options>, positionals: string[]): Promise<number>;
}

export type CommandEntry = [name: string, summary: string, load: () => Promise<Command>];

/** Each of these is also `fak ultracode NAME`. */
// biome-ignore format: one line for each command
const RUN_COMMANDS: CommandEntry[] = [
  ['verify', 'Judge a change that anyone made, with no agent and no tokens', () => import('./commands/verify.ts')],
  ['run', 'Give a task to agents, and follow it to its verdict', () => import('./commands/run.ts')],
  ['wave', 'Work through a backlog: one run, branch and verdict for each item', () => import('./commands/wave.ts')],
  ['status', 'Show what a run did and what to type next', () => import('./commands/status.ts')],
  ['diff', 'Show what a run changed', () => import('./commands/diff.ts')],
  ['land', "Put a run's result on your branch as it is now, checked there", () => import('./commands/land.ts')],
  ['apply', "Lay a run's result on your working tree", () => import('./commands/apply.ts')],
  ['logs', 'Read what the agents said and ran', () => import('./commands/logs.ts')],
  ['report', "Write a run up as one page, or as a pull request's body", () => import('./commands/report.ts')],
  ['message', 'Speak to the workers while they work, answer one, or ask for more', () => import('./commands/message.ts')],
  ['resume', 'Go on after a stop, answer a worker, or ask for more', () => import('./commands/resume.ts')],
  ['accept', 'Waive the rule that rejected some work, and judge it again', () => import('./commands/accept.ts')],
  ['cancel', 'Stop a run and keep its work', () => import('./commands/cancel.ts')],
  ['wait', 'Follow a run in the background to its verdict', () => import('./commands/wait.ts')],
  ['split', 'Ask only the lead, and print a task file to edit', () => import('./commands/split.ts')],
  ['list', 'List the runs of this repository', () => import('./commands/list.ts')],
  ['health', 'Show how runs, models and repairs have fared', () => import('./commands/health.ts')],
  ['bench', 'Run a task solo and as a fleet, and say which was better', () => import('./commands/bench.ts')],
  ['init', "Find the project's tests, try them, and write fak.yaml", () => import('./commands/init.ts')],
  ['clean', 'Remove the workspaces, logs and refs of finished runs', () => import('./commands/clean.ts')],
  ['demo', 'Watch a whole run on a scripted model, with no account', () => import('./commands/demo.ts')],
];

// biome-ignore format: one line for each command
export const COMMANDS: CommandEntry[] = [
  ...RUN_COMMANDS,
  ['ultracode', 'Print the plan for a task, or start it in the background', () => import('./commands/ultracode.ts')],
  ['ui', 'Watch runs and decide on them, on a page in your browser', () => import('./commands/ui.ts')],
  ['mcp', 'Give an agent these commands as tools, over MCP', () => import('./commands/mcp.ts')],
  ['hook', 'Send an agent back when its change breaks or loses a test', () => import('./commands/hook.ts')],
  ['doctor', 'Check that a run can work here, and say what to mend', () => import('./commands/doctor.ts')],
  ['worker', 'Lend this machine to runs elsewhere', () => import('./commands/worker.ts')],
  ['effort', 'Show the effort levels that a model takes', () => import('./commands/effort.ts')],
  ['guard', 'Run codex or claude under a token cap, a policy and an audit log', () => import('./commands/guard.ts')],
  ['accounts launch', 'Start Claude Code under the guard, with ultracode on', () => import('./commands/accounts-launch.ts')],
  ['audit verify', 'Check that an audit log is as it was written', () => import('./commands/audit-verify.ts')],
  ['orchestration plan', 'Print the plan for a task under any profile', () => import('./commands/plan.ts')],
  ['orchestration status', 'The same as status', () => import('./commands/status.ts')],
  ['completion', 'Print the completion script for bash or zsh', () => import('./commands/completion.ts')],
];

/** What fak starts itself for. They are in no help. */
const INTERNAL: CommandEntry[] = [
  ['internal trim', '', () => import('./commands/trim.ts')],
  ['internal operate', '', () => import('./commands/operate.ts')],
  ['internal reap', '', () => import('./commands/reap.ts')],
  ['internal supervise', '', () => import('./commands/supervise.ts')],
];

/** Every way to type a command that is in the help. */
export const SPELLINGS = new Map([
  ...COMMANDS.map((entry) => [entry[0], entry] as const),
  ...RUN_COMMANDS.map((entry) => [`ultracode ${entry[0]}`, entry] as const),
]);

/** The commands that can follow a word such as `orchestration`. */
export function commandsUnder(word: string): CommandEntry[] {
  return [...SPELLINGS].filter(([spelling]) => spelling.startsWith(`${word} `)).map(([, entry]) => entry);
}

/** The command that these words start with, its name as it was typed, and the words after it. */
export function findCommand(argv: string[]): { entry: CommandEntry; typed: string; args: string[] } | undefined {
  for (const length of [2, 1]) {
    const typed = argv.slice(0, length).join(' ');
    const entry = SPELLINGS.get(typed) ?? INTERNAL.find(([name]) => name === typed);
    if (entry) return { entry, typed, args: argv.slice(length) };
  }
  return undefined;
}
