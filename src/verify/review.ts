import { BYTES_PER_TOKEN } from '../gateway/estimator.ts';
import { grouped, oneLine, plural } from '../support/text.ts';
import type { History } from '../workspace/git/history.ts';
import type { Rejection } from './records.ts';
import { planReview } from './review-parts.ts';
import { reviewerBrief, type ShownEvidence, type TaskDescription } from './reviewer-brief.ts';
import { decides, holds } from './verdict.ts';

export interface ReviewerReply {
  accept: boolean;
  reason: string;
  rejected: { assignment: string; reason: string }[];
  remarks?: string[];
  title?: string;
}

/** What it takes to send a request and all those after it. The reviewer's own reading and thinking come on top. */
export interface ReviewCost {
  requests: number;
  tokens: number;
}

export interface ReviewRequest {
  prompt: string;
  /** All that the answer depends on: the prompt, less the checks that hold or are still running. */
  keptUnder: string;
  cost: ReviewCost;
}

/** Undefined when the reviewer gave no usable answer. */
export type AskReviewer = (request: ReviewRequest) => Promise<ReviewerReply | undefined>;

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

/** Says why a review is not begun, if it cannot end within the tokens that are left. */
export function tooLargeToReview({ requests, tokens }: ReviewCost, left: number): string | undefined {
  if (tokens <= left) return undefined;
  const cost = `It takes ${plural(requests, 'more request')} and at least ${grouped(tokens)} tokens`;
  return `The diff is too large to review within the cap. ${cost}, and ${grouped(Math.max(0, left))} are left.`;
}

/** Shows the reviewer every submission, in as many requests as that takes. One is accepted only if all its parts are. */
export async function review(
  history: History,
  evidence: ShownEvidence,
  task: TaskDescription,
  ask: AskReviewer,
): Promise<Review> {
  const { planned, requests } = await planReview(history, evidence.submissions);
  const briefBytes = Buffer.byteLength(reviewerBrief(task, evidence, []));
  const doubtful = evidence.checks.filter((check) => check.result !== null && decides(check) && !holds(check));
  const shown = evidence.submissions.map(({ id }) => id);
  const rejections = new Map<string, Rejection>();
  const unreviewed = new Set<string>();
  const replies: ReviewerReply[] = [];

  let sent = 0;
  for await (const parts of requests) {
    const unsent = planned.slice(sent++);
    const bytes = unsent.reduce((sum, request) => sum + briefBytes + request.bytes, 0);
    const reply = await ask({
      prompt: reviewerBrief(task, evidence, parts),
      keptUnder: reviewerBrief(task, { ...evidence, checks: doubtful }, parts),
      cost: { requests: unsent.length, tokens: Math.ceil(bytes / BYTES_PER_TOKEN) },
    });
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
