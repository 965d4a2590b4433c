import { expect, test } from 'vitest';
import { resolvePlan } from '../../src/plan/resolve.ts';
import { rivalSettings } from '../../src/plan/rivals.ts';
import { reviewerOf, workerFor } from '../../src/plan/roles.ts';
import { taskFromText } from '../../src/plan/task-text.ts';

const [CODEX, OPUS] = [{ backend: 'codex' }, { backend: 'claude', model: 'opus' }];

function settingsOf(given, task = taskFromText('Fix it.')) {
  const layers = { operator: {}, task: {}, project: {}, user: {}, ...given };
  return resolvePlan({ task, fromText: true, profile: 'ultracode', layers }).settings;
}

test('the named agents take turns, and all rivals have one reviewer and one upstream', () => {
  const operator = { best_of: 3, rivals: [CODEX, OPUS], backend: 'codex', model: 'own', upstream: 'http://server' };
  const rivals = [1, 2, 3].map((rival) => rivalSettings(settingsOf({ operator }), rival));
  const own = { ...CODEX, model: 'own' };
  expect(rivals.map((settings) => workerFor(settings, {}))).toEqual([own, OPUS, own]);
  expect(rivals.map(reviewerOf)).toEqual([own, own, own]);
  expect(rivals[1]).toMatchObject({ solo: true, backend: 'codex', upstream: 'http://server' });
});

test('with no other agent named, the first rival reviews', () => {
  const settings = settingsOf({ operator: { rivals: [OPUS, { backend: 'claude' }] } });
  const second = rivalSettings(settings, 2);
  expect([reviewerOf(second), workerFor(second, {})]).toEqual([OPUS, { backend: 'claude' }]);
});

test.each([
  [{ project: { best_of: 3 } }, 3],
  [{ project: { best_of: 9 }, user: { max_workers: 2 } }, 2],
  [{ project: { best_of: 3 }, operator: { rivals: [CODEX, OPUS] } }, 2],
  [{ user: { rivals: [CODEX, OPUS] } }, 2],
  [{ project: { best_of: 3 }, operator: { best_of: 1 } }, undefined],
  [{ project: { best_of: 3, first: true }, operator: { solo: true } }, undefined],
  [{ user: { best_of: 3 }, operator: { read_only: true } }, undefined],
])('%j is a best of %s', (layers, count) => {
  expect(settingsOf(layers).best_of).toBe(count);
});

test("a default does not fold a task file's assignments, and so lift their leases", () => {
  const task = { ...taskFromText('Fix it.'), assignments: [] };
  expect(settingsOf({ project: { best_of: 3 } }, task)).toMatchObject({ solo: false });
});

test.each([
  [{ first: true }, '--first needs rivals'],
  [{ rivals: [OPUS] }, 'name a second'],
  [{ best_of: 2, rivals: [CODEX, OPUS, OPUS] }, '3 rivals are named for a best of 2'],
  [{ best_of: 2, read_only: true }, 'read-only'],
])('%j is refused', (operator, message) => {
  expect(() => settingsOf({ operator })).toThrow(message);
});
