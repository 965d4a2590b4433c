import type { TestReport } from '../../runners/report.ts';
import { listed, oneLine } from '../../support/text.ts';
import { type Test, testName } from './outcomes.ts';

const MOST_EXPLAINED = 8;
const MOST_MESSAGE_LINES = 6;

export const namesOf = (tests: readonly Test[]): string => listed(tests.map((test) => oneLine(testName(test), 160)));

/** Which tests failed and why, for a person or a repair. */
export function failureText(tests: readonly Test[], unloaded: TestReport['unloaded']): string {
  const failures = [
    ...unloaded.map(({ file, message }) => ({ title: `${file || 'The tests'} did not load`, message })),
    ...tests.map((test) => ({ title: `${testName(test)} failed`, message: test.message ?? '' })),
  ];
  const explained = failures.slice(0, MOST_EXPLAINED).flatMap(({ title, message }) => {
    const lines = message.split('\n').filter((line) => line.trim());
    return [title, ...lines.slice(0, MOST_MESSAGE_LINES).map((line) => `  ${line.slice(0, 200)}`)];
  });
  const more = failures.length > MOST_EXPLAINED ? [`and ${failures.length - MOST_EXPLAINED} more`] : [];
  return [...explained, ...more].join('\n');
}
