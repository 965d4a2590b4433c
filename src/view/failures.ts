import { oneLine } from '../support/text.ts';
import type { CheckReport } from '../verify/records.ts';
import type { TestGroup } from './tests.ts';
import { lastLines, textLines } from './text-layout.ts';

const MOST_EXPLAINED = 3;
/** How a check's tail tells of one failure: a title, and the message in indented lines. */
const NAMED_FAILURE = /(.+) (failed|did not load)(?:\n|$)((?: {2}.*(?:\n|$))*)/gy;

/** Why a check did not pass. */
export interface Failures {
  /** The messages of the first tests that matter, by their names. */
  messages: Map<string, string[]>;
  /** The end of whatever else there is to say. */
  output: string[];
}

export const NO_FAILURES: Failures = { messages: new Map(), output: [] };

/** Takes a check's tail apart, so that each message can stand under its test in `groups`. */
export function failuresOf(check: CheckReport, groups: readonly TestGroup[], mostLines: number): Failures {
  const { tail, result, base, excused, withheld } = check;
  const isRed = result === null ? base === 'error' : result !== 'passed';
  if (!tail || !isRed || excused || withheld) return NO_FAILURES;

  const named = check.tests ? [...tail.matchAll(NAMED_FAILURE)] : [];
  const told = new Map(
    named.map(([, name = '', how, message = '']) => [
      oneLine(how === 'failed' ? name : `${name}: (does not load)`),
      textLines(message.replace(/^ {2}/gm, '')).filter(Boolean),
    ]),
  );
  // Old failures are explained only when there is no new one.
  const fresh = groups.filter(({ list }) => list === 'broken' || list === 'failing' || list === 'flaky');
  const messages = (fresh.length > 0 ? fresh : groups)
    .flatMap(({ shown }) => shown)
    .flatMap(({ name }): [string, string[]][] => {
      const message = told.get(oneLine(name));
      return message ? [[name, message.slice(0, mostLines)]] : [];
    })
    .slice(0, MOST_EXPLAINED);
  if (messages.length === 0) return { ...NO_FAILURES, output: lastLines(tail, mostLines) };
  const rest = tail.slice(named.map(([whole]) => whole).join('').length).replace(/^and \d+ more$/m, '');
  return { messages: new Map(messages), output: lastLines(rest, mostLines) };
}
