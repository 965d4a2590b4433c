import { Spend } from '../gateway/spend.ts';
import type { Assignment } from '../plan/assignment.ts';
import type { Settings } from '../plan/settings.ts';
import type { ProcessId } from '../process/identity.ts';
import type { Warning } from '../support/warning.ts';
import type { CheckReport } from '../verify/records.ts';
import { type AssignmentRecord, type Attempt, type AttemptId, currentAttempt, RECONCILE } from './assignment-record.ts';
import { BusyPeriods } from './busy-periods.ts';
import type { Entry } from './events.ts';
import { Landings } from './landings.ts';
import { Machines } from './machines.ts';
import { Messages } from './messages.ts';

const isAboutAttempt = (entry: Entry): entry is Entry & AttemptId => 'assignment' in entry && 'attempt' in entry;

export const checkKey = (tree: string, command: string): string => `${tree} ${command}`;

export const reportKey = ({ assignment, command }: Pick<CheckReport, 'assignment' | 'command'>): string =>
  JSON.stringify([assignment, command]);

/** The fold of a journal. It takes entries in any order, because an altered journal is shown too. */
export class RunState {
  readonly launch: Entry<'launched'>;
  /** Those of the latest supervisor, which may be a landing's. */
  settings: Settings;
  /** Those that the run is judged by. Of a landing's flags only the cap counts here, since the two share it. */
  runSettings: Settings;
  supervisor: ProcessId;
  phase: Pick<Entry<'entered'>, 'phase' | 'note'> = { phase: 'preparing' };
  pause?: Entry<'paused'>;
  ending?: Entry<'finished' | 'stopped'>;
  /** The latest time that it finished, even if it has gone on since. */
  finished?: Entry<'finished'>;
  /** For a contest. */
  choice?: Entry<'chosen'>;
  foundChecks?: string[];
  /** The lead's conversation, and the assignment that goes on in it. */
  handover?: { thread: string; assignment: string };
  /** Rises with each resume after which no earlier run of a check counts. */
  generation = 0;
  review?: string;
  reviewTitle?: string;
  reviewRemarks: string[] = [];
  summary?: string;
  lastAt: number;
  everUnconfined: boolean;
  readonly warnings: Warning[] = [];
  readonly waivers: Entry<'waived'>[] = [];
  readonly assignments = new Map<string, AssignmentRecord>();
  /** The first run of each check on each tree. */
  readonly checks = new Map<string, Entry<'checked'>>();
  /** What each check showed when it was last judged, unless the work has changed since. */
  readonly reports = new Map<string, CheckReport>();
  heldOutReports: CheckReport[] = [];
  readonly answers = new Map<string, Entry<'answered'>>();
  readonly messages = new Messages();
  readonly busy = new BusyPeriods();
  readonly spend = new Spend();
  readonly machines = new Machines();
  readonly landings = new Landings();
  /** The assignment that fits the result to a branch. It works on that branch's tip, so it is not among `assignments`. */
  mender?: AssignmentRecord;
  /** The audit log's last row, each time that the run ended. */
  readonly auditPins: Entry<'finished'>['audit'][] = [];
  readonly #reviewQuestions = new Set<string>();
  #sessionStart: number;
  #earlierMs = 0;
  #workspaces?: string;

  constructor(launch: Entry<'launched'>) {
    this.launch = launch;
    this.settings = this.runSettings = launch.settings;
    this.supervisor = launch.supervisor;
    this.#workspaces = launch.workspaces;
    this.everUnconfined = !launch.settings.sandbox;
    this.lastAt = this.#sessionStart = launch.at;
  }

  static of(entries: readonly Entry[]): RunState | undefined {
    if (entries[0]?.type !== 'launched') return undefined;
    const state = new RunState(entries[0]);
    for (const entry of entries) state.apply(entry);
    return state;
  }

  attempt({ assignment, attempt }: AttemptId): Attempt | undefined {
    return this.recordOf(assignment)?.attempts[attempt - 1];
  }

  recordOf(id: string): AssignmentRecord | undefined {
    return this.assignments.get(id) ?? (this.mender?.spec.id === id ? this.mender : undefined);
  }

  elapsedMs(now: number = this.lastAt): number {
    return this.#earlierMs + now - this.#sessionStart;
  }

