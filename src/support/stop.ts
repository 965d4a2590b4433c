import * as z from 'zod';
import { errorCode, errorMessage, FakError } from './errors.ts';
import type { Withheld } from './withheld.ts';

export const StopCause = z
  .enum(['token_cap', 'deadline', 'quota', 'auth', 'provider', 'environment', 'cancelled', 'crashed'])
  .describe(
    'Why the run stopped. deadline: --max-wall is used up. quota, auth, provider: the provider refused or failed. environment: something here needs mending. crashed: the supervisor died.',
  );
export type StopCause = z.infer<typeof StopCause>;

/** Unwinds a run that cannot go on for now. */
export class Stop extends Error {
  override readonly cause: StopCause;
  readonly tail?: string;
  /** What a check needs and the sandbox keeps out, if that is the cause. */
  readonly withheld?: Withheld[];
  /** The least that the cap has to be for the next step, if that is known. */
  leastCap?: number;

  constructor(cause: StopCause, detail: string, tail?: string, withheld?: Withheld[]) {
    super(detail);
    this.cause = cause;
    this.tail = tail;
    this.withheld = withheld;
  }
}

export const cancellation = (): Stop => new Stop('cancelled', 'The run was cancelled.');

export const diskIsFull = (): Stop => new Stop('environment', 'The disk is full. Free some space, then resume.');

export function stopFor(error: unknown): Stop {
  if (error instanceof Stop) return error;
  const message = errorMessage(error);
  if (/no space left|quota exceeded/i.test(message) || errorCode(error) === 'EDQUOT') return diskIsFull();
  if (error instanceof FakError || errorCode(error)) return new Stop('environment', message);
  return new Stop('crashed', `A fault in fak: ${message}`, process.env.FAK_DEBUG ? (error as Error).stack : undefined);
}
