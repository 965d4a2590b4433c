import * as z from 'zod';
import { jsonObject } from '../support/json.ts';
import { fromRoot } from './paths.ts';
import { emptyReport, type TestReport, TestResult } from './report.ts';
import type { Runner } from './runner.ts';

const MAX_LINE_LENGTH = 2 ** 20;

/** What a probe inside a runner appends, one on each line, to a `.events` file of its own. `file` may be absolute. */
const ProbeEvent = z.discriminatedUnion('event', [
  z.object({ event: z.literal('started'), runner: z.string() }),
  TestResult.extend({ event: z.literal('test') }),
  z.object({ event: z.literal('unloaded'), file: z.string(), message: z.string() }),
  z.object({ event: z.enum(['cut_short', 'other_failure']), message: z.string() }),
  z.object({ event: z.literal('ended'), stoppedEarly: z.boolean().optional() }),
]);

function reportOf(text: string, root: string): TestReport {
  const report = emptyReport();
  const cutShort = (what: string): TestReport => {
    report.cutShort.push(`${report.runners[0] ?? 'A test runner'} ${what}.`);
    return report;
  };
  let ended = false;
  for (const [line] of text.matchAll(/[^\n]+/g)) {
    const entry = line.length > MAX_LINE_LENGTH ? undefined : ProbeEvent.safeParse(jsonObject(line)).data;
    switch (entry?.event) {
      case 'started':
        report.runners.push(entry.runner);
        break;
      case 'test': {
        const { event: _, ...test } = entry;
        report.tests.push({ ...test, file: fromRoot(test.file, root) });
        break;
      }
      case 'unloaded':
        report.unloaded.push({ file: fromRoot(entry.file, root), message: entry.message });
        break;
      case 'cut_short':
        report.cutShort.push(entry.message);
        break;
      case 'other_failure':
        report.otherFailures.push(entry.message);
        break;
      case 'ended':
        ended = true;
        report.stoppedEarly ||= entry.stoppedEarly ?? false;
        break;
      case undefined:
        return cutShort('left a damaged report');
    }
  }
  return ended ? report : cutShort('ended before its report did');
}

/** Reads for every runner that has a probe inside it. */
export const probeEvents: Runner = {
  read: async (check) => check.reportNames('.events').map((name) => reportOf(check.readReport(name), check.root)),
};
