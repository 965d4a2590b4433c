import type { Assignment } from '../plan/assignment.ts';
import type { CheckReport } from '../verify/records.ts';
import type { AssignmentRecord, Attempt, AttemptId } from './assignment-record.ts';
import { BusyPeriods } from './busy-periods.ts';
import type { Entry } from './events.ts';
import { Messages } from './messages.ts';

const isAboutAttempt = (entry: Entry): entry is Entry & AttemptId => 'assignment' in entry && 'attempt' in entry;

export const reportKey = ({ assignment, command }: Pick<CheckReport, 'assignment' | 'command'>): string =>
  JSON.stringify([assignment, command]);

/** Gives an assignment more paths, and puts it after the assignments that hold some of them. */
function growLease(record: AssignmentRecord, { paths, follows }: { paths: string[]; follows: string[] }): void {
  record.spec = { ...record.spec, write: [...record.spec.write, ...paths] };
  record.follows = [...new Set([...record.follows, ...follows])];
}

/** The part of a run's state that is about its assignments: their attempts, and what was made of each. */
export class WorkState {
  readonly assignments = new Map<string, AssignmentRecord>();
  /** The assignment that fits the result to a branch. It works on that branch's tip, so it is not among `assignments`. */
  mender?: AssignmentRecord;
  /** The lead's conversation, and the assignment that goes on in it. */
  handover?: { thread: string; assignment: string };
  readonly messages = new Messages();
  readonly busy = new BusyPeriods();
  readonly waivers: Entry<'waived'>[] = [];
  /** What each check showed when it was last judged, unless the work has changed since. */
  readonly reports = new Map<string, CheckReport>();
  heldOutReports: CheckReport[] = [];
  /** The reviewer's latest answer. */
  review?: Entry<'reviewed'>;
  /** The directory in which the latest supervisor keeps the workspaces. */
  protected workspaces?: string;

  attempt({ assignment, attempt }: AttemptId): Attempt | undefined {
    return this.recordOf(assignment)?.attempts[attempt - 1];
  }

  recordOf(id: string): AssignmentRecord | undefined {
    return this.assignments.get(id) ?? (this.mender?.spec.id === id ? this.mender : undefined);
  }

  protected applyToWork(entry: Entry, now: number): void {
    switch (entry.type) {
      case 'assigned':
        for (const spec of entry.assignments) this.#assign(spec, entry);
        if (entry.thread) this.handover = { thread: entry.thread, assignment: entry.assignments[0]?.id ?? '' };
        break;
      case 'mending_assigned': {
        const { spec, failure, changes: startsWith } = entry;
        this.mender = { spec, failure, startsWith, author: 'user', follows: [], attempts: [], standing: 'assigned' };
        break;
      }
      case 'messaged': {
        this.messages.add(entry);
        const record = this.assignments.get(entry.assignment ?? '');
        if (record?.standing === 'withdrawn') record.standing = 'reassigned';
        break;
      }
      case 'attempt_started':
        this.#startAttempt(entry, now);
        break;
      case 'judged':
        for (const report of entry.checks) if (!report.held_out) this.reports.set(reportKey(report), report);
        this.heldOutReports = entry.checks.filter(({ held_out }) => held_out);
        break;
      case 'reviewed':
        this.review = entry;
        for (const [assignment, number] of Object.entries(entry.shown)) {
          const attempt = this.attempt({ assignment, attempt: number });
          if (attempt) attempt.review = entry.accepted.includes(assignment) ? 'accepted' : 'missing';
        }
        this.#reject(entry.rejections);
        break;
      case 'rejected':
        this.#reject(entry.rejections, entry.early);
        break;
      default:
        if (isAboutAttempt(entry)) this.#applyToAttempt(entry, now);
    }
  }

