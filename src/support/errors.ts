import type { NextStep } from './next-step.ts';

export const EXIT = {
  ok: 0,
  failure: 1,
  usage: 2,
  degraded: 3,
  partial: 4,
  refuted: 5,
  unverified: 6,
  leaseHeld: 7,
} as const;

/** A failure that the user can act on. It names the cause and the next step, and is printed without a stack. */
export class FakError extends Error {
  readonly exitCode: number;
  /** Each is a way on. The front end words them. */
  readonly next: NextStep[] = [];

  constructor(message: string, exitCode: number = EXIT.failure) {
    super(message);
    this.exitCode = exitCode;
  }

  suggesting(...steps: NextStep[]): this {
    this.next.push(...steps);
    return this;
  }
}

export function usageError(message: string): FakError {
  return new FakError(message, EXIT.usage);
}

export function errorCode(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

export function errorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The value of `read`, or undefined when the file that it needs is not there. */
export function unlessMissing<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (errorCode(error) === 'ENOENT' || errorCode(error) === 'ENOTDIR') return undefined;
    throw error;
  }
}
