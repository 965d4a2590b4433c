import { printable } from '../support/text.ts';
import type { TestReport, TestResult } from './report.ts';

const MAX_TEXT_LENGTH = 1000;
const MAX_MESSAGE_LINES = 12;
const MAX_SENTENCES = 100;

/** One report from those of a check's runners, with every text fit to be stored and shown. */
export function mergeReports(
  reports: readonly TestReport[],
  root: string,
  redact: (text: string) => string,
): TestReport {
  // Secrets go before the last cut, which could leave half of one.
  const clean = (text: string): string =>
    redact(printable(text.slice(0, MAX_TEXT_LENGTH * 20)))
      .replaceAll(`${root}/`, '')
      .slice(0, MAX_TEXT_LENGTH);
  const message = (text: string): string => clean(text).trim().split('\n', MAX_MESSAGE_LINES).join('\n');
  const sentences = (texts: string[]): string[] => [...new Set(texts)].slice(0, MAX_SENTENCES).map(message);
  const cleanTest = (test: TestResult): TestResult => ({
    ...test,
    file: clean(test.file),
    name: clean(test.name),
    ...(test.skippedIn === undefined ? {} : { skippedIn: clean(test.skippedIn) }),
    ...(test.message === undefined ? {} : { message: message(test.message) }),
  });
  return {
    runners: sentences(reports.flatMap(({ runners }) => runners)),
    tests: reports.flatMap(({ tests }) => tests.map(cleanTest)),
    unloaded: reports
      .flatMap(({ unloaded }) => unloaded)
      .map((each) => ({ file: clean(each.file), message: message(each.message) })),
    cutShort: sentences(reports.flatMap(({ cutShort }) => cutShort)),
    otherFailures: sentences(reports.flatMap(({ otherFailures }) => otherFailures)),
    stoppedEarly: reports.some(({ stoppedEarly }) => stoppedEarly),
  };
}
