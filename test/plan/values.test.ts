import { expect, test } from 'vitest';
import * as values from '../../src/plan/values.ts';

test.each([
  ['parseTokens', '500k', 500_000],
  ['parseTokens', '1.1M', 1_100_000],
  ['parseTokens', '200,000', 200_000],
  ['parseTokens', '-5', -5],
  ['parseInteger', '0x10', 16],
  ['parseInteger', '010', 8],
  ['parseInteger', '+1_000', 1000],
  ['parseDuration', '1h30m', 5_400_000],
  ['parseDuration', '1.5s', 1500],
  ['parseDuration', '250ms', 250],
  ['parseReviewer', 'claude:us.anthropic.opus:0', { backend: 'claude', model: 'us.anthropic.opus:0' }],
])('%s reads %s', (parse, text, value) => expect(values[parse](text)).toEqual(value));

test.each([
  ['parseTokens', '1.5'],
  ['parseTokens', '1,5k'],
  ['parseTokens', '99999999999999999999'],
  ['parseInteger', ''],
  ['parseInteger', '09'],
  ['parseDuration', '30'],
  ['parseDuration', '1d'],
  ['parseDuration', '-1s'],
  ['parseDuration', '0s'],
  ['parseDuration', '1000h'],
  ['parseCommand', ' '],
  ['parseName', '--flag'],
  ['parsePort', '70000'],
  ['parseReviewer', 'command'],
  ['parseUpstream', 'localhost:8080'],
])('%s refuses "%s"', (parse, text) => {
  expect(() => values[parse](text)).toThrow(expect.objectContaining({ exitCode: 2 }));
});

test('a refusal does not repeat a secret', () => {
  const withoutSecret = /^(?!.*hunter2)/;
  expect(() => values.parseUpstream('https://me:hunter2@localhost/v1')).toThrow(withoutSecret);
  expect(() => values.parseVariableName('TOKEN=hunter2')).toThrow(withoutSecret);
});

test('an effort is expanded and then checked', () => {
  expect(values.parseEffort('$A', { A: 'max' })).toBe('max');
  expect(values.parseEffort('${A:-${B:-low}}', { A: '' })).toBe('low');
  expect(values.parseEffort('${A:-${B:-low}}', { B: 'auto' })).toBe('auto');
  expect(() => values.parseEffort('${A:-low}', { A: 'turbo' })).toThrow(/turbo/);
  expect(() => values.parseEffort('${A}', {})).toThrow(/expands to ""/);
});
