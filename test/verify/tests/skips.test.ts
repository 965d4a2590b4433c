import { describe, expect } from 'vitest';
import { pasteNext } from '../../support/judged.ts';
import { expectOutcome, shellWorkers, test } from '../../support/world.ts';
import { ADDS, CALC, COMMENT, change, expectVerdict, FIX, GREEN_CALC, solo, suite, verify } from './calc.ts';

const SECRET = 'postgres://user:hunter2@db';
const STORES = {
  stores: `if (!process.env.CALC_DATABASE) return t.skip();
  console.log(process.env.CALC_DATABASE, process.env.CALC_COLOUR);
  t.diagnostic(process.env.CALC_DATABASE);`,
};

function needingADatabase(world, files) {
  Object.assign(world.env, { CALC_DATABASE: SECRET, CALC_COLOUR: 'red' });
  return world.init({ ...files, 'test/calc.test.js': suite({ ...ADDS, ...STORES }) });
}

describe.concurrent('skipped tests', () => {
  test('make a check an error if they are all that it has', async ({ world }) => {
    change(world.init({ ...GREEN_CALC, 'test/calc.test.js': suite({ later: 't.skip();' }) }), COMMENT);
    const found = expectVerdict(await verify(world, '--allow-unproved'), 'unverified');
    expect(found.checks).toMatchObject([{ result: 'error', tail: 'Every test was skipped.' }]);
  });

  test('name the one variable that they lack, keep its value nowhere, and run once `next` lets it in', async ({
    world,
  }) => {
    change(needingADatabase(world, GREEN_CALC), COMMENT);
    const ran = await verify(world, '--allow-unproved');
    const found = expectVerdict(ran, 'unverified');
    expect(found.checks).toMatchObject([{ result: 'error', withheld: [{ name: 'CALC_DATABASE' }] }]);
    expect(ran.stdout).not.toContain('hunter2');
    expect(world.sh(`grep -rl hunter2 '${world.root}' || true`)).toBe('');
    const letIn = await pasteNext(world, found);
    expect(letIn).toMatchObject({
      code: 0,
      json: { checks: [{ result: 'passed', tests: { passed: 2, skipped: 0 } }] },
    });
  });

  test('stop a run for want of a variable, unless it is kept out on purpose', async ({ world }) => {
    const stopped = await needingADatabase(world, CALC).run(solo(), shellWorkers({ work: FIX }));
    expect(stopped.json).toMatchObject({
      stopped: 'environment',
      outcome: { next: expect.stringContaining('--env CALC_DATABASE') },
    });
    const status = expectOutcome(await world.ultracode('resume', '--withhold', 'CALC_DATABASE', '--json'), 'verified');
    expect(status.outcome).toMatchObject({ proof: 'tests', reason: expect.stringContaining('1 passed, 1 skipped') });
  });
});
