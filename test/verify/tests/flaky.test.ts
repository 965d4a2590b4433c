import { describe, expect } from 'vitest';
import { test } from '../../support/world.ts';
import {
  ADD_HALF,
  change,
  expectVerdict,
  GREEN_CALC,
  HALVES,
  listsOf,
  NODE_TEST,
  startService,
  suite,
  verify,
  WHICH_TREE,
} from './calc.ts';

/** Verifies work that adds `half`, with a test `wavers` that passes when `passes(tree, count)` says so. */
async function verifyWith({ world, onTestFinished }, passes, otherTests, ...flags) {
  const service = await startService(onTestFinished, passes);
  world.init({ ...GREEN_CALC, 'test/calc.test.js': suite({ wavers: service.assertion(WHICH_TREE), ...otherTests }) });
  change(world, ADD_HALF);
  return verify(world, service.flags, ...flags);
}

describe.concurrent('a test that gives two answers', () => {
  test.for([
    ['second', 2],
    ['fifth', 5],
  ])('is no proof if it passes the %s time on the base', async ([, pass], { world, onTestFinished }) => {
    const passes = (tree, count) => tree === 'result' || count === pass;
    const found = expectVerdict(await verifyWith({ world, onTestFinished }, passes, {}, NODE_TEST), 'unverified');
    expect(listsOf(found)).toEqual({ flaky: ['wavers'] });
  });

  test('on the base is set aside, and blames nobody when it fails on the result', async ({ world, onTestFinished }) => {
    const passes = (tree, count) => tree === 'base' && count % 2 === 1;
    const found = expectVerdict(await verifyWith({ world, onTestFinished }, passes, {}), 'unverified');
    expect(found.outcome.unproved).toBe(true);
    expect(listsOf(found)).toEqual({ flaky: ['wavers'] });
  });

  test('only on the result keeps the work from `verified`, without refuting it', async ({ world, onTestFinished }) => {
    const passes = (tree, count) => tree === 'base' || count > 1;
    const found = expectVerdict(await verifyWith({ world, onTestFinished }, passes, HALVES), 'unverified');
    expect(found).toMatchObject({ outcome: { unproved: false }, checks: [{ result: 'flaky' }] });
    expect(found.outcome.reason).toContain('wavers');
  });

  test('on the result does not meet the specification, although another test is fixed', async ({
    world,
    onTestFinished,
  }) => {
    const passes = (tree, count) => tree === 'result' && count > 1;
    const { json } = await verifyWith({ world, onTestFinished }, passes, HALVES, NODE_TEST);
    expect(['unverified', 'refuted']).toContain(json.outcome.verdict);
    expect(listsOf(json).flaky).toEqual(['wavers']);
  });

  test('is not fixed if it passes only the first time on the result', async ({ world, onTestFinished }) => {
    const passes = (tree, count) => tree === 'result' && count === 1;
    const found = expectVerdict(await verifyWith({ world, onTestFinished }, passes, {}, NODE_TEST), 'unverified');
    expect(listsOf(found)).toEqual({ flaky: ['wavers'] });
  });

  test('is no proof when it is new, and passes once on the base', async ({ world, onTestFinished }) => {
    const service = await startService(onTestFinished, (tree, count) => tree === 'result' || count === 4);
    change(world.init(GREEN_CALC), ADD_HALF);
    world.write({ 'test/new.test.js': suite({ wavers: service.assertion(WHICH_TREE) }) });
    const found = expectVerdict(await verify(world, service.flags), 'unverified');
    expect(listsOf(found)).toEqual({ added: ['wavers'], flaky: ['wavers'] });
  });
});
