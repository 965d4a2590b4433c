import type { Status } from '../status/schema.ts';
import { EXIT } from '../support/errors.ts';
import { terminalJson } from '../support/json.ts';

export function printJson(value: unknown): void {
  process.stdout.write(terminalJson(value));
}

export async function printStatus(status: Status, json = false): Promise<void> {
  if (json) return printJson(status);
  const { statusText } = await import('../view/status-text.ts');
  process.stdout.write(statusText(status));
}

export function exitCodeOf({ outcome: { verdict } }: Status): number {
  return verdict === 'verified' ? EXIT.ok : EXIT[verdict];
}
