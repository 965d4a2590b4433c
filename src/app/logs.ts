import type { TranscriptStep } from '../agents/contract.ts';
import type { RunLocation } from '../journal/layout.ts';
import { wasCleaned } from '../status/cleaned.ts';
import { unknownAssignment } from '../status/find.ts';
import { LiveRun } from '../status/live.ts';
import type { Span, Status } from '../status/schema.ts';
import { RunWatcher } from '../status/watch.ts';
import { findJournalledRun, type RunQuery } from './find-run.ts';
import { type LogPage, readLogPage } from './log-page.ts';

const POLL_MS = 200;

/** The next few steps of a turn, or the fact that its work was rejected. */
export interface LogItem {
  turn: Span;
  steps: TranscriptStep[];
  rejected?: true;
}

/** Reads one turn's log, each time from where it left off. */
class TurnLog {
  #offset = 0;
  #rejectionReported = false;

  async *readOn(path: string, turn: Span, last: boolean): AsyncGenerator<LogItem> {
    let page: LogPage;
    do {
      page = await readLogPage(path, this.#offset, !last);
      this.#offset = page.next;
      yield { turn, steps: page.steps };
    } while (page.hasMore);
    if (turn.reason && !this.#rejectionReported) {
      this.#rejectionReported = true;
      yield { turn, steps: [], rejected: true };
    }
  }
}

/**
 * The steps of a run's turns, or of those of one assignment or role. With `follow` they go on until the run ends.
 * Only one page of one log is held at a time.
 */
export async function readLogs(
  query: RunQuery,
  { only, follow }: { only?: string; follow?: boolean },
): Promise<{ cleaned: boolean; items: AsyncGenerator<LogItem> }> {
  const { location, status } = await findJournalledRun(query);
  const first = await status();
  if (only !== undefined) refuseUnknown(only, first);
  const logs = new Map<string, TurnLog>();

  async function* unread({ timeline }: Status, last: boolean): AsyncGenerator<LogItem> {
    const turns = timeline.filter((turn) => only === undefined || turn.assignment === only || turn.role_id === only);
    for (const [path, turn] of byLog(turns)) {
      const log = logs.get(path) ?? new TurnLog();
      logs.set(path, log);
      yield* log.readOn(path, turn, last);
    }
  }
  async function* items(): AsyncGenerator<LogItem> {
    if (follow) for await (const now of whileRunning(location)) yield* unread(now, false);
    yield* unread(follow ? await status() : first, true);
  }
  return { cleaned: wasCleaned(first), items: items() };
}

/** The run's status, again and again until it has ended. */
async function* whileRunning(location: RunLocation): AsyncGenerator<Status> {
  const watcher = new RunWatcher(location);
  const live = watcher.state && new LiveRun(location, watcher.state);
  while (live && watcher.running) {
    yield live.status();
    await watcher.untilEnded(() => {}, AbortSignal.timeout(POLL_MS));
  }
}

function refuseUnknown(name: string, { assignments, timeline, state }: Status): void {
  const ids = assignments.map(({ id }) => id);
  const roles = ['lead', 'reviewer', ...timeline.map(({ role_id }) => role_id)];
  const stillSplitting = state === 'running' && ids.length === 0;
  if (stillSplitting || ids.includes(name) || roles.includes(name)) return;
  throw unknownAssignment(name, ids);
}

/** Turns can share a log. The reviewer's log is placed at its last turn, so that it follows the work that it reviews. */
export function byLog(turns: Span[]): Map<string, Span> {
  const found = new Map<string, Span>();
  for (const turn of turns) {
    if (turn.log_path === null) continue;
    if (turn.role_id === 'reviewer') found.delete(turn.log_path);
    found.set(turn.log_path, turn);
  }
  return found;
}
