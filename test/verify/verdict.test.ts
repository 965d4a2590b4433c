import fc from 'fast-check';
import { expect, test } from 'vitest';
import { verdictOf } from '../../src/verify/verdict.ts';

const SEEDED = { seed: 3, numRuns: 3000 };
const IDS = ['a', 'b', 'c'];

/** Mostly the good value, or hardly any sample would come near `verified`. */
const mostly = (good, ...others) =>
  fc.oneof({ arbitrary: fc.constant(good), weight: 5 }, { arbitrary: fc.constantFrom(...others), weight: 1 });

const assignment = (id) =>
  fc.record({
    id: fc.constant(id),
    accepted: mostly(true, false),
    proof: mostly('check', 'review', undefined),
    reviewerAccepted: mostly(true, false),
  });

const anyFacts = fc.subarray(IDS).chain((ids) =>
  fc.record({
    reviewer: fc.boolean(),
    assignments: fc.tuple(...ids.map(assignment)),
    checks: fc.array(
      fc.record({
        assignment: fc.constantFrom(null, ...ids),
        source: fc.constantFrom('task', 'project', 'lead'),
        result: mostly('passed', 'failed', 'error', 'flaky', null),
      }),
      { maxLength: 4 },
    ),
  }),
);
const factsFor = (verdict) => anyFacts.filter((facts) => verdictOf(facts) === verdict);

test('the verdict is `verified` exactly when each of its conditions holds', () => {
  const seen = new Set();
  const property = fc.property(anyFacts, (facts) => {
    const { reviewer, assignments, checks } = facts;
    const conditions = [
      assignments.length > 0,
      assignments.every(({ accepted }) => accepted),
      assignments.every(({ proof }) => proof === 'check' || proof === 'review'),
      !reviewer || assignments.every(({ reviewerAccepted }) => reviewerAccepted),
      checks.every(({ source, result }) => result === 'passed' || source === 'lead'),
    ];
    seen.add(verdictOf(facts));
    expect(verdictOf(facts) === 'verified').toBe(conditions.every(Boolean));
  });
  fc.assert(property, SEEDED);
  expect(seen).toEqual(new Set(['verified', 'partial', 'refuted', 'unverified']));
});

test('it is `refuted` exactly when nothing was accepted or a task check of the whole run failed', () => {
  const property = fc.property(anyFacts, (facts) => {
    const ofTheRun = facts.checks.filter(({ assignment, source }) => assignment === null && source === 'task');
    const refuted =
      !facts.assignments.some(({ accepted }) => accepted) || ofTheRun.some(({ result }) => result === 'failed');
    expect(verdictOf(facts) === 'refuted').toBe(refuted);
  });
  fc.assert(property, SEEDED);
});

test('it is `partial` only when the accepted part by itself would be `verified`', () => {
  const property = fc.property(factsFor('partial'), ({ reviewer, assignments, checks }) => {
    const kept = assignments.filter(({ accepted }) => accepted);
    const theirs = checks.filter(({ assignment }) => assignment === null || kept.some(({ id }) => id === assignment));
    expect(kept.length).toBeLessThan(assignments.length);
    expect(verdictOf({ reviewer, assignments: kept, checks: theirs })).toBe('verified');
  });
  fc.assert(property, { ...SEEDED, numRuns: 300 });
});
