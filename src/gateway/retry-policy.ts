import { awakeNow } from '../support/suspension.ts';
import type { Timing } from './contract.ts';
import type { CredentialKind } from './credentials.ts';
import type { HaltCause } from './events.ts';
import type { Fault } from './faults.ts';

/** Codex answers a first 401 by reading its login again, and only a second by refreshing the token. */
const CHANCES_TO_REFRESH = 2;

/** A provider that says when to try again gets more time: a limit for each minute can hold a request back twice. */
const STATED_WAIT_FACTOR = 5;

const REFUSED: Record<CredentialKind, string> = {
  login: 'refused the login',
  key: 'refused the API key',
  none: 'wants an API key, and none is set for it. A stored login goes only to its own provider',
};

export type RetryDecision =
  | { step: 'pause'; cause: 'quota' | 'provider'; until: number }
  | { step: 'tell-agent' }
  | { step: 'halt'; cause: HaltCause; detail: string };

export interface FailedRequest {
  thread: string;
  host: string;
  credential: CredentialKind;
  /** For how long the failed reply was arriving. That time does not count as an outage. */
  workedMs: number;
}

interface FaultHistory {
  since: number;
  faults: number;
  unauthorized: number;
  /** Input that was charged as an estimate for replies that broke. */
  chargedInput: number;
  /** Set while the agent has been told of a 401 and has not got past it. */
  loginRefused?: string;
}

function utc(time: number): string {
  return `${new Date(time).toISOString().slice(0, 19).replace('T', ' ')} UTC`;
}

/**
 * The faults that one agent's threads have met since their last good reply, and what to do about the next. Each
 * thread has its own clock, so another's success does not hide a request that always fails.
 */
export class RetryPolicy {
  readonly #histories = new Map<string, FaultHistory>();
  readonly #timing: Timing;
  readonly #waitForQuota: boolean;

  constructor(timing: Timing, waitForQuota: boolean) {
    this.#timing = timing;
    this.#waitForQuota = waitForQuota;
  }

  /** Why the login is refused, when the agent was given the chance to refresh it and has had no good reply since. */
  get loginRefused(): string | undefined {
    return [...this.#histories.values()].find((history) => history.loginRefused)?.loginRefused;
  }

  /** The part of an estimate that was not charged yet. Retries pay for their input once, so an outage cannot use up the cap. */
  unpaidInput(thread: string, estimate: number): number {
    return Math.max(1, estimate - (this.#histories.get(thread)?.chargedInput ?? 0));
  }

  charged(thread: string, input: number): void {
    this.#historyOf(thread).chargedInput += input;
  }

  /** Call when a thread has got past its faults. */
  forget(thread: string): void {
    this.#histories.delete(thread);
    for (const history of this.#histories.values()) history.loginRefused = undefined;
  }

  decide(fault: Fault, failed: FailedRequest): RetryDecision {
    const { thread, host, credential } = failed;
    const history = this.#historyOf(thread);
    history.loginRefused = undefined;
    if (fault.cause === 'provider') return this.#retryOrHalt(fault, failed, history);
    if (fault.cause === 'quota') {
      const reset = fault.retryAt === undefined ? '' : ` until ${utc(fault.retryAt)}`;
      const detail = `The quota at ${host} is used up${reset} (${fault.detail}).`;
      return this.#awaitReset(fault, history) ?? { step: 'halt', cause: 'quota', detail };
    }
    const detail = `${host} ${REFUSED[credential]} (${fault.detail}).`;
    if (credential !== 'login' || fault.status !== 401 || ++history.unauthorized > CHANCES_TO_REFRESH) {
      return { step: 'halt', cause: 'auth', detail };
    }
    history.loginRefused = detail;
    return { step: 'tell-agent' };
  }

  #retryOrHalt(fault: Fault, { host, workedMs }: FailedRequest, history: FaultHistory): RetryDecision {
    const { firstPause, longestPause } = this.#timing;
    const patience = this.#timing.patience * (fault.retryAt === undefined ? 1 : STATED_WAIT_FACTOR);
    const now = Date.now();
    history.since = history.faults++ === 0 ? awakeNow() : history.since + workedMs;
    const failedMs = awakeNow() - history.since;
    const deadline = now + patience - failedMs;
    if (now >= deadline) {
      const detail = `${host} has failed for ${Math.round(failedMs / 1000)} s (${fault.detail}).`;
      return { step: 'halt', cause: 'provider', detail };
    }
    if (fault.retryAt !== undefined && fault.retryAt > now + patience) {
      const detail = `${host} takes no request until ${utc(fault.retryAt)} (${fault.detail}).`;
      return (fault.status === 429 && this.#awaitReset(fault, history)) || { step: 'halt', cause: 'provider', detail };
    }
    const backoff = Math.min(firstPause * 2 ** (history.faults - 1), longestPause);
    return { step: 'pause', cause: 'provider', until: Math.max(Math.min(now + backoff, deadline), fault.retryAt ?? 0) };
  }

  #awaitReset({ retryAt }: Fault, history: FaultHistory): RetryDecision | undefined {
    if (!this.#waitForQuota || retryAt === undefined) return undefined;
    history.faults = 0;
    // The provider's clock may be behind ours, and then it goes on stating a reset that has passed.
    const until = retryAt > Date.now() ? retryAt : Date.now() + this.#timing.longestPause;
    return { step: 'pause', cause: 'quota', until };
  }

  #historyOf(thread: string): FaultHistory {
    const history = this.#histories.get(thread) ?? { since: 0, faults: 0, unauthorized: 0, chargedInput: 0 };
    this.#histories.set(thread, history);
    return history;
  }
}
