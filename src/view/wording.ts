import type {
  CheckReport,
  CheckState,
  Outcome,
  Phase,
  RejectionReason,
  StopCause,
  Verdict,
} from '../journal/records.ts';
import type { AssignmentStatus, Span, Status } from '../status/schema.ts';
import { oneLine, plural } from '../support/text.ts';
import { compact, duration } from './figures.ts';
import type { Tone } from './paint.ts';

/** A state's sign and colour. The sign alone tells states apart. */
interface Mark {
  sign: string;
  tone: Tone;
}

type ShownState = AssignmentStatus['state'] | 'handed in';

/** While a run goes on, `accepted` means only that nothing has spoken against the work so far. That earns no tick. */
export function shownState({ state, action }: AssignmentStatus): ShownState {
  return state === 'accepted' && action !== null ? 'handed in' : state;
}

export function stateMark(assignment: AssignmentStatus): Mark {
  const state = shownState(assignment);
  return state === 'accepted' && !assignment.proof ? VERDICT_MARKS.unverified : STATE_MARKS[state];
}

const STATE_MARKS: Record<ShownState, Mark> = {
  accepted: { sign: '✓', tone: 'good' },
  'handed in': { sign: '○', tone: 'busy' },
  rejected: { sign: '✗', tone: 'bad' },
  working: { sign: '●', tone: 'busy' },
  stopped: { sign: '■', tone: 'warn' },
  queued: { sign: '·', tone: 'quiet' },
};

export const VERDICT_MARKS: Record<Verdict, Mark> = {
  verified: { sign: '✓', tone: 'good' },
  partial: { sign: '◐', tone: 'warn' },
  refuted: { sign: '✗', tone: 'bad' },
  unverified: { sign: '?', tone: 'warn' },
};

const CHECK_MARKS: Record<CheckState, Mark> = {
  passed: { sign: '✓', tone: 'good' },
  failed: { sign: '✗', tone: 'bad' },
  error: { sign: '!', tone: 'warn' },
  flaky: { sign: '~', tone: 'warn' },
};

export function checkMark(state: CheckState | null): Mark & { word: string } {
  return state ? { ...CHECK_MARKS[state], word: state } : { sign: '·', tone: 'quiet', word: 'not run' };
}

/** Whose check it is. */
export function checkOwner({ assignment, source }: CheckReport): string {
  if (assignment === null) return `${source} check`;
  return source === 'lead' ? `the lead's check of ${assignment}` : `check of ${assignment}`;
}

export const PHASES: Record<Phase, string> = {
  preparing: 'preparing workspaces',
  splitting: 'the lead is splitting the task',
  leasing: 'taking leases',
  working: 'working',
  checking: 'running the checks',
  reviewing: 'reviewing the work',
  merging: 'the lead is merging the findings',
};

export const STOPS: Record<StopCause, string> = {
  token_cap: 'the token cap was reached',
  deadline: 'time ran out',
  quota: "the provider's quota is used up",
  auth: 'the login was refused',
  provider: 'the provider is failing',
  environment: 'the environment is broken',
  cancelled: 'it was cancelled',
  crashed: 'its supervisor died',
};

/** Where an assignment stands, with its proof or its reason. */
export function standing(assignment: AssignmentStatus): string {
  const { proof, reason } = assignment;
  const state = shownState(assignment);
  if (state === 'accepted') return proof ? `accepted, proved by ${proof}` : 'accepted, without proof';
  return state === 'rejected' && reason ? `rejected: ${reason}` : state;
}

/** What an assignment took. */
export function effort({ attempts, elapsed_ms, counted_tokens }: AssignmentStatus): string {
  return [
    attempts > 1 && plural(attempts, 'attempt'),
    attempts > 0 && duration(elapsed_ms),
    counted_tokens > 0 && `${compact(counted_tokens)} tokens`,
  ]
    .filter(Boolean)
    .join(' · ');
}

/** `2 accepted, 1 rejected`. */
export function tally(assignments: readonly AssignmentStatus[]): string {
  return Object.keys(STATE_MARKS)
    .map((state) => ({ state, count: assignments.filter((assignment) => shownState(assignment) === state).length }))
    .filter(({ count }) => count > 0)
    .map(({ state, count }) => `${count} ${state}`)
    .join(', ');
}

