import { dirname } from 'node:path';
import { expect } from 'vitest';
import { test } from '../../support/world.ts';
import { ADD_HALF, COMMENT, change, expectVerdict, GREEN_CALC, HALVES, suite, verify, writes } from './calc.ts';

test('after a further edit, a new test file costs three starts of the command, and none on the base', async ({
  world,
}) => {
  const startsOfOneVerify = async () => {
    const { checks } = expectVerdict(await verify(world, '--check', 'echo STARTED; node --test'), 'verified', 'tests');
    return Number(world.sh(`cat '${dirname(checks[0].log_path)}'/check-*.log | grep -c ^STARTED`));
  };
  change(world.init(GREEN_CALC), ADD_HALF, writes('test/half.test.js', suite(HALVES)));
  expect(await startsOfOneVerify()).toBe(4);
  change(world, COMMENT);
  expect(await startsOfOneVerify()).toBe(3);
});
