import type { RunEvent } from '../journal/events.ts';
import { type Question, type Review, reviewQuestion } from '../run/briefs/replies.ts';
import { type Exhibit, reviewerBrief } from '../run/briefs/reviewer.ts';
import { oneLine } from '../support/text.ts';
import { diffForReview } from '../workspace/git/diff.ts';
import type { Evidence } from './examine.ts';
import { noticesInDiff } from './notices.ts';
import type { Rejection } from './records.ts';
import { type Submission, type Witness, withAttempts } from './submission.ts';

/** About 50,000 tokens: a request of this size leaves any current model room to read around and to think. */
export const REVIEW_PART_CHARACTERS = 200_000;

/** Cuts between files where it can, else between lines, else anywhere. Nothing is left out. */
export function cutToFit(text: string, size: number): string[] {
  const parts: string[] = [];
  for (let rest = text; rest.length > 0; ) {
    const room = rest.slice(0, size).replace(/\p{Cs}$/u, '');
    const breaks = [room.lastIndexOf('\ndiff --git ') + 1, room.lastIndexOf('\n') + 1];
    const end = rest.length <= size ? size : (breaks.find((at) => at > size / 2) ?? room.length);
    parts.push(rest.slice(0, end));
    rest = rest.slice(end);
  }
  return parts;
}

async function exhibitsOf({ history }: Witness, { id, effect, attempt }: Submission): Promise<Exhibit[]> {
  const { findings = [], read = [] } = attempt.readBack ?? {};
  const text = effect
    ? await diffForReview(history, effect.commit, effect.changes)
    : JSON.stringify({ findings, files_read: read }, null, 1);
  const notices = effect ? noticesInDiff(text) : [];
  const parts = cutToFit(text, REVIEW_PART_CHARACTERS);
  return parts.map((part, at) => ({
    id,
    kind: effect ? 'diff' : 'findings',
    text: part,
    part: [at + 1, parts.length],
    notices,
  }));
}

function pack(exhibits: readonly Exhibit[]): Exhibit[][] {
  const requests: Exhibit[][] = [];
  let room = 0;
  for (const exhibit of exhibits) {
    if (exhibit.text.length > room) {
      requests.push([]);
      room = REVIEW_PART_CHARACTERS;
    }
    requests.at(-1)?.push(exhibit);
    room -= exhibit.text.length;
  }
  return requests;
}

/** Shows the reviewer every piece, in as many requests as that takes. A piece is accepted only if all its parts are. */
export async function review(
  witness: Witness,
  evidence: Evidence,
  ask: (question: Question<Review>) => Promise<Review | undefined>,
): Promise<Extract<RunEvent, { type: 'reviewed' }>> {
  const { state } = witness;
  const { pieces, checks, notices, result } = evidence;
  const requests = pack((await Promise.all(pieces.map((piece) => exhibitsOf(witness, piece)))).flat());
  const shown = pieces.map(({ id }) => id);
  const rejections = new Map<string, Rejection>();
  const unreviewed = new Set<string>();
  const reasons: string[] = [];

  for (const exhibits of requests) {
    const prompt = reviewerBrief({
      state,
      standing: shown,
      exhibits,
      notices,
      result: result.commit,
      checks: checks.map((check) => ({
        ...check,
        base: check.base.state,
        result: check.result.state,
        tail: check.result.tail,
      })),
    });
    const attempts = pieces.map(({ attempt }) => attempt.attempt).join();
    const reply = await ask({ ...reviewQuestion([...state.assignments.keys()]), prompt, occasion: attempts });
    if (!reply) {
      for (const { id } of exhibits) unreviewed.add(id);
      continue;
    }
    const refusesAll = !reply.accept && reply.rejected.length === 0;
    const named = refusesAll ? exhibits.map(({ id }) => ({ assignment: id, reason: reply.reason })) : reply.rejected;
    for (const { assignment, reason } of named.filter((each) => shown.includes(each.assignment))) {
      const detail = `The reviewer refused it: ${oneLine(reason || reply.reason || 'no reason given.', 2000)}`;
      rejections.set(assignment, { assignment, reason: 'review_rejected', detail });
    }
    reasons.push(reply.reason);
  }
  const accepted = shown.filter((id) => !rejections.has(id) && !unreviewed.has(id));
  return {
    type: 'reviewed',
    shown: Object.fromEntries(pieces.map(({ id, attempt }) => [id, attempt.attempt])),
    accepted,
    rejections: withAttempts([...rejections.values()], pieces),
    reason: oneLine(reasons.join(' '), 2000),
  };
}
