import { isDeepStrictEqual } from 'node:util';
import type { AssignmentRecord } from '../journal/assignment-record.ts';
import type { AssignmentState } from '../journal/assignment-state.ts';
import { type RunLocation, stepFor } from '../journal/layout.ts';
import { isRepairable, repairsOf } from '../journal/repairs.ts';
import { waivableOf } from '../journal/waivers.ts';
import type { Settings } from '../plan/settings.ts';
import type { NextStep } from '../support/next-step.ts';

/** This many attempts in a row with the same work and the same rejection show that another would be no different. */
const ATTEMPTS_IN_VAIN = 3;

export interface RejectedWork {
  run: RunLocation;
  settings: Settings;
  rejected: readonly Extract<AssignmentState, { kind: 'rejected' }>[];
}

function isStuck({ attempts }: AssignmentRecord): boolean {
  const latest = attempts.slice(-ATTEMPTS_IN_VAIN).map(({ effect, rejection }) => [effect?.changes, rejection?.reason]);
  return latest.length === ATTEMPTS_IN_VAIN && latest.every((each) => isDeepStrictEqual(each, latest[0]));
}

export const stepToAnswer = (run: RunLocation, assignment: string): NextStep =>
  stepFor(run, 'resume', { assignment, message: 'Decide as you think best.' });

/** The step that can take rejected work further. Those that cost no worker's turn come before a repair. */
export function stepForRejected({ run, settings, rejected }: RejectedWork): NextStep {
  const rejections = rejected.map(({ rejection }) => rejection);
  const question = rejections.find(({ reason, final }) => reason === 'blocked' && final);
  if (question) return stepToAnswer(run, question.assignment);
  if (rejections.some(({ unless }) => unless === 'failing_allowed'))
    return stepFor(run, 'resume', { 'allow-failing': true });

  // What is blocked by another's rejection goes on when that one does.
  const atFault = rejected.filter(({ rejection }) => rejection.reason !== 'blocked');
  const waivable = atFault.filter(({ record }) => waivableOf(record));
  const helped = waivable.filter(({ rejection }) => !rejection.unsoundAnyway);
  if (helped[0])
    return stepFor(
      run,
      'accept',
      helped.length < waivable.length ? { assignment: helped[0].record.spec.id } : undefined,
    );

  const repairable = atFault.map(({ record }) => record).filter((record) => isRepairable(record) && !isStuck(record));
  if (repairable.length === 0)
    return stepFor(run, 'logs', { assignment: (atFault[0] ?? rejected[0])?.record.spec.id ?? '' });
  return stepFor(run, 'resume', {
    'max-repairs': String(Math.max(settings.max_repairs, ...repairable.map(repairsOf)) + 1),
  });
}