  /** Closes what a supervisor that is gone left open. */
  closeSession(): void {
    this.busy.endAll(this.lastAt);
    this.spend.chargeAbandoned();
    this.pause = undefined;
    if (this.landings.session) this.ending = this.finished;
    this.landings.session = undefined;
  }

  apply(entry: Entry): void {
    if (entry.type === 'resumed') this.#resume(entry);
    if (entry.type === 'tip_opened') this.#openSession(entry);
    if (entry.type === 'resumed') this.#workspaces = entry.workspaces;
    const isBetweenSessions = entry.type === 'landing_prepared' || entry.type === 'landing_ended';
    if (isBetweenSessions) this.closeSession();
    this.landings.apply(entry);
    if (isBetweenSessions) return;
    // No time passes for a run that has ended, although the user may still speak to its mender.
    if (!this.ending) this.lastAt = entry.at;
    if (entry.type === 'attempt_started') return this.#startAttempt(entry);
    if (isAboutAttempt(entry)) return this.#applyToAttempt(entry);
    switch (entry.type) {
      case 'warned':
        this.warnings.push({ code: entry.code, message: entry.message });
        break;
      case 'entered':
        this.phase = entry;
        for (const role of ['witness', 'lead']) this.busy.end(role, this.lastAt);
        // A review may have begun beside the checks.
        if (entry.phase !== 'reviewing') this.busy.end('reviewer', this.lastAt);
        if (entry.phase === 'checking') this.busy.begin('witness', this.lastAt);
        break;
      case 'asked':
        this.busy.begin(entry.role, this.lastAt);
        break;
      case 'answered':
        this.answers.set(entry.question, entry);
        if (this.busy.isBusy('reviewer')) this.#reviewQuestions.add(entry.question);
        this.busy.end('reviewer', this.lastAt);
        break;
      case 'assigned':
        for (const spec of entry.assignments) this.#assign(spec, entry);
        if (entry.thread) this.handover = { thread: entry.thread, assignment: entry.assignments[0]?.id ?? '' };
        break;
      case 'messaged':
        this.#message(entry);
        break;
      case 'checked':
        if (!entry.purpose) this.checks.set(checkKey(entry.tree, entry.command), entry);
        break;
      case 'checks_found':
        this.foundChecks = entry.commands;
        break;
      case 'judged':
        for (const report of entry.checks) if (!report.held_out) this.reports.set(reportKey(report), report);
        this.heldOutReports = entry.checks.filter(({ held_out }) => held_out);
        break;
      case 'reviewed':
        this.review = entry.reason;
        this.reviewRemarks = entry.remarks ?? [];
        this.reviewTitle = entry.rejections.length === 0 ? entry.title : undefined;
        for (const [assignment, number] of Object.entries(entry.shown)) {
          const attempt = this.attempt({ assignment, attempt: number });
          if (attempt) attempt.review = entry.accepted.includes(assignment) ? 'accepted' : 'missing';
        }
        this.#reject(entry.rejections);
        break;
      case 'rejected':
        this.#reject(entry.rejections, entry.early);
        break;
      case 'job_taken':
        this.machines.note(entry);
        break;
      case 'chosen':
        this.choice = entry;
        break;
      case 'summarised':
        this.summary = entry.summary;
        break;
      case 'finished':
      case 'stopped':
        this.ending = entry;
        if (entry.audit) this.auditPins.push(entry.audit);
        if (entry.type === 'finished') this.finished = entry;
        this.closeSession();
        break;
      case 'tip_judged':
        if (entry.audit) this.auditPins.push(entry.audit);
        // The next landing runs its checks afresh, as the user may have mended what one failed for.
        this.generation++;
        this.closeSession();
        break;
      case 'mending_assigned': {
        const { spec, failure, changes: startsWith } = entry;
        this.mender = { spec, failure, startsWith, author: 'user', follows: [], attempts: [], standing: 'assigned' };
        break;
      }
      case 'paused':
        this.pause = entry;
        break;
      case 'request_forwarded':
      case 'request_settled':
      case 'request_refused':
      case 'tool_denied':
        this.spend.record(entry);
        break;
      default:
    }
  }

