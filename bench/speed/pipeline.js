import { setTimeout as sleep } from 'node:timers/promises';
import { loadSource } from '../load-source.js';
import { FAK, makeRepository, PARTS, rounded, sh, target, taskFile, timed, write } from '../rig.js';

const WORK_SECONDS = { a: 2, b: 8, c: 16 };
/** Of a repair, of each check, and of the review. */
const STEP_SECONDS = 4;
const ROUNDS = 2;

const after = (seconds, step) => () => sleep(seconds * 1000, step);
const DONE = { reply: { status: 'done', summary: 'Done.', files: [], findings: [] } };
const writes = (id, word, seconds) => [after(seconds, { run: `echo ${word} > parts/${id}` }), DONE];
const SCRIPT = {
  a: [...writes('a', 'wrong', WORK_SECONDS.a), ...writes('a', 'ready', STEP_SECONDS)],
  b: writes('b', 'ready', WORK_SECONDS.b),
  c: writes('c', 'ready', WORK_SECONDS.c),
  reviewer: [after(STEP_SECONDS, { reply: { accept: true, reason: 'Done.', rejected: [] } })],
};

/** The slowest worker, and then the checks and the review side by side. Nothing is run on the base. */
const FLOOR = `sleep ${WORK_SECONDS.c}; for step in a b c project review; do sleep ${STEP_SECONDS} & done; wait`;

export async function measure() {
  const { startScriptedModel } = await loadSource('demo/scripted-model.ts');
  const root = makeRepository('pipeline');
  write(`${root}/fak.yaml`, `checks: [sleep ${STEP_SECONDS}]\n`);
  const task = taskFile(PARTS, (id) => ({ checks: [`sleep ${STEP_SECONDS}; sh check.sh ${id}`] }));
  const rounds = [];
  for (let round = 0; round < ROUNDS; round++) {
    // A new commit, so that nothing is known of the base.
    sh(root, `echo ${round} > notes; git add -A; git commit -qm Next`);
    const model = await startScriptedModel(SCRIPT);
    const flags = ['--task', task, '--upstream', model.url, '--check-concurrency', '4', '--json'];
    // The floor only sleeps, so it can run at the same time.
    const [fak, floor] = await Promise.all([timed([...FAK, 'run', ...flags], root), timed(['sh', '-c', FLOOR], root)]);
    model.close();
    const attempts = JSON.parse(fak.stdout).assignments.map((assignment) => assignment.attempts);
    if (attempts.join() !== '2,1,1') throw new Error(`The attempts were ${attempts.join()}.\n${fak.stderr}`);
    rounds.push({ fak_ms: rounded(fak.ms), floor_ms: rounded(floor.ms), reviews: model.asked('reviewer').length });
    if (process.env.VERBOSE) console.error(fak.stderr);
  }
  const worst = (value) => Math.max(...rounds.map(value));
  return {
    model:
      'scripted, on the real Codex: workers of 2, 8 and 16 s, the first wrong and mended in 4 s; four checks and a review of 4 s each',
    targets: [
      target(
        'time to the verdict over the floor, in the slower round',
        rounded(
          worst(({ fak_ms, floor_ms }) => fak_ms / floor_ms),
          2,
        ),
        { most: 1.3 },
      ),
      target(
        'requests to the reviewer',
        worst(({ reviews }) => reviews),
        { most: 1 },
      ),
    ],
    rounds,
  };
}
