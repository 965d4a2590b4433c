import { type EffortCapabilities, LEVELS } from '../plan/effort.ts';
import { paintFor } from './paint.ts';

/** A bar for each effort level that a model takes. */
export function effortDial(model: string, { supported, default: usual, source }: EffortCapabilities): string {
  if (!supported) return `No effort levels are known for ${model}, so a level is passed on as it is given.\n`;
  const paint = paintFor(process.stdout);
  const rows = supported.map((level) => {
    const name = level.padEnd(10);
    if (level === 'ultracode') return paint('special', `${name} ${'██'.repeat(LEVELS.length)}  xhigh, with sub-agents`);
    const height = LEVELS.indexOf(level);
    const bar = paint('busy', '██'.repeat(height)) + paint('quiet', '░░'.repeat(LEVELS.length - height));
    return `${name} ${bar}${level === usual ? '  default' : ''}`;
  });
  const title =
    source === 'codex-fallback' ? `${model} is not in Codex's catalogue; these are the usual levels` : model;
  return `${paint('strong', title)}\n${rows.map((row) => `  ${row}\n`).join('')}`;
}
