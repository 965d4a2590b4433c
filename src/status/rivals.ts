// The status of a contest: that of the rival which it chose, or until then its own with all the rivals' work in it.
import type { RunLocation } from '../journal/layout.ts';
import type { Outcome } from '../journal/records.ts';
import { type Choice, rivalName } from '../journal/rivals.ts';
import type { RunState } from '../journal/state.ts';
import { rivalSettings } from '../plan/rivals.ts';
import { workerFor } from '../plan/roles.ts';
import { groupBy } from '../support/collections.ts';
import { isSound } from '../verify/verdict.ts';
import type { AssignmentStatus, RivalStatus, Status, Tokens } from './schema.ts';
import { workerCounts } from './without-journal.ts';

const WORST_FIRST = { audit: ['broken', 'intact', 'none'], metering: ['estimated', 'exact', 'none'] } as const;

/** Empty unless the run is a contest. */
export function rivalRuns({ home }: RunLocation, { launch }: RunState): RunLocation[] {
  return (launch.rivals ?? []).map((id) => ({ home, id }));
}

/** The choice of a contest that has finished. */
const finalChoice = ({ ending, choice }: RunState): Choice | undefined =>
  ending?.type === 'finished' ? choice : undefined;

/** The run that has the work of this one: the rival that a finished contest chose, and else the run itself. */
export function standingRun(location: RunLocation, state: RunState | undefined): RunLocation {
  const choice = state && finalChoice(state);
  return (choice && rivalRuns(location, state)[choice.rival - 1]) ?? location;
}

/** Makes the next step name this run, in place of one of its rivals. */
export function withRunInNext(outcome: Outcome, run: string): Outcome {
  return 'run' in outcome.next ? { ...outcome, next: { ...outcome.next, run } } : outcome;
}

const sum = (counts: readonly number[]): number => counts.reduce((total, count) => total + count, 0);

function totalOf(all: readonly Tokens[]): Tokens {
  const of = (key: keyof Tokens): number => sum(all.map((tokens) => tokens[key] ?? 0));
  const spenders = all.filter(({ input_tokens, output_tokens }) => input_tokens + output_tokens > 0);
  return {
    counted_tokens: of('counted_tokens'),
    input_tokens: of('input_tokens'),
    cached_input_tokens: of('cached_input_tokens'),
    output_tokens: of('output_tokens'),
    cost: spenders.length > 0 && spenders.every(({ cost }) => cost !== undefined) ? of('cost') : undefined,
  };
}

/** One row for all the roles of a run. None if it spent nothing. */
function asOneRole(role_id: string, { roles }: Status): Status['roles'] {
  const models = [...new Set(roles.flatMap((role) => role.models))];
  return roles.length > 0 ? [{ role_id, models, ...totalOf(roles) }] : [];
}

function spendingOfAll(shown: Status, all: readonly Status[]): Pick<Status, 'budget' | 'guard'> {
  // A resume of any of them may have raised the cap.
  const max_tokens = Math.max(...all.map(({ budget }) => budget.max_tokens));
  const tokens = totalOf(all.map(({ budget }) => budget));
  const count = (key: 'forwarded' | 'refused' | 'denied'): number => sum(all.map(({ guard }) => guard[key]));
  const metering = WORST_FIRST.metering.find((kind) => all.some(({ budget }) => budget.metering === kind)) ?? 'none';
  const audit = WORST_FIRST.audit.find((kind) => all.some(({ guard }) => guard.audit === kind)) ?? 'none';
  return {
    budget: { max_tokens, ...tokens, overshoot_tokens: Math.max(0, tokens.counted_tokens - max_tokens), metering },
    guard: { ...shown.guard, forwarded: count('forwarded'), refused: count('refused'), denied: count('denied'), audit },
  };
}

function stateOf(status: Status | undefined): RivalStatus['state'] {
  if (!status) return 'queued';
  if (status.state === 'running') return 'running';
  return status.stopped ? 'stopped' : 'finished';
}

function rivalStatus(state: RunState, rival: number, status: Status | undefined): RivalStatus {
  const choice = finalChoice(state);
  const { backend, model = null } = workerFor(rivalSettings(state.settings, rival), {});
  const work = status?.assignments.findLast(({ commit }) => commit);
  const score = choice?.scores.find((each) => each.rival === rival);
  const verdict = status?.outcome.verdict ?? 'unverified';
  return {
    rival,
    verdict,
    proof: status?.outcome.proof ?? null,
    chosen: choice?.rival === rival && (choice.won || isSound(verdict)),
    ref: status?.result?.ref ?? work?.ref ?? null,
    commit: status?.result?.commit ?? work?.commit ?? null,
    run_id: state.launch.rivals?.[rival - 1] ?? '',
    state: stateOf(status),
    stopped: status?.stopped ?? null,
    reason: status?.outcome.reason ?? '',
    backend,
    model: status?.assignments[0]?.model ?? model,
    counted_tokens: status?.budget.counted_tokens ?? 0,
    elapsed_ms: status?.elapsed_ms ?? 0,
    changed_lines: score?.changed_lines ?? null,
    tests_passed: score?.passed ?? null,
    tests_failing: score?.failing ?? [],
  };
}

