import type { Entry } from '../../journal/events.ts';
import type { Landing } from '../../journal/landing-records.ts';
import type { RunLocation } from '../../journal/layout.ts';
import type { RunState } from '../../journal/state.ts';
import { stepAfterStop } from '../../status/outcome.ts';
import { FakError } from '../../support/errors.ts';
import type { NextStep } from '../../support/next-step.ts';
import { stopFor } from '../../support/stop.ts';
import type { CheckReport } from '../../verify/records.ts';
import type { FinishedRun } from './finished-run.ts';
import { type LandingFlags, landAgain } from './flags.ts';
import type { Fault } from './recheck.ts';

export function landByHand({ result }: FinishedRun): NextStep {
  return { action: 'shell', command: `git cherry-pick ${result.base.slice(0, 12)}..${result.commit.slice(0, 12)}` };
}

/** The work does not hold on the tip, or nothing shows that it does. */
export function refusal(
  run: FinishedRun,
  { fault, checks }: { fault: Fault; checks?: CheckReport[] },
  flags: LandingFlags,
): Landing {
  const { kind, detail, tail, remedy } = fault;
  const hint = run.state.launch.base.uncommitted ? ' The run also had your uncommitted work, which never lands.' : '';
  const state = kind === 'doubt' ? 'unverified' : 'refuted';
  const next = fault.next ?? (kind === 'doubt' || remedy ? landAgain(run.location, flags, remedy) : landByHand(run));
  return { state, reason: `Nothing has landed. ${detail}${hint}`, tail, checks, next };
}

/** The cap, the clock, the user or the machine stopped the checks or the worker. */
export function stopped(location: RunLocation, state: RunState, stop: Entry<'stopped'>, flags: LandingFlags): Landing {
  const step = stepAfterStop(location, state, stop);
  const next = step.run === location.id ? landAgain(location, flags, step.options) : step;
  return {
    state: 'unverified',
    stopped: stop.cause,
    reason: `Nothing has landed. ${stop.detail}`,
    tail: stop.tail,
    next,
  };
}

/** An error, which is no verdict on the work. */
export function interruption(error: unknown, location: RunLocation, flags: LandingFlags): Landing {
  const next = landAgain(location, flags);
  if (error instanceof FakError) return { state: 'failed', reason: error.message, next: error.next[0] ?? next };
  const { cause, message, tail } = stopFor(error);
  return { state: 'unverified', stopped: cause, reason: `The landing was cut short. ${message}`, tail, next };
}
