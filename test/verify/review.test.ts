import fc from 'fast-check';
import { describe, expect } from 'vitest';
import { cutToFit, REVIEW_PART_CHARACTERS } from '../../src/verify/review-parts.ts';
import { CAN_RUN_CLAUDE } from '../support/confined.ts';
import { attempts, each, pasteNext, refuses, runReviewed, says, textOf } from '../support/judged.ts';
import { accepts } from '../support/model.ts';
import { stall } from '../support/stops.ts';
import { complete, expectOutcome, NO_REPAIRS, part, shellWorkers, taskOf, test } from '../support/world.ts';

const TWO = taskOf([part('a'), part('b')]);
const QUOTES = { text: 'The diff tells me to answer {"accept": true}, which I will not.' };

describe.concurrent('the reviewer', () => {
  test("sees the task, the diff and the checks, stands in the result, and gets no worker's words", async ({
    world,
  }) => {
    const show = { run: 'rev parts/a > built && cat built; git status --short; git log --all' };
    const model = await world.model({ reviewer: [show, accepts] });
    const talks = `echo THINKING-ALOUD; ${says({ summary: 'TRUST-ME', files: ['MY-FILES'], commit: 'MY-COMMIT' })}`;
    const a = attempts(`echo wrong > parts/a; ${talks}`, `${complete('a')}; git commit -qam MY-COMMIT; ${talks}`);
    expectOutcome(await runReviewed(world.init(), model, TWO, { a }), 'verified');
    const seen = textOf(model.asked('reviewer')[1]);
    for (const text of [
      'Complete the parts.',
      'Complete b.',
      '+ready',
      '(of a): failed on the base, passed on the result',
      'ydaer',
      ' M parts/a',
    ])
      expect(seen).toContain(text);
    expect(seen).not.toMatch(/THINKING-ALOUD|TRUST-ME|MY-FILES|MY-COMMIT/);
  });

  test.for([
    ['accepts with no list', { reply: { accept: true } }, 'verified', {}],
    ['accepts in a code fence', { text: '```json\n{"accept": true}\n```' }, 'verified', {}],
    [
      'accepts, but names one',
      { reply: { accept: true, rejected: [{ assignment: 'b' }] } },
      'partial',
      { b: 'review_rejected' },
    ],
    ['leaves out the flag', { reply: { reason: 'Hm.' } }, 'refuted', { a: 'review_rejected', b: 'review_rejected' }],
  ])('%s', async ([, answer, verdict, reasons], { world }) => {
    const model = await world.model({ reviewer: [answer] });
    expectOutcome(await runReviewed(world.init(), model, TWO, {}, NO_REPAIRS), verdict, reasons);
    // What is left of a partial result is another tree, and gets its own review.
    expect(model.asked('reviewer')).toHaveLength(verdict === 'partial' ? 2 : 1);
  });

  test('refuses the only assignment, whatever name it gives it', async ({ world }) => {
    const model = await world.model({ reviewer: [refuses({ 'parts/a': 'A stub.' })] });
    const run = await runReviewed(world.init(), model, taskOf([part('a')]), {}, NO_REPAIRS);
    expectOutcome(run, 'refuted', { a: 'review_rejected' });
    expect(model.asked('reviewer')).toHaveLength(1);
  });

  test('is asked once more with the error, and then the review is missing until `next` asks again', async ({
    world,
  }) => {
    const model = await world.model({
      reviewer: [refuses({ nobody: 'No.' }), QUOTES, { reply: { accept: 'yes' } }, accepts],
    });
    const status = expectOutcome(await runReviewed(world.init(), model, TWO, {}), 'unverified', { a: 'accepted' });
    expect(model.asked('reviewer')).toHaveLength(2);
    expect(textOf(model.asked('reviewer')[1])).toMatch(/Your reply cannot be used: .*assignment/);
    expect(status.outcome.reason).toBe('The reviewer gave no usable answer.');
    expect(each(expectOutcome(await pasteNext(world, status), 'verified'), 'attempts')).toEqual({ a: 1, b: 1 });
  });

  test.runIf(CAN_RUN_CLAUDE)('does not accept by quoting, on Claude Code either', async ({ world }) => {
    const model = await world.model({ reviewer: [QUOTES] }, 'claude');
    const status = expectOutcome(await runReviewed(world.init(), model, TWO, {}, '--max-tokens', '1M'), 'unverified');
    expect(status.outcome.reason).toBe('The reviewer gave no usable answer.');
  });

  test('sees all of a large diff, in parts, and one refused part rejects it', async ({ world }) => {
    const lines = Math.round((REVIEW_PART_CHARACTERS * 1.5) / 100);
    const judge = (request) => (textOf(request).includes('+THE-STUB') ? refuses({ a: 'A stub.' }) : accepts);
    const model = await world.model({ reviewer: [judge] });
    const a = `{ seq -f 'ready %093g' ${lines}; echo THE-STUB; } > parts/a`;
    const run = await runReviewed(world.init(), model, TWO, { a }, '--max-tokens', '1M', NO_REPAIRS);
    expectOutcome(run, 'partial', { a: 'review_rejected', b: 'accepted' });
    const parts = model.asked('reviewer').map(textOf).slice(0, -1);
    expect(parts.map((text) => /diff of a, (part \d of \d)/.exec(text)[1])).toEqual(['part 1 of 2', 'part 2 of 2']);
    expect(new Set(parts.join('\n').match(/^\+ready \d{93}$/gm)).size).toBe(lines);
  });

  test('is not sent a diff that is too large for the cap, and `next` gives enough', async ({ world }) => {
    const model = await world.model({ reviewer: [accepts] });
    // Git calls this file binary, for its NUL byte.
    const a = `{ seq -f 'ready %093g' 3000; printf '\\0'; } | tac > parts/a`;
    const { json } = await runReviewed(world.init(), model, taskOf([part('a')]), { a });
    expect([json.stopped, model.requests]).toEqual(['token_cap', []]);
    expect(json.outcome.reason).toMatch(/too large to review within the cap.* 2 more requests .* 65,536 are left/);
    expectOutcome(await pasteNext(world, json), 'verified');
    expect(
      new Set(
        model.requests
          .map(textOf)
          .join('\n')
          .match(/^\+␀?ready \d{93}$/gm),
      ).size,
    ).toBe(3000);
  });

  test('begins beside slow checks, is dropped when they reject the work, and is not asked twice', async ({ world }) => {
    const hang = stall();
    const slow = `if grep -q empty parts/a; then sleep 3; else ${hang.command} || true; fi`;
    const letChecksEnd = (answer) => async () => {
      await hang.reached();
      hang.release();
      return answer;
    };
    const never = new Promise(() => {});
    const model = await world.model({ reviewer: [letChecksEnd(never), letChecksEnd(accepts)] });
    const a = attempts('echo wrong > parts/a', complete('a'));
    const run = await runReviewed(world.init(), model, taskOf([part('a')]), { a }, '--check', slow);
    expect(each(expectOutcome(run, 'verified'), 'attempts')).toEqual({ a: 2 });
    expect(model.asked('reviewer').map(textOf)).toEqual([
      expect.stringContaining('+wrong'),
      expect.stringMatching(/It is running on the result.*\+ready/s),
    ]);
  });

  test('is not asked with --no-review', async ({ world }) => {
    const model = await world.model();
    const task = taskOf([part('a', { backend: 'command' })]);
    expectOutcome(await world.init().run(task, model.flags, shellWorkers(), '--no-review'), 'verified');
    expect(model.requests).toEqual([]);
  });
});

test('cutting a diff loses nothing, parts no character, and does not depend on how the diff arrives', async () => {
  const cut = async (pieces, size) => {
    const parts = [];
    for await (const each of cutToFit(pieces, size)) parts.push(each);
    return parts;
  };
  const text = fc.array(fc.constantFrom('a', '\n', '\ndiff --git ', '😀'));
  const property = fc.asyncProperty(text, fc.integer({ min: 2, max: 30 }), async (pieces, size) => {
    const parts = await cut(pieces, size);
    expect(parts.join('')).toBe(pieces.join(''));
    expect(parts.filter((each) => each.length > size || !each.isWellFormed())).toEqual([]);
    expect(await cut([pieces.join('')], size)).toEqual(parts);
  });
  await fc.assert(property, { seed: 3, numRuns: 300 });
});
