import { expect, test } from 'vitest';
import { ancestors, findCycle, inPlanOrder } from '../../src/plan/ordering.ts';

const graph = (edges) => Object.entries(edges).map(([id, after]) => ({ id, after }));

test('plan order is the written order as far as `after` allows', () => {
  const ordered = inPlanOrder(graph({ a: ['c'], b: [], c: [], d: [] }));
  expect(ordered.map(({ id }) => id)).toEqual(['b', 'c', 'a', 'd']);
});

test('a chain of 1,000, written backwards, is ordered and traced', () => {
  const chain = Array.from({ length: 1000 }, (_, n) => ({ id: `n${n}`, after: n ? [`n${n - 1}`] : [] }));
  expect(inPlanOrder(chain.toReversed())).toEqual(chain);
  expect(ancestors(chain, 'n999').size).toBe(999);
  expect(ancestors(chain, 'n2')).toEqual(new Set(['n0', 'n1']));
});

test('a cycle is named without what merely waits for it', () => {
  expect(findCycle(graph({ a: ['b'], b: ['c'], c: ['b'] }))).toEqual(['b', 'c', 'b']);
  expect(findCycle(graph({ a: ['a'] }))).toEqual(['a', 'a']);
  expect(findCycle(graph({ a: ['b'], b: [] }))).toBeUndefined();
});
