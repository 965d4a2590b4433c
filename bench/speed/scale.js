import { fakRun, interleaved, makeRepository, ratio, sh, target, taskFile, timedWithPeak } from '../rig.js';

export async function measure() {
  const peak_mb = {};
  const checkRuns = [];
  const contender = (name, files, assignments) => {
    const parts = Array.from({ length: assignments }, (_, at) => `p${at}`);
    const root = makeRepository(`scale-${files}-${assignments}`, files, parts);
    const argv = fakRun(taskFile(parts));
    const run = async () => {
      sh(root, 'sync');
      const result = await timedWithPeak(argv, root);
      peak_mb[name] = Math.max(peak_mb[name] ?? 0, result.peak_mb);
      checkRuns.push(result.stderr.match(/\] check (passed|failed)/g).length / assignments);
      return result;
    };
    return [name, run];
  };
  const times = await interleaved(
    5,
    Object.fromEntries([
      contender('10 assignments', 0, 10),
      contender('100 assignments', 0, 100),
      contender('20,000 files', 20_000, 3),
      contender('200,000 files', 200_000, 3),
    ]),
  );
  return {
    targets: [
      target('100 assignments, over 10', ratio(times['100 assignments'], times['10 assignments']), { most: 11 }),
      target('200,000 files, over 20,000', ratio(times['200,000 files'], times['20,000 files']), { most: 11 }),
      target("the supervisor's peak memory, in MB", Math.max(...Object.values(peak_mb)), { most: 250 }),
      target('runs of each check, base and result together', Math.max(...checkRuns), { most: 2 }),
    ],
    times,
    peak_mb,
  };
}
