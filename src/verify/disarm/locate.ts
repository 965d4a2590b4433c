import type { TestResult } from '../../runners/report.ts';
import type { Code } from './code.ts';
import type { Declaration } from './language.ts';

export type PlacedTest = Pick<TestResult, 'name' | 'line' | 'failedAt'>;

/** What node:test's probe calls a script that has assertions and declares no test. */
const WHOLE_FILE = '(the whole file)';

/** Runners join and escape titles in their own ways, so only letters and digits are compared. */
const letters = (text: string): string => text.replace(/[^\p{L}\p{N}]/gu, '');

/** Whether the text is these parts in order, with anything between them. */
function fits(text: string, [first = '', ...rest]: string[]): boolean {
  const last = rest.pop();
  if (last === undefined) return text === first;
  let at = first.length;
  for (const part of rest) {
    const found = text.indexOf(part, at);
    if (found < 0) return false;
    at = found + part.length;
  }
  return text.startsWith(first) && text.endsWith(last) && at <= text.length - last.length;
}

/** The titles of nested declarations as one title. */
function joined(titles: string[][]): string[] {
  const parts = [''];
  for (const [first = '', ...rest] of titles) parts.push(parts.pop() + letters(first), ...rest.map(letters));
  return parts;
}

/** Returns a function that finds a test's declaration, and finds none where there is any doubt. */
export function locator(code: Code, declarations: Declaration[]): (test: PlacedTest) => Declaration | undefined {
  const around: Declaration[] = [];
  const tests = declarations.flatMap((declaration) => {
    while ((around.at(-1)?.end ?? Infinity) <= declaration.start) around.pop();
    around.push(declaration);
    const fullTitle = joined(around.map(({ title }) => title));
    return declaration.isTest ? [{ declaration, fullTitle, ownTitle: joined([declaration.title]) }] : [];
  });

  return ({ name, line }) => {
    if (name === WHOLE_FILE) return { start: 0, end: code.text.length, bodyStart: 0, title: [name], isTest: true };
    const whole = letters(name);
    const withoutParameters = letters(name.replace(/(?<=\w)\[.*\]$/s, ''));
    // A line can be wrong where the source was compiled, so the title has to agree.
    const atLine = tests.filter(({ declaration: { start, bodyStart }, ownTitle }) => {
      return code.touchesLine({ start, end: bodyStart }, line) && fits(whole, ['', ...ownTitle, '']);
    });
    const named = tests.filter(({ fullTitle, ownTitle }) => {
      return ownTitle.join('') !== '' && (fits(whole, fullTitle) || fits(withoutParameters, fullTitle));
    });
    const matches = atLine.length === 1 ? atLine : named;
    return matches.length === 1 ? matches[0]?.declaration : undefined;
  };
}
