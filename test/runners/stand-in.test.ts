import { expect, test } from 'vitest';
import { standInVariables } from '../../src/runners/stand-in.ts';

const CHECK = { command: '', root: '/r', probes: '/p', reports: '/o', env: { PATH: '/bin' }, options: {} };

test('a stand-in is on PATH only where its program is', () => {
  expect(standInVariables('sh', CHECK).PATH).toBe('/p/stand-ins/sh:/bin');
  expect(standInVariables('no-such-runner', CHECK).PATH).toBeUndefined();
});

test('a filter that would keep the check from starting is left out', () => {
  const variables = standInVariables('sh', CHECK, { SHORT: 'a', LONG: 'a'.repeat(200_000), NUL: 'a\0' });
  expect([variables.SHORT, variables.LONG, variables.NUL]).toEqual(['a', undefined, undefined]);
});
