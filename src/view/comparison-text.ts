import type { Arm, ArmName, Comparison } from '../app/comparison.ts';
import { grouped, plural } from '../support/text.ts';
import { duration, money } from './figures.ts';
import { layoutFor } from './text-layout.ts';

export function worstCaseText({ runs, tokens, cost }: { runs: number; tokens: number; cost: number }): string {
  const price = cost > 0 ? ` (${money(cost)} at your highest price, and cache reads on top)` : '';
  return `At worst this spends ${grouped(tokens)} tokens${price}: ${plural(runs, 'run')} with a cap of ${grouped(tokens / runs)} each.`;
}

export const armText = (arm: ArmName, best_of?: number): string =>
  arm === 'fleet' && best_of ? `best of ${best_of}` : arm;

export function comparisonText({ single, fleet, best_of, verdict, reason, speedup, token_ratio }: Comparison): string {
  const { paint, labelled } = layoutFor(process.stdout);
  const row = (name: string, arm: Arm): string[] => [
    name,
    `${arm.verified} of ${arm.runs.length}`,
    `${duration(arm.wall_ms)} (${arm.wall_range_ms.map(duration).join('–')})`,
    grouped(arm.counted_tokens),
    grouped(arm.cached_input_tokens),
    arm.cost === undefined ? '' : money(arm.cost),
  ];
  const rows = [
    ['', 'verified', 'time', 'tokens', 'cached', fleet.cost === undefined ? '' : 'cost'],
    row('single', single),
    row(armText('fleet', best_of), fleet),
  ];
  const widthOf = (column: number): number => Math.max(...rows.map((cells) => cells[column]?.length ?? 0));
  const table = rows.map((cells) =>
    cells
      .map((cell, column) => cell.padEnd(widthOf(column)))
      .join('  ')
      .trimEnd(),
  );
  const tone = ({ GAIN: 'good', NO_GAIN: 'bad', ABSTAIN: 'warn' } as const)[verdict];
  const ratios = `${speedup}× the speed${token_ratio === null ? '' : `, for ${token_ratio}× the tokens`}`;
  return `${[...table, '', `${paint('strong', paint(tone, verdict))}  ${ratios}`, ...labelled(0, '', reason)].join('\n')}\n`;
}
