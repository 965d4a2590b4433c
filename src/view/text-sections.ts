// What the plain texts of a run, a wave and a verification have in common.
import { oneLine, printable } from '../support/text.ts';
import type { Verdict } from '../verify/records.ts';
import { VERDICT_ICONS } from './status-icons.ts';
import type { TextLayout } from './text-layout.ts';

export function paintedVerdict(verdict: Verdict, { paint }: TextLayout): string {
  return paint('strong', paint(VERDICT_ICONS[verdict].tone, verdict));
}

export function warningLines(
  { warnings }: { warnings: readonly { code: string; message: string }[] },
  { paint, labelled, section }: TextLayout,
): string[] {
  const lines = warnings.flatMap(({ code, message }) =>
    labelled(2, '! ', `${oneLine(message, 1000)} (${oneLine(code)})`),
  );
  return section(paint('warn', 'Warnings'), lines);
}

/** The command stands alone and unwrapped, to be copied. */
export function nextLines(command: string | null, { paint, section }: TextLayout): string[] {
  return section('Next', command === null ? [] : [`  ${paint('busy', printable(command))}`]);
}
