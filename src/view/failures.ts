import type { CheckReport } from '../verify/records.ts';
import type { TestGroup } from './tests.ts';
import { lastLines, textLines } from './text-layout.ts';

const MOST_EXPLAINED = 3;

/** Why a check did not pass. */
export interface Failures {
  /** The messages of the first tests that matter, by their names. */
  messages: Map<string, string[]>;
  /** The end of whatever else there is to say. */
  output: string[];
}

export const NO_FAILURES: Failures = { messages: new Map(), output: [] };

/** Chooses the messages that stand under their tests in `groups`. */
export function failuresOf(check: CheckReport, groups: readonly TestGroup[], mostLines: number): Failures {
  const { tail, failures, result, base, excused, withheld } = check;
  const isRed = result === null ? base === 'error' : result !== 'passed';
  if (!tail || !isRed || excused || withheld) return NO_FAILURES;

  const told = new Map(failures?.tests.map(({ name, message }) => [name, textLines(message).filter(Boolean)]));
  // Old failures are explained only when there is no new one.
  const fresh = groups.filter(({ list }) => list === 'broken' || list === 'failing' || list === 'flaky');
  const messages = (fresh.length > 0 ? fresh : groups)
    .flatMap(({ shown }) => shown)
    .flatMap(({ name }): [string, string[]][] => {
      const message = told.get(name);
      return message ? [[name, message.slice(0, mostLines)]] : [];
    })
    .slice(0, MOST_EXPLAINED);
  if (messages.length === 0) return { ...NO_FAILURES, output: lastLines(tail, mostLines) };
  return { messages: new Map(messages), output: lastLines(failures?.rest ?? '', mostLines) };
}
