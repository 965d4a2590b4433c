import { type RunLocation, stepFor } from '../../journal/layout.ts';
import type { NextStep, StepOptions } from '../../support/next-step.ts';

/** How the user asked for the landing. */
export interface LandingFlags {
  /** By default, the branch that each run started on. */
  onto?: string;
  /** Pushes, and opens a pull request, in place of moving the branch. */
  pr?: boolean;
  /** Takes a result that is not sound. Its checks still run on a branch that has moved. */
  force?: boolean;
}

const optionsOf = ({ onto, pr, force }: LandingFlags): StepOptions => ({
  ...(onto && { onto }),
  ...(pr && { pr }),
  ...(force && { force }),
});

export function landAgain(location: RunLocation, flags: LandingFlags, remedy?: StepOptions): NextStep {
  return stepFor(location, 'land', { ...optionsOf(flags), ...remedy });
}
