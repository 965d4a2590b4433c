import type { Landing } from '../../journal/landing-records.ts';
import { type RunLocation, stepFor } from '../../journal/layout.ts';
import type { Settings } from '../../plan/settings.ts';
import { higherCap } from '../../status/outcome.ts';
import { FakError } from '../../support/errors.ts';
import type { NextStep, StepOptions } from '../../support/next-step.ts';
import { stopFor } from '../../support/stop.ts';
import { remedyFor } from '../../support/withheld.ts';
import type { FinishedRun } from './finished-run.ts';
import type { TipVerdict } from './on-tip.ts';
import type { Fault } from './recheck.ts';

/** How the user asked for the landing. */
export interface LandingFlags {
  /** By default, the branch that each run started on. */
  onto?: string;
  /** Pushes, and opens a pull request, in place of moving the branch. */
  pr?: boolean;
  /** Takes a result that is not sound. Its checks still run on a branch that has moved. */
  force?: boolean;
}

export function landAgain(location: RunLocation, { onto, pr, force }: LandingFlags, more?: StepOptions): NextStep {
  return stepFor(location, 'land', { ...(onto && { onto }), ...(pr && { pr }), ...(force && { force }), ...more });
}

/** The work does not hold on the tip, or nothing shows that it does. */
export function refusal(
  { location, result }: FinishedRun,
  { fault, checks, isFinal }: TipVerdict & { fault: Fault },
  { flags, settings }: { flags: LandingFlags; settings: Settings },
): Landing {
  const { kind, detail, tail, excusable } = fault;
  const said = { reason: `Nothing has landed. ${detail}`, tail, checks };
  if (kind === 'doubt') return { state: 'unverified', ...said, next: landAgain(location, flags) };
  const byHand = `git cherry-pick ${result.base.slice(0, 12)}..${result.commit.slice(0, 12)}`;
  const remedy: StepOptions = excusable
    ? { 'allow-failing': true }
    : { 'max-repairs': String(settings.max_repairs + 1) };
  const next: NextStep = isFinal ? { action: 'shell', command: byHand } : landAgain(location, flags, remedy);
  return { state: 'refuted', ...said, next };
}

/** An error that is no verdict on the work. */
export function interruption(error: unknown, location: RunLocation, flags: LandingFlags, settings?: Settings): Landing {
  if (error instanceof FakError)
    return { state: 'failed', reason: error.message, next: error.next[0] ?? landAgain(location, flags) };
  const { cause, message, tail, withheld = [] } = stopFor(error);
  const remedies: Record<string, StepOptions | undefined> = {
    token_cap: { 'max-tokens': higherCap(settings?.max_tokens ?? 0) },
    quota: { 'wait-for-quota': true },
    environment: remedyFor(withheld),
  };
  const next = landAgain(location, flags, remedies[cause]);
  return { state: 'unverified', stopped: cause, reason: `Nothing has landed. ${message}`, tail, next };
}
