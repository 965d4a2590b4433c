import { EXIT, errorCode, errorMessage, FakError } from '../support/errors.ts';
import { describeSystemError } from '../support/system-error.ts';
import { printable } from '../support/text.ts';
import { shortCommand } from '../view/next-command.ts';
import { dispatch, errorPrefix } from './dispatch.ts';

export async function main(argv: string[]): Promise<void> {
  let outputLost = false;
  process.stdout.on('error', (error) => {
    // A reader that has left, as `head` does, is no fault of ours.
    if (errorCode(error) === 'EPIPE' || outputLost) return;
    outputLost = true;
    process.exitCode = EXIT.failure;
    process.stderr.write(`fak: cannot write the output: ${describeSystemError(error)}\n`);
  });
  process.stderr.on('error', () => {});

  try {
    const code = await dispatch(argv);
    if (!outputLost) process.exitCode = code;
  } catch (error) {
    process.exitCode = error instanceof FakError ? error.exitCode : EXIT.failure;
    process.stderr.write(`${errorPrefix(argv)}: ${printable(explain(error))}\n`);
  }
}

function explain(error: unknown): string {
  if (error instanceof FakError) {
    const next = error.next.map(shortCommand).join('\n  or: ');
    return next ? `${error.message}\nNext: ${next}` : error.message;
  }
  const { syscall, path } = Object(error) as NodeJS.ErrnoException;
  if (syscall) return `cannot ${syscall.split(' ')[0]}${path ? ` ${path}` : ''}: ${describeSystemError(error)}`;
  if (process.env.FAK_DEBUG && error instanceof Error) return String(error.stack);
  return `unexpected error: ${errorMessage(error)}\nThis is a fault in fak; FAK_DEBUG=1 shows where.`;
}
