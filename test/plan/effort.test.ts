import { expect, test } from 'vitest';
import { effortCapabilities, resolveEffort } from '../../src/plan/effort.ts';

test.each([
  // backend, model, what xhigh, max and ultracode become, sub-agents
  ['claude', undefined, 'xhigh max xhigh', true],
  ['claude', 'opus', 'xhigh max xhigh', true],
  ['claude', 'opus[1m]', 'xhigh max xhigh', true],
  ['claude', 'anthropic/Claude-Opus-4-8-20260101', 'xhigh max xhigh', true],
  ['claude', 'claude-fable-5-1', 'xhigh max xhigh', true],
  ['claude', 'sonnet', 'xhigh max xhigh', false],
  ['claude', 'claude-opus-4-7', 'xhigh max xhigh', false],
  ['claude', 'claude-opus-4-6', 'high max high', false],
  ['claude', 'claude-sonnet-4-6-20260101', 'high max high', false],
  ['claude', 'claude-haiku-4-5', 'xhigh max xhigh', false],
  ['codex', undefined, 'xhigh max xhigh', false],
  ['codex', 'gpt-6-sol', 'xhigh max xhigh', false],
  ['codex', 'openai/gpt-5.5', 'xhigh xhigh xhigh', false],
  ['codex', 'gpt-5.4-mini', 'high high high', false],
  ['codex', 'claude-opus-5', 'xhigh max xhigh', false],
])('%s on %s sends %s', (backend, model, sent, capable) => {
  const resolved = ['xhigh', 'max', 'ultracode'].map((effort) => resolveEffort(backend, model, effort));
  expect(resolved.map(({ level }) => level).join(' ')).toBe(sent);
  expect(resolved.map(({ subagents }) => subagents)).toEqual([false, false, capable]);
  expect(resolved.map(({ warning }) => warning?.code)).toEqual([undefined, undefined, capable ? undefined : 'C089']);
});

test("only a vendor's own prefix is dropped, and no effort stays none", () => {
  expect(resolveEffort('claude', 'anthropic/opus', undefined)).toEqual({ model: 'opus', subagents: false });
  expect(resolveEffort('codex', 'qwen/qwen3', 'low').model).toBe('qwen/qwen3');
});

test('ultracode is offered only where it works', () => {
  expect(effortCapabilities('claude', 'opus')).toMatchObject({
    supported: ['low', 'medium', 'high', 'xhigh', 'max', 'ultracode'],
    default: 'medium',
  });
  expect(effortCapabilities('claude', 'claude-sonnet-4-6').supported).toEqual(['low', 'medium', 'high', 'max']);
  expect(effortCapabilities('claude', 'claude-haiku-4-5').supported).toBeNull();
});
