import { dumpPolicy } from '../../policy/policy.ts';
import { EXIT, usageError } from '../../support/errors.ts';
import { chosenPolicy, guardOptions, runGuarded } from '../guarded.ts';
import { type Flags, toggle } from '../options.ts';

export const usage = '[flags] -- codex|claude [ARGS]';
export const details = `
The agent keeps your login, settings, permissions and files: this is no sandbox. When it ends, what it spent goes to
stderr, and the exit code is its own.`;
export const examples = [
  ['fak guard --max-tokens 500k -- codex', 'Work as usual, under a cap'],
  ['fak guard --max-duration 20m --audit audit.jsonl -- claude -p "Fix the tests"', 'Limit and record one task'],
  ['fak guard --dump-policy > policy.json', 'Start a policy of your own'],
];
export const options = { ...guardOptions, 'dump-policy': toggle('Print the tool-call policy and start nothing') };
export const maxPositionals = Number.POSITIVE_INFINITY;
export const flagsFirst = true;

export async function run(flags: Flags<typeof options>, command: string[]): Promise<number> {
  if (flags['dump-policy']) {
    process.stdout.write(dumpPolicy(await chosenPolicy(flags)));
    return EXIT.ok;
  }
  if (command.length === 0) throw usageError(`give the agent's command after --, as in: ${examples[0]?.[0]}`);
  return runGuarded(flags, command);
}
