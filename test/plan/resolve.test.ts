import fc from 'fast-check';
import { expect, test } from 'vitest';
import { upstreamFor } from '../../src/agents/backends.ts';
import { formatPlan } from '../../src/plan/format-plan.ts';
import { Plan } from '../../src/plan/plan.ts';
import { resolvePlan } from '../../src/plan/resolve.ts';
import { reviewerOf } from '../../src/plan/roles.ts';
import { Settings } from '../../src/plan/settings.ts';
import { taskFromText } from '../../src/plan/task-text.ts';
import { goJson } from '../../src/support/json.ts';

const resolve = ({ text = 'fix it', layers, ...rest } = {}) =>
  resolvePlan({
    task: taskFromText(text),
    fromText: true,
    profile: 'ultracode',
    layers: { operator: {}, task: {}, project: {}, user: {}, ...layers },
    ...rest,
  });

test.each([
  ['drain the fleet', 'default off 1 4096 ultra high'],
  ['rename the helper in the parser', 'default off 1 4096 standard high'],
  ['find the root cause of the hang', 'default off 1 4096 max xhigh'],
  ['mend the timer of the microwave', 'grind ultracode 4 32768 ultra high'],
  ['add a flag; test it, and ship it', 'grind ultracode 4 32768 ultra high'],
  ['this and that and the other', 'grind ultracode 4 32768 ultra high'],
  ['clear the BACKLOG', 'rigor ultracode 3 65536 ultra xhigh'],
  ['get a pro review of it', 'default off 1 4096 pro xhigh'],
])('under auto, "%s" is %s', (text, expected) => {
  const { work_class, profile, budget, sol_route: route } = resolve({ text, profile: 'auto' }).plan.resolved;
  const found = [work_class, profile, budget.max_workers, budget.max_tokens, route.mode, route.reasoning_effort];
  expect(found.join(' ')).toBe(expected);
});

test("a task's id is the hash of its trimmed text", () => {
  expect(taskFromText('\u0085 abc\n').id).toBe('task-ba7816bf8f01cfea');
  expect(taskFromText('\ufeffabc').id).not.toBe('task-ba7816bf8f01cfea');
});

test('a harness without the capabilities degrades the plan, which --strict refuses', () => {
  const { plan } = resolve({ capabilities: 'unsupported' });
  expect(formatPlan(plan).match(/^DEGRADED \w+/gm)).toHaveLength(5);
  expect(() => resolve({ capabilities: 'unsupported', strict: true })).toThrow(
    expect.objectContaining({ exitCode: 3 }),
  );
  expect(resolve({ capabilities: 'unsupported', strict: true, profile: 'off' }).plan.degradations).toEqual([]);
});

test('JSON is escaped as Go escapes it', () => {
  expect(goJson('<é>&\u2028')).toBe('"\\u003cé\\u003e\\u0026\\u2028"\n');
});

test("the config's model and address do not follow a flag to another backend", () => {
  const user = { backend: 'codex', model: 'gpt-6-sol', upstream: 'http://127.0.0.1/v1' };
  const { model, upstream } = resolve({ layers: { user, operator: { backend: 'claude' } } }).settings;
  expect([model, upstream]).toEqual([undefined, undefined]);
  expect(resolve({ layers: { user, operator: { backend: 'codex' } } }).settings).toMatchObject(user);
});

test.for([{ backend: 'claude' }, { backend: 'command', agent_command: 'true' }])(
  "they still hold for a reviewer of the config's backend, beside %j",
  (flags) => {
    const user = { backend: 'codex', model: 'local', upstream: 'http://127.0.0.1/v1' };
    const operator = { ...flags, reviewer: { backend: 'codex' } };
    const { settings } = resolve({ layers: { user, task: { model: 'opus' }, operator } });
    expect([reviewerOf(settings).model, upstreamFor('codex', settings)]).toEqual([user.model, user.upstream]);
    expect([settings.model, upstreamFor(flags.backend, settings)]).toEqual(['opus', undefined]);
  },
);

test('every plan keeps the precedence of its sources, and survives its schema', () => {
  const limits = { max_tokens: fc.integer({ min: 1, max: 200_000 }), max_workers: fc.integer({ min: 1, max: 9 }) };
  const layer = fc.record(limits, { requiredKeys: [] });
  const requests = fc.record({
    text: fc.oneof(fc.string({ unit: 'grapheme' }), fc.constantFrom('work in parallel', 'overnight')),
    profile: fc.constantFrom('off', 'auto', 'ultracode'),
    capabilities: fc.constantFrom('native', 'unsupported'),
    layers: fc.record({ operator: layer, task: layer, project: layer, user: layer }),
  });
  fc.assert(
    fc.property(requests, (request) => {
      const { plan, settings, capIsPreset } = resolve(request);
      const { operator, task, project, user } = request.layers;
      const preset = resolve({ ...request, layers: {} }).plan.resolved.budget;
      for (const key of Object.keys(limits)) {
        const expected = operator[key] ?? task[key] ?? Math.min(project[key] ?? Infinity, user[key] ?? preset[key]);
        expect([plan.resolved.budget[key], settings[key]]).toEqual([expected, expected]);
      }
      const capRows = plan.overrides.filter(({ field }) => field === 'budget.max_tokens');
      expect(capIsPreset).toBe(capRows.length === 1);

      const { profile, roles, dag } = plan.resolved;
      expect(roles).toHaveLength(profile === 'off' ? 1 : settings.max_workers);
      expect(dag?.length ?? null).toBe(roles.length - 1 || null);
      const rows = plan.overrides.map(({ field, source }) => `${field} ${source}`);
      expect(rows).toEqual(rows.toSorted((a, b) => (a < b ? -1 : 1)));
      expect(goJson(Plan.parse(JSON.parse(goJson(plan))))).toBe(goJson(plan));
      expect(Settings.parse(settings)).toEqual(settings);
    }),
    { seed: 3, numRuns: 200 },
  );
});
