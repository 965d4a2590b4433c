// What the plain texts of a run, a wave and a verification have in common.

import { oneLine, printable } from '../support/text.ts';
import type { Warning } from '../support/warning.ts';
import type { Verdict } from '../verify/records.ts';
import { noticesToShow } from './notices.ts';
import { VERDICT_ICONS } from './status-icons.ts';
import type { TextLayout } from './text-layout.ts';
import { shortRunId } from './wording.ts';

const LONGEST_TITLE = 70;
const MOST_NOTICES = 8;

export function paintedVerdict(verdict: Verdict, { paint }: TextLayout): string {
  return paint('strong', paint(VERDICT_ICONS[verdict].tone, verdict));
}

/** A verdict, or `running` while there is none, and then what it is about. The reason follows on a line of its own. */
export function headLines(
  { state, outcome }: { state: string; outcome: { verdict: Verdict; reason: string } },
  { title, id }: { title: string; id: string },
  layout: TextLayout,
): string[] {
  const { paint, wrap } = layout;
  const word = state === 'running' ? paint('strong', paint('busy', state)) : paintedVerdict(outcome.verdict, layout);
  const about = `${oneLine(title, LONGEST_TITLE)}${paint('quiet', `${title && ' · '}${oneLine(shortRunId(id))}`)}`;
  return [`${word}  ${about}`, ...wrap(oneLine(outcome.reason, 1000), 0)];
}

export function noticeLines(notices: readonly string[], { paint, labelled, section }: TextLayout): string[] {
  const lines = noticesToShow(notices, MOST_NOTICES).flatMap((notice) => labelled(2, '• ', oneLine(notice, 400)));
  return section(paint('warn', 'Noticed'), lines);
}

export function warningLines(
  { warnings, state, stopped }: { warnings: readonly Warning[]; state: string; stopped: string | null },
  { paint, labelled, section }: TextLayout,
): string[] {
  // That the default cap may be too low is no news once the work has ended under it.
  const endedUnderTheCap = state !== 'running' && state !== 'planned' && !stopped;
  const lines = warnings
    .filter(({ code }) => code !== 'preset_cap' || !endedUnderTheCap)
    .flatMap(({ code, message }) => labelled(2, '! ', `${oneLine(message, 1000)} (${oneLine(code)})`));
  return section(paint('warn', 'Warnings'), lines);
}

/** The command stands alone and unwrapped, to be copied. */
export function nextLines(command: string | null, { paint, section }: TextLayout): string[] {
  return section('Next', command === null ? [] : [`  ${paint('busy', printable(command))}`]);
}
