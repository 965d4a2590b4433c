import type { Journal } from '../journal/journal.ts';
import { type RunLocation, stepFor } from '../journal/layout.ts';
import type { Conflict, Leases } from '../lease/table.ts';
import { EVERYTHING } from '../plan/paths.ts';
import type { Presence } from '../process/presence.ts';
import type { Sandbox } from '../sandbox/contract.ts';
import { CHILD_MARKER } from '../sandbox/environment.ts';
import { UNSEEN_SUPERVISOR } from '../status/read.ts';
import { EXIT, FakError, usageError } from '../support/errors.ts';
import type { CheckoutStatus } from '../workspace/git/checkout-status.ts';
import type { Repository } from '../workspace/git/git.ts';
import type { Snapshot } from '../workspace/git/snapshot.ts';
import type { Group } from './group.ts';

/** The right to supervise a run, from a launch or a resume until it ends or stops. */
export interface Session {
  location: RunLocation;
  repository: Repository;
  journal: Journal;
  leases: Leases;
  presence: Presence;
  sandbox: Sandbox;
  scratch: string;
  /** As the launch found it. A resume reads its own. */
  checkoutStatus?: CheckoutStatus;
  base?: Snapshot;
  /** For a member of a group. */
  group?: Group;
  /** Set when the member was resumed alone, and so holds its group until it ends. */
  closesGroup?: boolean;
}

export function assertNotNested(): void {
  if (process.env[CHILD_MARKER])
    throw usageError('An agent of a fleet cannot start a fleet of its own. Do the work in this thread.');
}

/** A run that cannot be seen is never taken for dead: two supervisors would each spend the cap, and ruin the journal. */
export function supervisorUnseen(location: RunLocation): FakError {
  const advice = 'Use fak where the run was started, or say that it is dead if you are sure.';
  const error = new FakError(`The run ${location.id} may still be running. ${UNSEEN_SUPERVISOR} ${advice}`);
  return error.suggesting(stepFor(location, 'cancel', { 'assume-dead': true }));
}

export function leaseHeld({ run, path }: Conflict): FakError {
  const what = path === EVERYTHING ? 'the whole repository' : path;
  const error = new FakError(`The run ${run} holds a lease on ${what}. Wait for it, or stop it.`, EXIT.leaseHeld);
  return error.suggesting({ action: 'wait', run }, { action: 'cancel', run });
}
