import { oneLine } from '../support/text.ts';
import { diffForReview } from '../workspace/git/diff.ts';
import type { History } from '../workspace/git/history.ts';
import { noticesInDiff } from './notices.ts';
import type { Rejection } from './records.ts';
import { type ReviewPart, reviewerBrief, type TaskDescription } from './reviewer-brief.ts';
import type { Submission } from './submission.ts';
import type { Evidence } from './verify.ts';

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

export interface ReviewerReply {
  accept: boolean;
  reason: string;
  rejected: { assignment: string; reason: string }[];
  remarks?: string[];
  title?: string;
}

/** Undefined when the reviewer gave no usable answer. */
export type AskReviewer = (prompt: string) => Promise<ReviewerReply | undefined>;

/** A submission in neither list has no review. */
export interface Review {
  accepted: string[];
  rejections: Rejection[];
  reason: string;
  /** What it wants the user to know, although it rejects nothing for it. */
  remarks: string[];
  /** One line for the whole change, if one request showed all of it. */
  title?: string;
}

async function partsOf(history: History, { id, effect, findings }: Submission): Promise<ReviewPart[]> {
  const text = effect
    ? await diffForReview(history, effect.commit, effect.changes)
    : JSON.stringify({ findings: findings.sound, files_read: findings.read }, null, 1);
  const notices = effect ? noticesInDiff(text) : [];
  const kind = effect ? 'diff' : 'findings';
  const texts = cutToFit(text, REVIEW_PART_CHARACTERS);
  return texts.map((part, at) => ({ id, kind, text: part, number: at + 1, of: texts.length, notices }));
}

function packIntoRequests(parts: readonly ReviewPart[]): ReviewPart[][] {
  const requests: ReviewPart[][] = [];
  let room = 0;
  for (const part of parts) {
    if (part.text.length > room) {
      requests.push([]);
      room = REVIEW_PART_CHARACTERS;
    }
    requests.at(-1)?.push(part);
    room -= part.text.length;
  }
  return requests;
}

/** Shows the reviewer every submission, in as many requests as that takes. One is accepted only if all its parts are. */
export async function review(
  history: History,
  evidence: Evidence,
  task: TaskDescription,
  ask: AskReviewer,
): Promise<Review> {
  const allParts = await Promise.all(evidence.submissions.map((submission) => partsOf(history, submission)));
  const shown = evidence.submissions.map(({ id }) => id);
  const rejections = new Map<string, Rejection>();
  const unreviewed = new Set<string>();
  const replies: ReviewerReply[] = [];

  for (const parts of packIntoRequests(allParts.flat())) {
    const reply = await ask(reviewerBrief(task, evidence, parts));
    if (!reply) {
      for (const { id } of parts) unreviewed.add(id);
      continue;
    }
    const refusesAll = !reply.accept && reply.rejected.length === 0;
    const named = refusesAll ? parts.map(({ id }) => ({ assignment: id, reason: reply.reason })) : reply.rejected;
    for (const { assignment, reason } of named.filter((each) => shown.includes(each.assignment))) {
      const detail = `The reviewer refused it: ${oneLine(reason || reply.reason || 'no reason given.', 2000)}`;
      rejections.set(assignment, { assignment, reason: 'review_rejected', detail });
    }
    replies.push(reply);
  }
  return {
    accepted: shown.filter((id) => !rejections.has(id) && !unreviewed.has(id)),
    rejections: [...rejections.values()],
    reason: oneLine(replies.map(({ reason }) => reason).join(' '), 2000),
    remarks: [...new Set(replies.flatMap(({ remarks = [] }) => remarks))],
    title: replies.length === 1 ? replies[0]?.title : undefined,
  };
}
