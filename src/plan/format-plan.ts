import { oneLine, printable } from '../support/text.ts';
import type { Plan } from './plan.ts';

export function formatPlan({ resolved }: Plan): string {
  const lines = [
    resolved.explanation.join(' '),
    ...resolved.degradations.map(
      ({ capability, required, available, reason }) =>
        `DEGRADED ${capability}: required=${required} available=${available} reason=${reason}`,
    ),
    ...(resolved.best_of ? [`RIVALS: ${resolved.best_of} agents each take the whole task`] : []),
    ...(resolved.solo && !resolved.best_of ? ['SOLO: one agent takes the whole task'] : []),
    ...(resolved.assignments ?? []).map(({ id, write, after }) => {
      const work = write.length > 0 ? `writes ${write.join(', ')}` : 'only reads';
      return `ASSIGNMENT ${id}: ${work}${after.length > 0 ? `; after ${after.join(', ')}` : ''}`;
    }),
    ...(resolved.checks ?? []).map((check) => `CHECK ${oneLine(check)}`),
  ];
  return lines.map((line) => `${printable(line).replaceAll('\n', ' ')}\n`).join('');
}