  #message(entry: Entry<'messaged'>): void {
    this.messages.add(entry);
    const record = this.assignments.get(entry.assignment ?? '');
    if (record?.standing === 'withdrawn') record.standing = 'reassigned';
  }

  #startAttempt(entry: Entry<'attempt_started'>): void {
    const record = this.recordOf(entry.assignment);
    if (!record) return;
    const stopped = this.attempt(entry);
    const attempt: Attempt = stopped ?? { ...entry };
    if (!stopped) record.attempts.push(attempt);
    if (entry.attempt === 1 && entry.assignment === this.handover?.assignment) attempt.thread ??= this.handover.thread;
    attempt.role = entry.role;
    attempt.workspaces = this.#workspaces;
    this.messages.markRead(attempt, this.messages.unreadBy(entry.assignment));
    record.standing = 'assigned';
    for (const [key, { assignment }] of this.reports)
      if (assignment === null || assignment === entry.assignment) this.reports.delete(key);
    this.busy.begin(entry.role, this.lastAt, attempt);
  }

  #applyToAttempt(entry: Entry & AttemptId): void {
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
        this.busy.end(attempt.role, this.lastAt);
        break;
      case 'effect_pinned':
        attempt.effect = entry;
        break;
      case 'read_back': {
        // The lease grows only here, with the judgement that goes with it, so that a crash cannot part the two.
        const { paths = [], follows = [] } = attempt.growth ?? {};
        record.spec = { ...record.spec, write: [...record.spec.write, ...paths] };
        record.follows = [...new Set([...record.follows, ...follows])];
        attempt.readBack = entry;
        attempt.rejection = entry.rejection;
        break;
      }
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

  #assign(spec: Assignment, { author, follows, failure, follow_up }: Entry<'assigned'>): void {
    if (follow_up) this.messages.addFollowUp(follow_up.message, spec.id, spec.text);
    const earlier = this.assignments.get(spec.id);
    this.assignments.delete(spec.id);
    for (const record of this.assignments.values()) record.follows = record.follows.filter((id) => id !== spec.id);
    this.assignments.set(spec.id, {
      attempts: [],
      ...earlier,
      spec,
      author,
      follows,
      failure,
      threadOf: follow_up?.thread_of,
      changesOptional: follow_up?.changes_optional,
      standing: earlier ? 'reassigned' : 'assigned',
    });
  }

  #waive(record: AssignmentRecord, attempt: Attempt, waiver: Entry<'waived'>): void {
    const { reason, paths, follows, parents } = waiver;
    this.waivers.push(waiver);
    record.standing = 'assigned';
    attempt.rejection = undefined;
    attempt.waived = [...(attempt.waived ?? []), reason];
    if (reason === 'missing_artifact') {
      for (const each of [...this.assignments.values(), record])
        each.spec = { ...each.spec, artifacts: each.spec.artifacts.filter((path) => !paths.includes(path)) };
    }
    if (reason === 'outside_lease') {
      record.spec = { ...record.spec, write: [...record.spec.write, ...paths] };
      record.follows = [...new Set([...record.follows, ...follows])];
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

  /** After a verdict, or a stop that the user had to mend, the checks start over. */
  #resume(entry: Entry<'resumed'>): void {
    const { reconsider } = entry;
    this.closeSession();
    const hadFinished = this.ending?.type === 'finished';
    if (hadFinished || (this.ending?.type === 'stopped' && this.ending.cause === 'environment')) {
      this.generation++;
      this.checks.clear();
      this.foundChecks = undefined;
    }
    const lastAttempts = [...this.assignments.values()].flatMap((record) => currentAttempt(record) ?? []);
    // A reviewer that gave no usable answer is asked again.
    if (hadFinished && lastAttempts.some(({ review }) => review === 'missing'))
      for (const question of this.#reviewQuestions) this.answers.delete(question);
    const reconcile = this.assignments.get(RECONCILE);
    const failure = currentAttempt(reconcile)?.rejection;
    if (hadFinished && reconcile && failure && failure.reason !== 'blocked') reconcile.standing = 'withdrawn';
    for (const last of lastAttempts)
      if (last.rejection && reconsider.includes(last.rejection.reason)) last.rejection = undefined;
    this.#openSession(entry);
  }

  #openSession({ type, at, settings, supervisor }: Entry<'resumed' | 'tip_opened'>): void {
    this.closeSession();
    this.#earlierMs = this.elapsedMs();
    this.#sessionStart = at;
    this.settings = settings;
    this.runSettings = type === 'resumed' ? settings : { ...this.runSettings, max_tokens: settings.max_tokens };
    this.supervisor = supervisor;
    this.everUnconfined ||= !settings.sandbox;
    this.phase = { phase: 'preparing' };
    this.ending = undefined;
  }
}