/** A run can accept its one assignment and still be refuted or stop. The rival's row has to tell that. */
function endOfAccepted({ outcome, stopped }: Status): Partial<AssignmentStatus> {
  if (stopped) return { state: 'stopped' };
  return outcome.verdict === 'refuted' ? { state: 'rejected', reason: 'check_failed', detail: outcome.reason } : {};
}

/** Each rival is one assignment of the contest. */
function whileUndecided(own: Status, rivals: readonly (Status | undefined)[]): Status {
  const launched = rivals.flatMap((status, at) => (status ? [{ name: rivalName(at + 1), status }] : []));
  const workers = launched.flatMap(({ name, status }) => status.workers.map((each) => ({ ...each, role_id: name })));
  const timeline = launched.flatMap(({ name, status }) => {
    const late = Date.parse(status.launched_at) - Date.parse(own.launched_at);
    return status.timeline.map((span) => ({
      ...span,
      role_id: name,
      assignment: span.assignment && name,
      start_ms: span.start_ms + late,
      end_ms: span.end_ms + late,
    }));
  });
  const waiting = launched.map(({ status }) => status.phase).find((phase) => phase?.note);
  return {
    ...own,
    ...workerCounts(workers),
    workers,
    phase: own.phase && { ...own.phase, note: own.phase.note ?? waiting?.note },
    assignments: launched.flatMap(({ name, status }) =>
      status.assignments.slice(-1).map((last) => ({
        ...last,
        ...(last.state === 'accepted' && endOfAccepted(status)),
        id: name,
        after: [],
        counted_tokens: status.budget.counted_tokens,
        elapsed_ms: status.elapsed_ms,
      })),
    ),
    messages: own.messages.map((message) => {
      const to = launched.filter(({ name }) => (message.assignment ?? name) === name);
      const hasRead = ({ messages }: Status): boolean =>
        messages.some(({ id, read_by }) => id === message.id && read_by[0]);
      const read_by = to.filter(({ status }) => hasRead(status)).map(({ name }) => name);
      return { ...message, to: to.map(({ name }) => name), read_by };
    }),
    roles: launched.flatMap(({ name, status }) => asOneRole(name, status)).concat(own.roles),
    timeline: [...timeline, ...own.timeline],
    warnings: distinctWarnings([own, ...launched.map(({ status }) => status)]),
  };
}

function distinctWarnings(all: readonly Status[]): Status['warnings'] {
  return [...new Map(all.flatMap(({ warnings }) => warnings).map((each) => [each.message, each])).values()];
}

function onceDecided(own: Status, standing: Status, others: Status['roles'], choice: Choice): Status {
  const { run_id, session_id, launched_at, group } = own;
  const isMended = !choice.won && isSound(standing.outcome.verdict);
  const why = isMended
    ? `Rival ${choice.rival} was chosen: none was sound at first, and it was taken further.`
    : choice.why;
  return {
    ...standing,
    run_id,
    session_id,
    launched_at,
    group,
    outcome: { ...withRunInNext(standing.outcome, run_id), reason: `${why} ${standing.outcome.reason}` },
    choice: { why, review: choice.review ?? null, tests: choice.tests },
    elapsed_ms: Math.max(own.elapsed_ms, standing.elapsed_ms),
    roles: [...standing.roles, ...others, ...asOneRole('tie-break', own)],
    warnings: distinctWarnings([own, standing]),
  };
}

/** What each worker of a queue did. A rival's own turns stand under its name. */
function machinesOfAll(own: Status, rivals: readonly (Status | undefined)[]): Status['machines'] {
  const ofRivals = rivals.flatMap((status, at) =>
    (status?.machines ?? []).map((work) => ({
      ...work,
      turns: work.turns.map((caller) => ({ ...caller, assignment: caller.assignment && rivalName(at + 1) })),
    })),
  );
  const byName = groupBy([...ofRivals, ...(own.machines ?? [])], ({ name }) => name);
  if (byName.size === 0) return undefined;
  return [...byName].map(([name, all]) => ({
    name,
    turns: all.flatMap(({ turns }) => turns),
    checks: all.some(({ checks }) => checks),
  }));
}

/** `own` is the contest's status by its own journal, and `rivals` has that of each rival that was launched. */
export function withRivals(own: Status, state: RunState, rivals: readonly (Status | undefined)[]): Status {
  const choice = finalChoice(state);
  const standing = choice && rivals[choice.rival - 1];
  const others = rivals.flatMap((each, at) => (each && each !== standing ? asOneRole(rivalName(at + 1), each) : []));
  const shown = standing ? onceDecided(own, standing, others, choice) : whileUndecided(own, rivals);
  return {
    ...shown,
    ...spendingOfAll(shown, [own, ...rivals.filter((each) => each !== undefined)]),
    machines: machinesOfAll(own, rivals),
    rivals: rivals.map((status, at) => rivalStatus(state, at + 1, status)),
  };
}
