import { EXIT, errorCode, FakError } from '../support/errors.ts';
import { describeSystemError } from '../support/system-error.ts';
import { printable } from '../support/text.ts';
import { errorText } from '../view/error-text.ts';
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
    process.stderr.write(`${errorPrefix(argv)}: ${printable(errorText(error))}\n`);
  }
}
