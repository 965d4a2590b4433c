import fc from 'fast-check';
import { expect, test } from 'vitest';
import { leadAssignmentsSchema, readLeadAssignments } from '../../src/plan/lead-assignments.ts';
import { ancestors, findCycle } from '../../src/plan/ordering.ts';
import { overlap } from '../../src/plan/paths.ts';

const read = (assignments, rules) =>
  readLeadAssignments({ assignments }, { effort: false, readOnly: false, orderOverlaps: false, ...rules });
const piece = (id, more) => ({ id, text: 'Do it.', ...more });
const bare = { id: 'a', text: 'Do it.', write: [], artifacts: [], checks: [], after: [] };

test.each([true, false])('the reply schema is strict (effort: %s)', (effort) => {
  const schema = leadAssignmentsSchema({ effort });
  const item = schema.properties.assignments.items;
  for (const object of [schema, item]) {
    expect(object).toMatchObject({ additionalProperties: false, required: Object.keys(object.properties) });
  }
  expect(schema).not.toHaveProperty('$schema');
  expect(item.properties.effort?.enum).toEqual(effort ? ['low', 'medium', 'high', 'xhigh', 'max'] : undefined);
});

test('keys that are not for the lead never take effect', () => {
  const greedy = piece('a', { edits_checks: true, backend: 'command', model: 'x', max_tokens: 9, effort: 'max' });
  expect(read([greedy])).toEqual({ assignments: [bare] });
  expect(read([piece('a', { effort: 'ultracode' })], { effort: true }).assignments[0].effort).toBe('xhigh');
});

test('a read-only run keeps no write path', () => {
  expect(read([piece('a', { write: ['/x'], artifacts: ['y'] })], { readOnly: true })).toEqual({ assignments: [bare] });
});

test.each([
  [[], /empty/],
  [[{ id: 'a' }], /text/],
  [[piece('a b')], /"a b"/],
  [[piece('a', { write: ['../x'] })], /"a".*leaves the repository/],
  [[piece('a', { after: ['a'] })], /cycle/],
])('bad reply %# is explained', (assignments, why) => expect(read(assignments).error).toMatch(why));

test('overlap is an error exactly when it is unordered, and can always be put in order', () => {
  const write = fc.array(fc.constantFrom('.', 'a', 'a/x', 'a/y', 'b', 'c'), { maxLength: 2 });
  const shapes = fc.array(fc.tuple(write, fc.array(fc.nat(9), { maxLength: 2 })), { minLength: 1, maxLength: 7 });
  const isSafe = (all) =>
    all.every((a) =>
      all.every(
        (b) =>
          a === b || !overlap(a.write, b.write) || ancestors(all, a.id).has(b.id) || ancestors(all, b.id).has(a.id),
      ),
    );
  fc.assert(
    fc.property(shapes, fc.boolean(), (drawn, backwards) => {
      const pieces = drawn.map(([write, after], n) =>
        piece(`n${n}`, { write, after: after.filter((m) => m < n).map((m) => `n${m}`) }),
      );
      if (backwards) pieces.reverse();
      expect('error' in read(pieces)).toBe(!isSafe(pieces));
      const { assignments } = read(pieces, { orderOverlaps: true });
      expect([isSafe(assignments), findCycle(assignments)]).toEqual([true, undefined]);
    }),
    { seed: 2, numRuns: 300 },
  );
});
