import type { Phase } from '../journal/records.ts';
import { isAsking } from '../status/questions.ts';
import type { AssignmentStatus, Status } from '../status/schema.ts';
import type { StopCause } from '../support/stop.ts';
import { listed, oneLine, plural } from '../support/text.ts';
import type { CheckReport, Proof } from '../verify/records.ts';
import { compact, duration } from './figures.ts';

/** Whose check it is. */
export function checkOwner({ assignment, source }: CheckReport): string {
  if (assignment === null) return `${source} check`;
  return source === 'lead' ? `the lead's check of ${assignment}` : `check of ${assignment}`;
}

/** What each grade of proof says. */
export const PROOFS: Record<Proof, string> = {
  check: 'your own check went from red to green',
  tests: 'a test fails without the change and passes with it',
  review: 'a model saw nothing wrong',
};

export const PHASES: Record<Phase, string> = {
  preparing: 'preparing workspaces',
  splitting: 'the lead is splitting the task',
  leasing: 'taking leases',
  working: 'working',
  checking: 'running the checks',
  reviewing: 'reviewing the work',
  merging: 'the lead is merging the findings',
  comparing: "running each rival's tests on the others",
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

export function timeAndTokens({ attempts, elapsed_ms, counted_tokens }: AssignmentStatus): string {
  return [
    attempts > 1 && plural(attempts, 'attempt'),
    attempts > 0 && duration(elapsed_ms),
    counted_tokens > 0 && `${compact(counted_tokens)} tokens`,
  ]
    .filter(Boolean)
    .join(' · ');
}

/** A ref as one types it. */
export function refName(ref: string): string {
  return oneLine(ref.replace(/^refs\/heads\//, ''), 1000);
}

/** What the gateway saw, as separate remarks. None if nothing crossed it. */
export function guardRemarks({ forwarded, refused, denied, audit }: Status['guard']): string[] {
  return [
    forwarded > 0 && plural(forwarded, 'model request'),
    refused > 0 && `${refused} refused`,
    denied > 0 && `${plural(denied, 'tool call')} denied`,
    audit !== 'none' && `audit log ${audit}`,
  ].filter((remark) => remark !== false);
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
export function withoutShellWrapper(command: string): string {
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
  if (action.startsWith('$ ')) return `$ ${withoutShellWrapper(action.slice(2))}`;
  return action.startsWith('{') ? 'reporting back' : action;
}

/** What an assignment's row says beside its state. */
export function activity(assignment: AssignmentStatus): string {
  const { state, action, reason, detail, changed, claim } = assignment;
  if (isAsking(assignment)) return 'waits for your answer';
  if (state === 'rejected') return [reason, detail].filter(Boolean).join(': ');
  if (state !== 'accepted') return actionText(action ?? '');
  return changed.length > 0 ? `changed ${listed(changed, 2)}` : (claim?.summary ?? '');
}

/** What a waiver would allow. */
export function waiverText({ reason, detail, paths }: Status['waivable'][number]): string {
  if (paths.length === 0) return `${reason}. ${detail}`;
  const files = listed(paths, 20);
  return reason === 'outside_lease' ? `${reason}. It may change ${files}.` : `${reason}. The result may lack ${files}.`;
}

/** A task's first paragraph. What follows is detail, or for an item of a wave, fak's own words to its agent. */
export const taskTitle = ({ id, text }: { id: string; text: string }): string => text.trim().split('\n\n')[0] || id;
