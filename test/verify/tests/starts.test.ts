import { dirname } from 'node:path';
import { expect } from 'vitest';
import { test } from '../../support/world.ts';
import {
  ADD_HALF,
  CALC,
  COMMENT,
  change,
  expectVerdict,
  FIX,
  GREEN_CALC,
  HALVES,
  suite,
  verify,
  writes,
} from './calc.ts';

async function startsOfOneVerify(world, proof) {
  const { checks } = expectVerdict(await verify(world, '--check', 'echo STARTED; node --test'), 'verified', proof);
  return Number(world.sh(`cat '${dirname(checks[0].log_path)}'/check-*.log | grep -c ^STARTED`));
}

test('after a further edit, a new test file costs three starts of the command, and none on the base', async ({
  world,
}) => {
  change(world.init(GREEN_CALC), ADD_HALF, writes('test/half.test.js', suite(HALVES)));
  expect(await startsOfOneVerify(world, 'tests')).toBe(4);
  change(world, COMMENT);
  expect(await startsOfOneVerify(world, 'tests')).toBe(3);
});

test('after a further edit, a fixed test costs three starts of the command, one of them on the base', async ({
  world,
}) => {
  change(world.init(CALC), FIX);
  expect(await startsOfOneVerify(world, 'check')).toBe(5);
  change(world, COMMENT);
  expect(await startsOfOneVerify(world, 'check')).toBe(3);
});
