import type { Flags, Options } from './options.ts';

/** What a file in commands/ exports. */
export interface Command {
  /** What follows the command's name, such as `[RUN] [flags]`. */
  usage: string;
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

/** In the order of the help: everyday commands first. */
// biome-ignore format: one line for each command
export const COMMANDS: CommandEntry[] = [
  ['ultracode', 'Print the plan for a task, or start it detached with --launch', () => import('./commands/ultracode.ts')],
  ['effort', 'Show the effort levels that a model takes', () => import('./commands/effort.ts')],
  ['audit verify', 'Check that an audit log is as it was written', () => import('./commands/audit-verify.ts')],
  ['orchestration plan', 'Print the plan for a task under any profile', () => import('./commands/plan.ts')],
  ['completion', 'Print the completion script for bash or zsh', () => import('./commands/completion.ts')],
];

/** The command that these words start with. */
export function findCommand(argv: string[]): CommandEntry | undefined {
  const named = (words: number) => COMMANDS.find(([name]) => name === argv.slice(0, words).join(' '));
  return named(2) ?? named(1);
}
