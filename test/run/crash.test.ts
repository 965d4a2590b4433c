import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import pLimit from 'p-limit';
import { expect, test } from 'vitest';
import { done } from '../support/model.ts';
import { sampleOf } from '../support/sample.ts';
import { entriesIn, idle, killedAfter, resumeToVerified } from '../support/stops.ts';
import { complete, expectOutcome, part, shellWorkers, taskOf, World } from '../support/world.ts';

const PARTS = ['a', 'b', 'c'];
const FIRST_TRY_IS_WRONG = 'echo wrong > parts/b';

/** Each way to staff the run gives its arguments, and how often each turn has asked for work so far. */
async function shellFleet(world) {
  const workers = shellWorkers({
    b: `echo turn; [ $FAK_ATTEMPT = 1 ] && ${FIRST_TRY_IS_WRONG} || ${complete('b')}`,
    '*': `echo turn; ${complete('$FAK_ASSIGNMENT')}`,
  });
  return {
    args: ['--task', world.taskFile(taskOf()), ...workers],
    asked: (journal, { assignment, attempt }) =>
      readFileSync(join(dirname(journal), 'logs', `${assignment}.${attempt}.jsonl`), 'utf8').length,
  };
}

async function codexFleet(world) {
  // A kill may fall between a command and its result, so the answer depends on what the thread holds.
  const worker = ({ who, headers, body }) => {
    if (body.input.at(-1).type === 'function_call_output') return done();
    return { run: who === 'b' && headers['x-fak-attempt'] === '1' ? FIRST_TRY_IS_WRONG : complete(who) };
  };
  const model = await world.model({
    lead: [{ reply: { assignments: PARTS.map((id) => part(id)) } }],
    anyone: [worker],
  });
  return {
    args: ['Complete the parts.', '--check', 'sh check.sh', '--max-tokens', '1M', ...model.flags],
    asked: (_journal, { role, assignment, attempt }) =>
      model.asked(assignment ?? role).filter(({ headers }) => role || headers['x-fak-attempt'] === String(attempt))
        .length,
  };
}

/** The turns that the journal knows to be over. */
function endedTurns(entries) {
  return entries.flatMap(({ type, assignment }, at) => {
    const latest = (matches) => entries.slice(0, at).findLast(matches);
    if (type === 'answered') return [{ role: latest((entry) => entry.type === 'asked').role }];
    if (type !== 'turn_ended') return [];
    const { attempt } = latest((entry) => entry.type === 'attempt_started' && entry.assignment === assignment);
    return [{ assignment, attempt }];
  });
}

/** Runs the task with a kill at each of these points, the first in the launch and the others in resumes. */
async function survive(fleet, kills) {
  const world = new World().init();
  try {
    const { args, asked } = await fleet(world);
    const checkout = world.fingerprint();
    const paid = [];
    let journal;
    for (const kill of kills) {
      const { code } = await killedAfter(world, kill, journal ? ['resume'] : ['run', ...args]);
      await idle(world);
      journal = world.sh('ls "$PWD"/.git/fak/fak-orchestration-runs/*/journal.ndjson');
      const entries = entriesIn(journal);
      if (kill.type) expect([code, entries.at(-1).type]).toEqual([null, kill.type]);
      paid.push(...endedTurns(entries).map((turn) => ({ turn, requests: asked(journal, turn) })));
    }
    const status = await (journal
      ? resumeToVerified(world)
      : world.ultracode('run', '--json', ...args).then((run) => expectOutcome(run, 'verified')));
    const story = JSON.stringify(kills);
    expect(paid, story).toEqual(paid.map(({ turn }) => ({ turn, requests: asked(journal, turn) })));
    expect(
      status.assignments.map(({ attempts }) => attempts),
      story,
    ).toEqual([1, 2, 1]);
    expect(world.git('for-each-ref', '--format=%(refname)', 'refs/heads/fak*', 'refs/heads/fak'), story).toBe(
      status.result.ref,
    );
    expect(world.git('show', ...PARTS.map((id) => `${status.result.ref}:parts/${id}`)), story).toBe(
      'ready\nready\nready',
    );
    expect([world.fingerprint(), status.guard.audit === 'broken'], story).toEqual([checkout, false]);
    return {
      tree: world.git('rev-parse', `${status.result.ref}^{tree}`),
      events: entriesIn(status.journal_path).length,
    };
  } finally {
    await world.close();
  }
}

async function killEverywhere(fleet) {
  const { tree, events } = await survive(fleet, []);
  expect(events).toBeGreaterThan(25);
  const limit = pLimit(2);
  const outcomes = sampleOf([...Array(events).keys()], 14).map((at) => {
    const inResume = at % 4 === 0 ? [{ nth: 1 + ((at / 4) % 5) }] : [];
    return limit(survive, fleet, [{ nth: at + 1 }, ...inResume]);
  });
  expect(new Set((await Promise.all(outcomes)).map((outcome) => outcome.tree))).toEqual(new Set([tree]));
}

test('a kill after any event, and during the resume, changes nothing', { timeout: 600_000 }, () =>
  killEverywhere(shellFleet),
);

test('a lead, workers and a reviewer that have answered are not asked again', { timeout: 300_000 }, async () => {
  const types = ['answered', 'thread_opened', 'request_forwarded', 'turn_ended', 'rejected', 'answered'];
  const { events } = await survive(
    codexFleet,
    types.map((type) => ({ type })),
  );
  expect(events).toBeGreaterThan(60);
});

// It takes several minutes: EVERY_KILL=1 npx vitest run test/run/crash
test.runIf(process.env.EVERY_KILL)('the same for every event with the real Codex', { timeout: 3_600_000 }, () =>
  killEverywhere(codexFleet),
);
