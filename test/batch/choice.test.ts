import { expect, test } from 'vitest';
import { compare } from '../../src/app/comparison.ts';
import { chooseWinner } from '../../src/batch/rivals/choice.ts';

const usual = { verdict: 'verified', proof: 'tests', passed: 2, failing: [], changed_lines: 5, diff: 'diff' };
/** Better than usual by each criterion, the weightiest first. */
const EDGES = [{ proof: 'check' }, { passed: 3 }, { changed_lines: 1 }, { diff: '' }];

function choose(differences, preferred) {
  const asked = [];
  const finalists = differences.map((more, at) => ({ ...usual, rival: at + 1, ...more }));
  const prefer = async (tied) => {
    asked.push(tied.map(({ rival }) => rival));
    return preferred && { rival: preferred, reason: 'Better.' };
  };
  return chooseWinner(finalists, 3, prefer).then((winner) => ({ ...winner, asked }));
}

test('each criterion outweighs all that come after it', async () => {
  expect(await choose([Object.assign({ verdict: 'partial' }, ...EDGES), {}])).toMatchObject({ rival: 2, asked: [] });
  for (const [at, edge] of EDGES.entries())
    expect((await choose([Object.assign({}, ...EDGES.slice(at + 1)), edge])).rival).toBe(2);
  expect(await choose([{}, {}])).toMatchObject({ rival: 1, because: expect.stringContaining('lowest number') });
});

test('the reviewer is asked only about those that the tests leave tied, and outweighs the diff', async () => {
  const winner = await choose([{ changed_lines: 1 }, { passed: 1 }, {}], 3);
  expect(winner).toMatchObject({ rival: 3, review: 'Better.', asked: [[1, 3]] });
});

test.each([
  [0, 3, 'GAIN'],
  [1, 3, 'ABSTAIN'],
  [3, 3, 'NO_GAIN'],
  [3, 2, 'NO_GAIN'],
])('bench: one agent verified %i of 3 times and slower rivals %i is %s', (single, rivals, verdict) => {
  const budget = { counted_tokens: 0, cached_input_tokens: 0 };
  const arm = (count, elapsed_ms) => [0, 1, 2].map((at) => ({ run_id: '', elapsed_ms, budget, verified: at < count }));
  expect(compare({ single: arm(single, 10), fleet: arm(rivals, 20) }, 3)).toMatchObject({ verdict, best_of: 3 });
});
