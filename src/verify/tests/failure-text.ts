import type { TestReport } from '../../runners/report.ts';
import { listed, oneLine } from '../../support/text.ts';
import type { Failures } from '../records.ts';
import { type Test, testName } from './outcomes.ts';

const MOST_EXPLAINED = 8;
const MOST_MESSAGE_LINES = 6;
const LONGEST_MESSAGE_LINE = 200;

export const namesOf = (tests: readonly Test[]): string => listed(tests.map((test) => oneLine(testName(test), 160)));

/** How the lists of tests name a file that did not load. */
export const unloadedName = ({ file }: { file: string }): string => testName({ file, name: '(does not load)' });

function shortened(message = ''): string[] {
  const lines = message.split('\n').filter((line) => line.trim());
  return lines.slice(0, MOST_MESSAGE_LINES).map((line) => line.slice(0, LONGEST_MESSAGE_LINE));
}

/**
 * Which tests failed and why: as text for a person or a repair, and in parts for a view. `rest` is what else went wrong.
 * Undefined if nothing is named.
 */
export function explainFailures(
  { tests, unloaded }: { tests: readonly Test[]; unloaded: TestReport['unloaded'] },
  rest = '',
): { tail: string; failures: Failures } | undefined {
  const all = [
    ...unloaded.map((each) => ({
      ...each,
      name: unloadedName(each),
      title: `${each.file || 'The tests'} did not load`,
    })),
    ...tests.map((test) => ({ ...test, name: testName(test), title: `${testName(test)} failed` })),
  ];
  if (all.length === 0) return undefined;
  const first = all
    .slice(0, MOST_EXPLAINED)
    .map(({ name, title, message }) => ({ name, title, lines: shortened(message) }));
  const explained = first.flatMap(({ title, lines }) => [title, ...lines.map((line) => `  ${line}`)]);
  const more = all.length > first.length && `and ${all.length - first.length} more`;
  return {
    tail: [...explained, more, rest].filter(Boolean).join('\n'),
    failures: { tests: first.map(({ name, lines }) => ({ name, message: lines.join('\n') })), rest },
  };
}
