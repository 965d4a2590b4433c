import type { Status } from '../status/schema.ts';
import { EXIT } from '../support/errors.ts';

export function printJson(value: unknown): void {
  // JSON leaves these control characters as they are, and a terminal would obey them.
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  process.stdout.write(`${JSON.stringify(value, null, 2).replace(/[\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g, escape)}\n`);
}

export async function printStatus(status: Status, json = false): Promise<void> {
  if (json) return printJson(status);
  const { statusText } = await import('../view/status-text.ts');
  process.stdout.write(statusText(status));
}

export function exitCodeOf({ outcome: { verdict } }: Status): number {
  return verdict === 'verified' ? EXIT.ok : EXIT[verdict];
}
