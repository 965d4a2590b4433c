import { type AssignmentRecord, currentAttempt } from '../journal/assignment-record.ts';
import { sentBackByLead } from '../journal/repairs.ts';
import type { RunState } from '../journal/state.ts';
import { isWaived } from '../journal/waivers.ts';
import { type AgentChoice, mayEditChecks } from '../plan/roles.ts';
import { Stop } from '../support/stop.ts';
import type { DeclaredCheck } from '../verify/checks.ts';
import { expectedEvidence } from '../verify/expected-evidence.ts';
import { type Review, type ReviewCost, review, tooLargeToReview } from '../verify/review.ts';
import type { ShownEvidence, TaskDescription } from '../verify/reviewer-brief.ts';
import { isEnough, proofOf } from '../verify/verdict.ts';
import type { Evidence } from '../verify/verify.ts';
import { askAgent } from './ask-agent.ts';
import { messagesForReview, taskWithMessages } from './briefs/messages.ts';
import { reviewQuestion } from './briefs/replies.ts';
import type { Run } from './run.ts';
import { ofAttempts, type SubmittedAttempt } from './submissions.ts';

/** About what a reviewer spends beside the text that it is sent. */
const REVIEWERS_OWN_TOKENS = 10_000;
/** A review that is begun early may be wasted. The cap must have room for it, a repair and another review. */
const ROOM_FOR_EARLY_REVIEW = 3;
const TOO_LARGE_REMEDY = 'Raise the cap, or resume with --no-review.';

export function describeAssignment(state: RunState, record: AssignmentRecord): TaskDescription['assignments'][number] {
  const { spec, attempts } = record;
  const shown = sentBackByLead(record) ?? currentAttempt(record);
  return {
    ...spec,
    userMessages: messagesForReview(state, spec.id),
    mayEditChecks:
      mayEditChecks(state.settings, spec) || attempts.some((attempt) => isWaived(attempt, 'checks_edited')),
    refusals: attempts
      .filter((attempt) => attempt !== shown)
      .flatMap(({ rejection }) => (rejection?.reason === 'review_rejected' ? rejection.detail : [])),
  };
}

function describeTask(state: RunState): TaskDescription {
  const assignments = [...state.assignments.values()].map((record) => describeAssignment(state, record));
  return { text: taskWithMessages(state), assignments };
}

const tokensLeft = ({ settings, spend }: RunState): number => settings.max_tokens - spend.counted();

/** A review that cannot end within the cap is not begun. */
export function stopIfTooLarge(state: RunState, cost: ReviewCost, remedy = 'Raise the cap.'): void {
  const why = tooLargeToReview(cost, tokensLeft(state));
  if (!why) return;
  const stop = new Stop('token_cap', `${why} ${remedy}`);
  stop.leastCap = state.spend.counted() + cost.tokens;
  throw stop;
}

/** The review of one combination of work. An answer is kept under the tree, the reviewer and the notices. */
export class WorkReview {
  readonly #run: Run;
  readonly #reviewer: AgentChoice;
  readonly #submissions: SubmittedAttempt[];
  /** Those whose review the user has not waived. */
  readonly #open: SubmittedAttempt[];
  readonly #shown: Record<string, number>;
  readonly #dropped = new AbortController();
  #early?: Promise<Review | undefined>;

  constructor(run: Run, reviewer: AgentChoice, submissions: SubmittedAttempt[]) {
    this.#run = run;
    this.#reviewer = reviewer;
    this.#submissions = submissions;
    this.#open = submissions.filter(({ attempt }) => !isWaived(attempt, 'review_rejected'));
    this.#shown = Object.fromEntries(submissions.map(({ id, attempt }) => [id, attempt.attempt]));
  }

  /**
   * A review usually follows the checks, so that no tokens go to work that they reject. This begins it while they run,
   * if they are slow and a wasted review would cost little.
   */
  beginBeside(checks: readonly DeclaredCheck[]): void {
    const run = this.#run;
    // In a group, other runs need the same tokens, and use the time.
    if (this.#open.length === 0 || run.group) return;
    const dropped = this.#dropped.signal;
    const dropIfCostly = ({ requests, tokens }: ReviewCost): void => {
      const isCheap =
        requests === 1 && (tokens + REVIEWERS_OWN_TOKENS) * ROOM_FOR_EARLY_REVIEW <= tokensLeft(run.state);
      if (!isCheap) this.#dropped.abort();
      dropped.throwIfAborted();
    };
    this.#early = expectedEvidence(run.verifier, this.#submissions, checks)
      .then((expected) => expected && this.#ask({ ...run, dropped }, expected, dropIfCostly))
      // What is wrong with the reviewer shows again when it is asked after the checks.
      .catch(() => undefined);
  }

  /** Ends a review that was begun early, and returns once its agent has gone. */
  async drop(): Promise<void> {
    this.#dropped.abort();
    await this.#early;
  }

  /** An early review stands unless the checks have noticed something. Returns whether the reviewer rejected anything. */
  async finish(evidence: Evidence): Promise<boolean> {
    const { state, journal } = this.#run;
    if (this.#open.length === 0) return false;
    journal.enter('reviewing');
    const early = await this.#early;
    const { rejections, ...said } = early?.rejections.length
      ? early
      : await this.#ask(this.#run, evidence, (cost) => stopIfTooLarge(state, cost, TOO_LARGE_REMEDY));
    const standing = ofAttempts(rejections, this.#open).map((rejection) => {
      const hasProof = isEnough(proofOf(rejection.assignment, evidence, false), state.settings.require_proof);
      return hasProof ? rejection : { ...rejection, unsoundAnyway: true };
    });
    journal.record({ type: 'reviewed', shown: this.#shown, ...said, rejections: standing });
    return standing.length > 0;
  }

  #ask(run: Run, evidence: ShownEvidence, beforeAsking: (cost: ReviewCost) => void): Promise<Review> {
    const { state, history } = run;
    const form = {
      ...reviewQuestion([...state.assignments.keys()]),
      occasion: JSON.stringify([this.#reviewer, this.#shown, evidence.result.tree]),
      tree: evidence.result,
    };
    return review(history, evidence, describeTask(state), async ({ prompt, keptUnder, cost }) => {
      const question = { ...form, prompt, keptUnder, beforeAsking: () => beforeAsking(cost) };
      const reply = await askAgent(run, 'reviewer', this.#reviewer, question);
      return 'answer' in reply ? reply.answer : undefined;
    });
  }
}
