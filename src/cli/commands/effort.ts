import chalk, { Chalk } from 'chalk';
import * as z from 'zod';
import {
  bareModelName,
  type EffortCapabilities,
  effortCapabilities,
  LEVELS,
  WITHOUT_XHIGH,
} from '../../plan/effort.ts';
import { parseName } from '../../plan/values.ts';
import { EXIT, usageError } from '../../support/errors.ts';
import { goJson } from '../../support/json.ts';
import { choice, type Flags, jsonOption, value } from '../options.ts';

export const usage = '--backend codex|claude --model NAME [--json]';
export const examples = [
  ['fak effort --backend claude --model opus', 'Draw the dial'],
  ['fak effort --backend codex --model gpt-6-sol --json', 'List the levels for a script'],
];
export const options = {
  backend: choice(['codex', 'claude'], 'The agent'),
  model: value('NAME', 'The model', parseName),
  ...jsonOption,
};

export async function run({ backend, model, json }: Flags<typeof options>): Promise<number> {
  if (!backend || !model) throw usageError(`give --backend and --model, as in: ${examples[0]?.[0]}`);
  const known = effortCapabilities(backend, model);
  const capabilities = backend === 'codex' && !known.supported ? await askCodex(model) : known;
  process.stdout.write(json ? goJson(capabilities) : drawDial(model, capabilities));
  return EXIT.ok;
}

const CodexCatalogue = z.object({
  models: z.array(
    z.object({
      slug: z.string(),
      default_reasoning_level: z.string().nullish(),
      supported_reasoning_levels: z.array(z.object({ effort: z.string() })),
    }),
  ),
});

/** Codex carries a catalogue of its models, which is newer than our table. */
async function askCodex(model: string): Promise<EffortCapabilities> {
  const { execa } = await import('execa');
  const models = await execa('codex', ['debug', 'models', '--bundled'], { stdin: 'ignore', timeout: 10_000 })
    .then(({ stdout }) => CodexCatalogue.parse(JSON.parse(stdout)).models)
    .catch(() => []);
  const entry = models.find(({ slug }) => slug === bareModelName(model));
  if (!entry) return { supported: WITHOUT_XHIGH, default: null, source: 'codex-fallback' };
  return {
    supported: LEVELS.filter((level) => entry.supported_reasoning_levels.some(({ effort }) => effort === level)),
    default: LEVELS.find((level) => level === entry.default_reasoning_level) ?? null,
    source: 'codex-cli',
  };
}

function drawDial(model: string, { supported, default: usual, source }: EffortCapabilities): string {
  if (!supported) return `No effort levels are known for ${model}, so a level is passed on as it is given.\n`;
  const paint = process.env.NO_COLOR ? new Chalk({ level: 0 }) : chalk;
  const rows = supported.map((level) => {
    const name = level.padEnd(10);
    if (level === 'ultracode') return paint.magenta(`${name} ${'██'.repeat(LEVELS.length)}  xhigh, with sub-agents`);
    const height = LEVELS.indexOf(level);
    const bar = paint.cyan('██'.repeat(height)) + paint.dim('░░'.repeat(LEVELS.length - height));
    return `${name} ${bar}${level === usual ? '  default' : ''}`;
  });
  const title =
    source === 'codex-fallback' ? `${model} is not in Codex's catalogue; these are the usual levels` : model;
  return `${paint.bold(title)}\n${rows.map((row) => `  ${row}\n`).join('')}`;
}
