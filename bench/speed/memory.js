import { loadSource } from '../load-source.js';
import { FAK, fakRun, makeRepository, rounded, target, taskFile, timedWithPeak } from '../rig.js';

const MOST_MB = 250;
const DIFF_MB = 15;
const ASSIGNMENTS = Number(process.env.ASSIGNMENTS ?? 1000);
const LINE = 'export const value%.0f = compute(previous, next) + offset;';
const LINES_IN_MB = 2 ** 20 / 60;

const figures = ({ ms, peak_mb }) => ({ ms: rounded(ms), peak_mb });

/** Half of the diff is one file, and the rest is many. */
async function reviewedDiff(megabytes) {
  const { startScriptedModel } = await loadSource('demo/scripted-model.ts');
  const model = await startScriptedModel({ reviewer: [{ reply: { accept: true, reason: 'Done.', rejected: [] } }] });
  const lines = `seq -f '${LINE}' ${Math.ceil((megabytes * LINES_IN_MB) / 2)}`;
  const work = `echo ready > parts/a; mkdir new; ${lines} > new/large.js; ${lines} | split -a 3 -l 1000 --additional-suffix .js - new/`;
  const task = taskFile(['a'], () => ({ write: ['parts/a', 'new'], backend: 'command' }));
  const flags = ['--agent-command', work, '--backend', 'codex', '--upstream', model.url, '--max-tokens', '20M'];
  const result = await timedWithPeak([...FAK, 'run', '--task', task, ...flags], makeRepository(`diff-${megabytes}`));
  model.close();
  const sent_mb = rounded(model.requests.reduce((sum, { bytes }) => sum + bytes, 0) / 2 ** 20);
  if (sent_mb < megabytes) throw new Error(`The reviewer was sent only ${sent_mb} MB.`);
  return { ...figures(result), requests: model.requests.length, sent_mb };
}

async function checkedAssignments(count) {
  const parts = Array.from({ length: count }, (_, at) => `p${at}`);
  return figures(await timedWithPeak(fakRun(taskFile(parts)), makeRepository(`assignments-${count}`, 0, parts)));
}

/** Each large job is run once, beside one of a tenth its size. */
export async function measure() {
  const diffs = { small: await reviewedDiff(DIFF_MB / 10), large: await reviewedDiff(DIFF_MB) };
  const assignments = {
    small: await checkedAssignments(ASSIGNMENTS / 10),
    large: await checkedAssignments(ASSIGNMENTS),
  };
  const growth = ({ small, large }) => rounded(large.ms / small.ms, 2);
  return {
    targets: [
      target(`the supervisor's peak with a ${DIFF_MB} MB diff under review, in MB`, diffs.large.peak_mb, {
        most: MOST_MB,
      }),
      target(`the same with ${ASSIGNMENTS} assignments, each with a check`, assignments.large.peak_mb, {
        most: MOST_MB,
      }),
      target("that diff's time, over that of a tenth of it", growth(diffs), { most: 11 }),
      target("those assignments' time, over that of a tenth of them", growth(assignments), { most: 11 }),
    ],
    diffs,
    assignments,
  };
}
