import type { LogPage } from '../../app/log-page.ts';
import { byLog } from '../../app/logs.ts';
import type { Status } from '../../status/schema.ts';
import { shortDigest } from '../../support/digest.ts';
import { oneLine } from '../../support/text.ts';
import { STEP_ICONS, shownLines } from '../../view/transcript.ts';
import type { TranscriptPage, TranscriptTab } from '../protocol.ts';

/** One for each log. The page names a log by its key, and never by a path. */
export function transcriptTabs({ timeline }: Status): TranscriptTab[] {
  const turns = timeline.filter(({ role_id }) => role_id !== 'witness');
  return [...byLog(turns)].map(([path, { assignment, role_id, attempt, cause, reason, detail }]) => ({
    key: shortDigest(path),
    name: oneLine(assignment ?? role_id),
    remark: attempt !== null && attempt > 1 ? `attempt ${attempt}, ${cause}` : '',
    rejection: reason && reason !== 'blocked' ? oneLine(`${reason}. ${detail ?? ''}`, 600) : undefined,
  }));
}

export function logOfTab({ timeline }: Status, key: string): string | undefined {
  return [...byLog(timeline).keys()].find((path) => shortDigest(path) === key);
}

export function transcriptPage({ steps, next, hasMore }: LogPage): TranscriptPage {
  const shown = steps.map((step) => ({
    kind: step.kind,
    sign: STEP_ICONS[step.kind].sign,
    text: shownLines(step).join('\n'),
  }));
  return { steps: shown.filter(({ text }) => text), next, hasMore };
}