/** The files that a worker says it changed, and that git shows unchanged. */
export function unbackedFiles({ claim, changed, write }: AssignmentStatus): string[] {
  // An observer's files are those that it read.
  if (!claim || write.length === 0) return [];
  const real = new Set(
    changed.flatMap((path) => path.split('/').map((_, end, parts) => parts.slice(0, end + 1).join('/'))),
  );
  return claim.files.filter((file) => !readings(file).some((path) => real.has(path)));
}

/** The paths in the repository that an agent may mean: it also writes `./src/a.js`, or its workspace's full path. */
function readings(file: string): string[] {
  const parts = file.split('/', 64).filter((part) => part !== '' && part !== '.');
  return file.startsWith('/') ? parts.map((_, start) => parts.slice(start).join('/')) : [parts.join('/')];
}

export type Setback = Span & { reason: RejectionReason };

/** For each assignment, the rejected attempts that came before its last one. */
export function setbacks({ assignments, timeline }: Status): Map<string, Setback[]> {
  const last = new Map(assignments.map(({ id, attempts }) => [id, attempts]));
  // An attempt that was stopped and resumed has several spans.
  const attempts = new Map(timeline.map((span) => [`${span.attempt} ${span.assignment}`, span]));
  const found = new Map<string, Setback[]>();
  for (const span of attempts.values()) {
    const { assignment, attempt, reason } = span;
    if (assignment === null || reason === null || attempt === last.get(assignment)) continue;
    found.set(assignment, [...(found.get(assignment) ?? []), { ...span, reason }]);
  }
  return found;
}

/** A ref as one types it. */
export function refName(ref: string): string {
  return oneLine(ref.replace(/^refs\/heads\//, ''), 1000);
}

/** What the gateway saw, as separate remarks. None if nothing crossed it. */
export function guarding({ forwarded, refused, denied, audit }: Status['guard']): string[] {
  return [
    forwarded > 0 && plural(forwarded, 'model request'),
    refused > 0 && `${refused} refused`,
    denied > 0 && `${plural(denied, 'tool call')} denied`,
    audit !== 'none' && `audit log ${audit}`,
  ].filter((remark) => remark !== false);
}

/** The three stages of an outcome, in words. */
export function stages(outcome: Outcome): (Mark & { words: string })[] {
  const names = {
    effect_readback: 'effects read back',
    independent_witness: 'independent witness',
    reconciliation: 'reconciliation',
  } as const;
  return (Object.keys(names) as (keyof typeof names)[]).map((stage) => {
    const state = outcome[stage];
    const mark = checkMark(state === 'not_observed' ? null : state);
    return { ...mark, words: state === 'passed' ? names[stage] : `${names[stage]}: ${state.replace('_', ' ')}` };
  });
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** Enough of a run's id to name it in a command. */
export function shortRunId(id: string): string {
  return id.slice(0, 'orch-'.length + 8);
}

/** The lead, the workers by their numbers, the witness, the reviewer. */
export function byPlaceInRun(a: string, b: string): number {
  const place = (role: string): number =>
    ({ lead: -1, witness: 1e6, reviewer: 1e6 + 1 })[role] ?? Number(/\d+$/.exec(role));
  return place(a) - place(b);
}

/** A command as the agent wrote it, without the `bash -lc '…'` that its program put round it. It may be cut short. */
export function bareCommand(command: string): string {
  const [wrapper] = /^(?:\/[\w./-]*\/)?(?:ba|z)?sh -l?c /.exec(command) ?? [];
  if (!wrapper) return command;
  return command
    .slice(wrapper.length, 100_000)
    .replace(
      /'([^']*)'?|"((?:\\.|[^"\\])*)"?/gs,
      (_all, single?: string, double = '') => single ?? double.replace(/\\([\\"$`])/g, '$1'),
    );
}

/** What an assignment is doing, for a person. */
export function actionText(action: string): string {
  if (action.startsWith('$ ')) return `$ ${bareCommand(action.slice(2))}`;
  return action.startsWith('{') ? 'reporting back' : action;
}
