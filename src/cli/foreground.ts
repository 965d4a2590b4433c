import type { Observer } from '../app/observer.ts';
import type { ResumeInput } from '../app/resume.ts';
import type { Status } from '../status/schema.ts';
import { canAsk, openProgress } from '../view/progress.ts';
import { interruptible } from './interruption.ts';
import { exitCodeOf, printStatus } from './output.ts';

/** Runs an operation with its progress on stderr, until it ends or the user interrupts it. */
export function inForeground<T>(operation: (observer: Observer) => Promise<T>): Promise<T> {
  return interruptible((signal) =>
    operation({ signal, openProgress: (status, send) => openProgress(process.stderr, status, send) }),
  );
}

async function askToGoOn(status: Status): Promise<ResumeInput | undefined> {
  const { higherCap, withheld, questions } = (await import('../app/watch.ts')).neededFromUser(status);
  const { askForAnswer, askToLetIn, askToRaiseCap } = await import('../view/prompts.ts');
  const max_tokens = higherCap && (await askToRaiseCap(status));
  if (max_tokens) return { corrections: { max_tokens } };
  if (withheld.length > 0 && (await askToLetIn(status, withheld))) return { letIn: withheld };
  for (const assignment of questions) {
    const message = await askForAnswer(assignment);
    if (message) return { message, assignment: assignment.id };
  }
  return undefined;
}

/** Prints the status that a run has come to, unless the user chooses to go on first. Returns the exit code. */
export async function printOrResume(status: Status, flags: { json?: boolean; home?: string }): Promise<number> {
  const input = canAsk() && (await askToGoOn(status));
  if (input) {
    const { resume } = await import('../app/resume.ts');
    const query = { run: status.run_id, home: flags.home };
    return printOrResume(await inForeground((observer) => resume(query, input, observer)), flags);
  }
  await printStatus(status, flags.json);
  return exitCodeOf(status);
}
