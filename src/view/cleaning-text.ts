import type { Cleaning, KeepReason } from '../run/clean.ts';
import { listed, plural } from '../support/text.ts';
import { shortRunId } from './wording.ts';

const REASONS: Record<KeepReason, string> = {
  running: 'still running',
  stopped: 'that stopped and can be resumed',
  blocked: 'with a question that waits for your answer',
  unapplied: 'with a result that was never applied or merged',
  altered: 'with an altered journal',
  newer: 'from a newer fak',
};

function size(bytes: number): string {
  const power = Math.min(3, Math.max(1, Math.floor(Math.log2(bytes) / 10)));
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${['KB', 'MB', 'GB'][power - 1]}`;
}

export function cleaningText({ cleaned, kept, removed_refs, freed_bytes }: Cleaning): string {
  const freed = `Freed ${size(freed_bytes)}`;
  const removed = `the workspaces and logs of ${plural(cleaned.length, 'run')}, and ${plural(removed_refs, 'ref')}`;
  const lines = [cleaned.length > 0 ? `${freed}: ${removed}.` : `${freed}; there was no run to clean.`];
  for (const [reason, words] of Object.entries(REASONS)) {
    const ids = kept.filter((run) => run.reason === reason).map(({ run_id }) => shortRunId(run_id));
    if (ids.length > 0) lines.push(`Kept ${plural(ids.length, 'run')} ${words}: ${listed(ids)}`);
  }
  if (kept.some(({ reason }) => reason !== 'running' && reason !== 'newer'))
    lines.push('With --all, only running runs are kept. No branch is ever deleted.');
  return `${lines.join('\n')}\n`;
}
