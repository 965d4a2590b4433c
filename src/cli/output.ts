import type { Status } from '../status/schema.ts';
import { EXIT } from '../support/errors.ts';
import { terminalJson } from '../support/json.ts';
import type { NextStep } from '../support/next-step.ts';
import { printable } from '../support/text.ts';
import { nextCommand } from '../view/next-command.ts';
import type { StatusForm } from '../view/status-text.ts';

export function printJson(value: unknown): void {
  process.stdout.write(terminalJson(value));
}

/** A line on stderr, for the person and not for a script that reads the result. */
export function printNote(line: string): void {
  process.stderr.write(`${printable(line)}\n`);
}

export const printWarning = (message: string): void => printNote(`warning: ${message}`);

/** For `--json`, where the next step is a command line. */
export function withCommand<Holder extends { next: NextStep | null }>(holder: Holder): object {
  return { ...holder, next: holder.next && nextCommand(holder.next) };
}

export async function printStatus(status: Status, json = false, form: StatusForm = {}): Promise<void> {
  const { next = nextCommand(status.outcome.next) } = form;
  if (json) return printJson({ ...status, outcome: { ...status.outcome, next } });
  const { statusText } = await import('../view/status-text.ts');
  process.stdout.write(statusText(status, process.stdout, form));
}

export function exitCodeOf({ outcome: { verdict } }: { outcome: Pick<Status['outcome'], 'verdict'> }): number {
  return verdict === 'verified' ? EXIT.ok : EXIT[verdict];
}