  /** Only `reconcile` is ever assigned twice. It keeps its attempts, and moves to the end of the order. */
  #assign(spec: Assignment, { author, follows, failure, follow_up }: Entry<'assigned'>): void {
    if (follow_up) this.messages.addFollowUp(follow_up.message, spec.id, spec.text);
    const earlier = this.assignments.get(spec.id);
    this.assignments.delete(spec.id);
    for (const record of this.assignments.values()) record.follows = record.follows.filter((id) => id !== spec.id);
    this.assignments.set(spec.id, {
      attempts: earlier?.attempts ?? [],
      spec,
      author,
      follows,
      failure,
      threadOf: follow_up?.thread_of,
      changesOptional: follow_up?.changes_optional,
      standing: earlier ? 'reassigned' : 'assigned',
    });
  }

  #startAttempt(entry: Entry<'attempt_started'>, now: number): void {
    const record = this.recordOf(entry.assignment);
    if (!record) return;
    const stopped = this.attempt(entry);
    const attempt: Attempt = stopped ?? { ...entry };
    if (!stopped) record.attempts.push(attempt);
    if (entry.attempt === 1 && entry.assignment === this.handover?.assignment) attempt.thread ??= this.handover.thread;
    attempt.role = entry.role;
    attempt.workspaces = this.workspaces;
    this.messages.markRead(attempt, this.messages.unreadBy(entry.assignment));
    record.standing = 'assigned';
    for (const [key, { assignment }] of this.reports)
      if (assignment === null || assignment === entry.assignment) this.reports.delete(key);
    this.busy.begin(entry.role, now, attempt);
  }

  #applyToAttempt(entry: Entry & AttemptId, now: number): void {
    const [record, attempt] = [this.recordOf(entry.assignment), this.attempt(entry)];
    if (!record || !attempt) return;
    switch (entry.type) {
      case 'lease_grown':
        attempt.growth = entry;
        break;
      case 'thread_opened':
        attempt.thread = entry.thread;
        break;
      case 'message_read': {
        const message = this.messages.find(entry.message);
        if (message) this.messages.markRead(attempt, [message]);
        break;
      }
      case 'turn_ended':
        attempt.turn = entry;
        this.busy.end(attempt.role, now);
        break;
      case 'effect_pinned':
        attempt.effect = entry;
        break;
      case 'read_back':
        // The lease grows only here, with the judgement that goes with it, so that a crash cannot part the two.
        if (attempt.growth) growLease(record, attempt.growth);
        attempt.readBack = entry;
        attempt.rejection = entry.rejection;
        break;
      case 'waived':
        this.#waive(record, attempt, entry);
        break;
      case 'cleared':
        attempt.cleared = true;
        break;
      case 'reinstated':
        this.#undoAfter(entry);
        Object.assign(attempt, { rejection: entry.rejection, rejectedEarly: false, cleared: true });
        break;
      default:
    }
  }

  #waive(record: AssignmentRecord, attempt: Attempt, waiver: Entry<'waived'>): void {
    const { reason, paths, parents } = waiver;
    this.waivers.push(waiver);
    record.standing = 'assigned';
    attempt.rejection = undefined;
    attempt.waived = [...(attempt.waived ?? []), reason];
    if (reason === 'missing_artifact') {
      // The work may have deleted a file that another assignment has to leave.
      for (const each of [...this.assignments.values(), record])
        each.spec = { ...each.spec, artifacts: each.spec.artifacts.filter((path) => !paths.includes(path)) };
    }
    if (reason === 'outside_lease') {
      growLease(record, waiver);
      attempt.parents = { ...attempt.parents, ...parents };
      // The readback stopped at the lease, so its later rules have yet to be applied.
      attempt.readBack = undefined;
    }
  }

  #reject(rejections: Entry<'rejected'>['rejections'], early = false): void {
    for (const rejection of rejections) {
      const attempt = this.attempt(rejection);
      if (!attempt) continue;
      // It stood in place of the repairs that the lead had asked for, so it is the one to mend or to accept.
      if (attempt.rejection?.advisory && !early) this.#undoAfter(rejection);
      Object.assign(attempt, { rejection, rejectedEarly: early });
    }
  }

  #undoAfter({ assignment, attempt }: AttemptId): void {
    for (const later of this.recordOf(assignment)?.attempts.slice(attempt) ?? []) later.undone = true;
  }
}
