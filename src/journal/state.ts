import { Spend } from '../gateway/spend.ts';
import type { Settings } from '../plan/settings.ts';
import type { ProcessId } from '../process/identity.ts';
import type { Warning } from '../support/warning.ts';
import { currentAttempt, RECONCILE } from './assignment-record.ts';
import type { Entry } from './events.ts';
import { Landings } from './landings.ts';
import { Machines } from './machines.ts';
import { WorkState } from './work-state.ts';

export const checkKey = (tree: string, command: string): string => `${tree} ${command}`;

/**
 * All that a journal says, from its entries one by one. It takes them in any order, because an altered journal is shown
 * too. A session is the time of one supervisor, from a launch, a resume or a landing until it ends or dies.
 */
export class RunState extends WorkState {
  readonly launch: Entry<'launched'>;
  /** Those of the latest session, which may be a landing's. */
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
  /** Rises with each resume after which no earlier run of a check counts. */
  generation = 0;
  summary?: string;
  lastAt: number;
  everUnconfined: boolean;
  readonly warnings: Warning[] = [];
  /** The first run of each check on each tree. */
  readonly checks = new Map<string, Entry<'checked'>>();
  readonly answers = new Map<string, Entry<'answered'>>();
  readonly spend = new Spend();
  readonly machines = new Machines();
  readonly landings = new Landings();
  /** The audit log's last row, each time that a session ended. */
  readonly auditPins: Entry<'finished'>['audit'][] = [];
  readonly #reviewQuestions = new Set<string>();
  #sessionStart: number;
  #earlierMs = 0;

  constructor(launch: Entry<'launched'>) {
    super();
    this.launch = launch;
    this.settings = this.runSettings = launch.settings;
    this.supervisor = launch.supervisor;
    this.workspaces = launch.workspaces;
    this.everUnconfined = !launch.settings.sandbox;
    this.lastAt = this.#sessionStart = launch.at;
  }

  static of(entries: readonly Entry[]): RunState | undefined {
    if (entries[0]?.type !== 'launched') return undefined;
    const state = new RunState(entries[0]);
    for (const entry of entries) state.apply(entry);
    return state;
  }

  elapsedMs(now: number = this.lastAt): number {
    return this.#earlierMs + now - this.#sessionStart;
  }

  /** Closes what a supervisor that is gone left open. However a landing ended, the run's own verdict stands again. */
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
    // These are written between sessions, so one that is still open has lost its supervisor.
    if (entry.type === 'landing_prepared' || entry.type === 'landing_ended') {
      this.closeSession();
      this.landings.apply(entry);
      return;
    }
    this.landings.apply(entry);
    // No time passes for a run that has ended, although the user may still speak to its mender.
    if (!this.ending) this.lastAt = entry.at;
    switch (entry.type) {
      case 'warned':
        this.warnings.push({ code: entry.code, message: entry.message });
        break;
      case 'entered':
        this.#enter(entry);
        break;
      case 'asked':
        this.busy.begin(entry.role, this.lastAt);
        break;
      case 'answered':
        this.answers.set(entry.question, entry);
        if (this.busy.isBusy('reviewer')) this.#reviewQuestions.add(entry.question);
        this.busy.end('reviewer', this.lastAt);
        break;
      case 'checked':
        if (!entry.purpose) this.checks.set(checkKey(entry.tree, entry.command), entry);
        break;
      case 'checks_found':
        this.foundChecks = entry.commands;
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
      case 'tip_judged':
        this.#endSession(entry);
        break;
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
        this.applyToWork(entry, this.lastAt);
    }
  }

  #enter(entry: Entry<'entered'>): void {
    this.phase = entry;
    for (const role of ['witness', 'lead']) this.busy.end(role, this.lastAt);
    // A review may have begun beside the checks.
    if (entry.phase !== 'reviewing') this.busy.end('reviewer', this.lastAt);
    if (entry.phase === 'checking') this.busy.begin('witness', this.lastAt);
  }

  #resume(entry: Entry<'resumed'>): void {
    this.closeSession();
    const hadFinished = this.ending?.type === 'finished';
    // After a verdict, or a stop that the user had to mend, the checks start over.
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
      if (last.rejection && entry.reconsider.includes(last.rejection.reason)) last.rejection = undefined;
    this.#openSession(entry);
  }

  #openSession({ type, at, settings, supervisor, workspaces }: Entry<'resumed' | 'tip_opened'>): void {
    this.closeSession();
    this.#earlierMs = this.elapsedMs();
    this.#sessionStart = at;
    this.settings = settings;
    this.runSettings = type === 'resumed' ? settings : { ...this.runSettings, max_tokens: settings.max_tokens };
    this.supervisor = supervisor;
    this.workspaces = workspaces;
    this.everUnconfined ||= !settings.sandbox;
    this.phase = { phase: 'preparing' };
    this.ending = undefined;
  }

  #endSession(entry: Entry<'finished' | 'stopped' | 'tip_judged'>): void {
    if (entry.audit) this.auditPins.push(entry.audit);
    // The next landing runs its checks afresh, as the user may have mended what one failed for.
    if (entry.type === 'tip_judged') this.generation++;
    else this.ending = entry;
    if (entry.type === 'finished') this.finished = entry;
    this.closeSession();
  }
}
