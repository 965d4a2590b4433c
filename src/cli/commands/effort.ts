import { effortOf } from '../../app/effort.ts';
import { parseName } from '../../plan/values.ts';
import { EXIT, usageError } from '../../support/errors.ts';
import { goJson } from '../../support/json.ts';
import { effortDial } from '../../view/effort-dial.ts';
import { choice, type Flags, jsonOption, value } from '../options.ts';

export const usage = '--backend codex|claude --model NAME [--json]';
export const details = `
A level that a model lacks becomes the highest one below it.`;
export const examples = [
  ['fak effort --backend claude --model opus', 'Draw the dial'],
  ['fak effort --backend codex --model gpt-6-sol --json', 'List the levels for a script'],
];
export const options = {
  backend: choice(['codex', 'claude'], 'The agent'),
  model: value('NAME', 'The model, as the agent names it', parseName),
  ...jsonOption,
};

export async function run({ backend, model, json }: Flags<typeof options>): Promise<number> {
  if (!backend || !model) throw usageError(`give --backend and --model, as in: ${examples[0]?.[0]}`);
  const capabilities = await effortOf(backend, model);
  process.stdout.write(json ? goJson(capabilities) : effortDial(model, capabilities));
  return EXIT.ok;
}
