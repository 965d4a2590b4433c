import type { Entry } from '../journal/events.ts';
import { JournalWriter } from '../journal/file.ts';
import { journalPath, type RunLocation, refPrefix } from '../journal/layout.ts';
import { loadRun } from '../journal/load.ts';
import { Leases } from '../lease/table.ts';
import { identify } from '../process/identity.ts';
import { branchOf, publish } from '../workspace/result/publish.ts';
import { branchFor } from './conclude.ts';
import type { Run } from './run.ts';
import { StillRunning } from './still-running.ts';

/**
 * Gives the branch of a contest to its winner. The winner's journal gets its last line once more, with the branch in
 * it, so that whatever is done with that run later finds the result there.
 */
export async function promote(contest: Run, winner: RunLocation): Promise<Entry<'finished'>> {
  const { repository } = contest;
  const leases = new Leases(repository.commonDir, winner.id, identify(process.pid));
  if (await leases.claim([])) throw new StillRunning(winner);
  try {
    const { stored, state } = loadRun(winner);
    const finished = state.ending as Entry<'finished'>;
    const { result, outcome } = finished;
    if (!result || branchOf(result.ref)) return finished;
    const ref = await publish(repository, {
      commit: result.commit,
      pin: `${refPrefix(winner.id)}result`,
      branch: branchFor(contest.state),
      earlier: contest.state.finished?.result,
    });
    const branch = branchOf(ref);
    if (!branch) return finished;
    const next = outcome.next.action === 'apply' ? { action: 'merge' as const, branch } : outcome.next;
    const promoted = { ...finished, result: { ...result, ref }, outcome: { ...outcome, next } };
    const writer = new JournalWriter(journalPath(winner), stored.lines);
    writer.append(promoted);
    writer.close();
    return promoted;
  } finally {
    leases.release();
  }
}
