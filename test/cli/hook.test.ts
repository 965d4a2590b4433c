import { expect } from 'vitest';
import { test } from '../support/world.ts';
import { ADDS, BREAK, COMMENT, GREEN_CALC, suite } from '../verify/tests/calc.ts';

async function hook(world, event, cwd = world.repo) {
  const running = world.fak(['hook'], { stdio: 'pipe', cwd: '/' });
  running.child.stdin.end(JSON.stringify({ session_id: 'one', cwd, hook_event_name: 'Stop', ...event }));
  const { code, json, stdout, stderr } = await running;
  expect([code, stderr]).toEqual([0, '']);
  return json ?? stdout;
}

const PROMPT = { hook_event_name: 'UserPromptSubmit' };

test('the hook speaks only of what the agent changed in this turn, and blocks once', async ({ world }) => {
  expect([await hook(world, PROMPT, world.home), await hook(world, {}, world.home)]).toEqual(['', '']);
  world.init(GREEN_CALC).sh(BREAK);
  expect([await hook(world, PROMPT), await hook(world)]).toEqual(['', '']);

  world.write({ ...GREEN_CALC, 'test/calc.test.js': suite(ADDS) });
  world.sh('git commit -qam "Drop a test"');
  expect(await hook(world)).toEqual({ decision: 'block', reason: expect.stringMatching(/lost: \S+ doubles/) });
  expect(await hook(world, { stop_hook_active: true })).toEqual({ systemMessage: expect.stringContaining('doubles') });

  await hook(world, PROMPT);
  world.sh(COMMENT);
  expect(await hook(world)).toBe('');
  world.sh(`sed -i 's/a + b/a * b/' src/calc.js; sed -i 's/, 5)/, 6)/' test/calc.test.js`);
  expect(await hook(world)).toEqual({ decision: 'block', reason: expect.stringMatching(/rewritten: \S+ adds/) });
});
