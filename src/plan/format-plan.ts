import { oneLine, printable } from '../support/text.ts';
import type { Plan } from './plan.ts';

/** JSON as Go prints it, byte for byte: indented, and safe to paste into HTML. */
export function formatJson(value: unknown): string {
  const escape = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return `${JSON.stringify(value, null, 2).replace(/[<>&\u2028\u2029]/g, escape)}\n`;
}

export function formatPlan({ resolved }: Plan): string {
  const lines = [
    resolved.explanation.join(' '),
    ...resolved.degradations.map(
      ({ capability, required, available, reason }) =>
        `DEGRADED ${capability}: required=${required} available=${available} reason=${reason}`,
    ),
    ...(resolved.solo ? ['SOLO: one agent takes the whole task'] : []),
    ...(resolved.assignments ?? []).map(({ id, write, after }) => {
      const work = write.length > 0 ? `writes ${write.join(', ')}` : 'only reads';
      return `ASSIGNMENT ${id}: ${work}${after.length > 0 ? `; after ${after.join(', ')}` : ''}`;
    }),
    ...(resolved.checks ?? []).map((check) => `CHECK ${oneLine(check)}`),
  ];
  return lines.map((line) => `${printable(line).replaceAll('\n', ' ')}\n`).join('');
}
