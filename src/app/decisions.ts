// What the page in the browser lets the user decide about a run or a wave. It can raise the cap and waive a rejection. To
// loosen anything else, such as the sandbox, takes the terminal.
import type { WaveStatus } from '../batch/wave/schema.ts';
import { StoredJournal } from '../journal/file.ts';
import { readGroup } from '../journal/group.ts';
import type { RunLocation } from '../journal/layout.ts';
import { wasCleaned } from '../status/cleaned.ts';
import { openQuestions } from '../status/questions.ts';
import type { Status } from '../status/schema.ts';
import { groupBy } from '../support/collections.ts';
import type { NextStep } from '../support/next-step.ts';
import { isSound } from '../verify/verdict.ts';
import type { Repository } from '../workspace/git/git.ts';
import { contains, HEADS } from '../workspace/result/publish.ts';
import { neededFromUser } from './watch.ts';

/** `run` is the run or the wave that it acts on. The other keys say exactly what the user agrees to. */
export type Decision = { run: string } & (
  | { kind: 'answer'; asker: string; assignment?: string; attempt?: number; question: string }
  | { kind: 'accept'; assignment?: string; waivers: Status['waivable']; commits: (string | null)[] }
  | { kind: 'raise_cap'; proposedCap: string }
  | { kind: 'resume' }
  /** `proposedCap` is set if an earlier landing reached the cap. */
  | { kind: 'land'; onto?: string; commit?: string; items?: string[]; proposedCap?: string }
  | { kind: 'message' }
  | { kind: 'cancel' }
);

function capIn(next: NextStep | null): string | undefined {
  const cap = next && 'run' in next ? next.options?.['max-tokens'] : undefined;
  return typeof cap === 'string' ? cap : undefined;
}

function resumeOf(next: NextStep | null): Decision[] {
  if (next?.action !== 'resume') return [];
  const proposedCap = capIn(next);
  return [proposedCap ? { kind: 'raise_cap', run: next.run, proposedCap } : { kind: 'resume', run: next.run }];
}

function waiversOf({ run_id: run, waivable, assignments }: Status): Decision[] {
  const commits = assignments.map(({ commit }) => commit);
  const each = [...groupBy(waivable, ({ assignment }) => assignment)].map(
    ([assignment, waivers]): Decision => ({ kind: 'accept', run, assignment, waivers, commits }),
  );
  return each.length > 1 ? [...each, { kind: 'accept', run, waivers: waivable, commits }] : each;
}

/** The result is sound, and fak has not put it anywhere yet. The user may have merged it by hand. */
export function awaitsLanding(status: Status): boolean {
  const { outcome, result, landed, pull_request } = status;
  const isTaken = landed || pull_request || outcome.next.action === 'review_working_tree';
  return result !== null && isSound(outcome.verdict) && !isTaken && !wasCleaned(status);
}

/** The branch that the result would land on, unless it has the result already. */
export async function landingBranch(
  repository: Repository,
  location: RunLocation,
  status: Status,
): Promise<string | undefined> {
  if (!status.result || !awaitsLanding(status)) return undefined;
  const onto = status.landing?.onto ?? new StoredJournal(location).launch()?.branch;
  return onto && !(await contains(repository, HEADS + onto, status.result.commit)) ? onto : undefined;
}

/** The most pressing first. `onto` is the run's `landingBranch`. */
export function runDecisions(status: Status, onto?: string): Decision[] {
  const { run_id: run, state, stopped, outcome, result, assignments } = status;
  if (wasCleaned(status) || (state !== 'running' && !stopped && assignments.length === 0)) return [];
  const asking = state === 'running' ? openQuestions(status) : neededFromUser(status).questions;
  const answers = asking.map(
    ({ id, attempts, claim }): Decision => ({
      kind: 'answer',
      run,
      asker: id,
      assignment: id,
      attempt: attempts,
      question: claim?.summary ?? '',
    }),
  );
  if (state === 'running') return [...answers, { kind: 'message', run }, { kind: 'cancel', run }];
  if (stopped) return [...resumeOf(outcome.next), ...waiversOf(status)];
  const proposedCap = outcome.next.action === 'land' ? capIn(outcome.next) : undefined;
  const landing: Decision[] = onto ? [{ kind: 'land', run, onto, commit: result?.commit, proposedCap }] : [];
  // Without an assignment, a message would be taken as the answer.
  const more: Decision[] = answers.length === 0 ? [{ kind: 'message', run }] : [];
  return [...answers, ...waiversOf(status), ...landing, ...more];
}

/** The most pressing first. */
export function waveDecisions(wave: RunLocation, { state, outcome, items, delivery, onto }: WaveStatus): Decision[] {
  const run = wave.id;
  const answers = items.flatMap(({ id, run_id, needs, questions }): Decision[] =>
    run_id && needs === 'question'
      ? [{ kind: 'answer', run: run_id, asker: id, question: questions.join('\n\n') }]
      : [],
  );
  if (state === 'running') return [...answers, { kind: 'cancel', run }];
  const { next } = outcome;
  const resume = next && 'run' in next && next.run === run ? resumeOf(next) : [];
  const waiting = items.filter(
    ({ verdict, landed, pull_request }) => verdict === 'verified' && !landed && !pull_request,
  );
  const canLand = waiting.length > 0 && delivery !== 'pr';
  const landing: Decision = {
    kind: 'land',
    run,
    onto: onto ?? readGroup(wave).branch,
    items: waiting.map(({ id }) => id),
  };
  return [...answers, ...resume, ...(canLand ? [landing] : [])];
}
