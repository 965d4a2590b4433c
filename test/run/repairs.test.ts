import { describe, expect } from 'vitest';
import { attempts, each, pasteNext, refuses, says, textOf } from '../support/judged.ts';
import { accepts, done } from '../support/model.ts';
import { complete, expectOutcome, NO_REPAIRS, PARTS, part, shellWorkers, taskOf, test } from '../support/world.ts';

const quoting = (quote) => done({ findings: [{ claim: 'It counts.', path: 'notes/readme', line: 1, quote }] });
const step = (run) => [{ run }, done()];

/** Each assignment is named for the reason that its first attempt earns: `[its keys, first, repair, what it is told]`. */
const MISTAKES = {
  no_effect: [{}, [done()], step(complete('no_effect')), 'It changed no file'],
  outside_lease: [
    {},
    step(`${complete('outside_lease')}; : > stray`),
    [done()],
    'Your own changes to stray were taken back',
  ],
  too_large: [
    { write: ['parts/too_large', 'dump'] },
    step(`${complete('too_large')}; truncate -s 101M dump`),
    step('rm dump'),
    'the largest is dump',
  ],
  missing_artifact: [
    { write: ['parts/missing_artifact', 'out'], artifacts: ['out'] },
    step(complete('missing_artifact')),
    step(': > out'),
    'did not leave out',
  ],
  check_failed: [
    {},
    step('echo wrong > parts/check_failed'),
    step(complete('check_failed')),
    'check_failed is not ready',
  ],
  checks_edited: [
    { write: ['parts/checks_edited', 'test'], checks: ['sh test/edited.sh'] },
    step(': > test/edited.sh'),
    step(`git checkout HEAD test; ${complete('checks_edited')}`),
    'its edits to test/edited.sh',
  ],
  conflict: [
    { checks: ['sh check.sh conflict && ! cmp parts/conflict parts/no_effect'] },
    step(complete('conflict')),
    step('echo ready too > parts/conflict'),
    'Together with the work of no_effect',
  ],
  bad_citation: [{ write: [], checks: [] }, [quoting('invented')], [quoting('first')], 'notes/readme:1 "invented"'],
  review_rejected: [
    {},
    step(complete('review_rejected')),
    step('echo ready now > parts/review_rejected'),
    'A special case.',
  ],
};

describe.concurrent('repair', () => {
  test('each reason is mended in the same thread, from the short end of its failure', async ({ world }) => {
    world.init({ ...PARTS, 'test/edited.sh': 'grep ready parts/checks_edited\n' });
    const mistakes = Object.entries(MISTAKES);
    const model = await world.model({
      ...Object.fromEntries(mistakes.map(([id, [, first, repair]]) => [id, [first, repair].flat()])),
      reviewer: [refuses({ review_rejected: 'A special case.' }), accepts],
      lead: [{ reply: { summary: 'One finding.' } }],
    });
    const run = await world.run(
      taskOf(mistakes.map(([id, [keys]]) => part(id, keys))),
      model.flags,
      '--max-tokens',
      '1M',
    );
    expectOutcome(run, 'verified');
    for (const [id, [, first, , told]] of mistakes) {
      const [opening, repair] = [model.asked(id)[0], model.asked(id)[first.length]];
      expect(repair.headers['x-fak-attempt'], id).toBe('2');
      expect(repair.body.prompt_cache_key, id).toBe(opening.body.prompt_cache_key);
      expect(textOf(repair)).toContain(`Your work was rejected (${id})`);
      expect(textOf(repair)).toContain(told);
    }
  });

  test('a worker that crashed goes on from its files, and is told only the end of a long failure', async ({
    world,
  }) => {
    const crash = 'echo rea > parts/a; seq 100000; exit 3';
    const mend =
      'brief=$(cat); [ ${#brief} -lt 9000 ] && echo "$brief" | grep -q 100000 && sed -i s/rea/ready/ parts/a';
    const run = await world.init().run(taskOf([part('a')]), shellWorkers({ a: attempts(crash, mend) }));
    expect(each(expectOutcome(run, 'verified'), 'attempts')).toEqual({ a: 2 });
  });

  test('the rounds are counted, and `next` grants one more', async ({ world }) => {
    const workers = shellWorkers({ b: attempts('true', 'echo wrong > parts/b', complete('b')) });
    const status = expectOutcome(await world.init().run(taskOf(), workers), 'partial', { b: 'check_failed' });
    expect(status.checks[1]).toMatchObject({ base: 'failed', result: 'failed', tail: 'b is not ready' });
    const again = expectOutcome(await pasteNext(world, status), 'verified');
    expect(each(again, 'attempts')).toEqual({ a: 1, b: 3, c: 1 });
    expect(again.result.ref).toBe(status.result.ref);
    expect(world.git('rev-parse', again.result.ref)).toBe(again.result.commit);
  });

  test('the first reason that applies is given', async ({ world }) => {
    const blocked = says({ status: 'blocked', summary: 'Which?' });
    const scripts = {
      agent_failed: `${blocked}\nexit 1`,
      blocked: `: > stray; ${blocked}`,
      no_effect: 'true',
      outside_lease: 'truncate -s 101M stray',
      too_large: 'truncate -s 101M parts/too_large',
      missing_artifact: 'echo wrong > parts/missing_artifact',
    };
    const ids = Object.keys(scripts);
    const task = taskOf(ids.map((id) => part(id, { write: [`parts/${id}`, `out/${id}`], artifacts: [`out/${id}`] })));
    const run = await world.init().run(task, shellWorkers(scripts), NO_REPAIRS);
    const status = expectOutcome(run, 'refuted', Object.fromEntries(ids.map((id) => [id, id])));
    expect([status.result, status.outcome.effect_readback]).toEqual([null, 'failed']);
  });

  test('a worker that used up its own tokens gets no round, and `next` shows what it did', async ({ world }) => {
    const model = await world.model({ a: [{ run: 'echo LOOKING', usage: { input: 30_000 } }] });
    const run = await world.init().run(taskOf([part('a', { max_tokens: 20_000 })]), model.flags);
    const status = expectOutcome(run, 'refuted', { a: 'agent_failed' });
    expect(each(status, 'attempts')).toEqual({ a: 1 });
    expect((await world.paste(status.outcome.next)).stdout).toContain('LOOKING');
  });
});
