import { errorMessage, FakError } from '../support/errors.ts';
import { describeSystemError } from '../support/system-error.ts';
import { shortCommand } from './next-command.ts';

/** The cause and the next step, with no stack trace. */
export function errorText(error: unknown): string {
  if (error instanceof FakError) {
    const next = error.next.map(shortCommand).join('\n  or: ');
    return next ? `${error.message}\nNext: ${next}` : error.message;
  }
  const { syscall, path } = Object(error) as NodeJS.ErrnoException;
  if (syscall) return `cannot ${syscall.split(' ')[0]}${path ? ` ${path}` : ''}: ${describeSystemError(error)}`;
  if (process.env.FAK_DEBUG && error instanceof Error) return String(error.stack);
  return `unexpected error: ${errorMessage(error)}\nThis is a fault in fak; FAK_DEBUG=1 shows where.`;
}
