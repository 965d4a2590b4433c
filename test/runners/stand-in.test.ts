import { expect, test } from 'vitest';
import { standInVariables } from '../../src/runners/stand-in.ts';

test('a stand-in is on PATH only where its program is', () => {
  const check = { command: '', root: '/r', probes: '/p', reports: '/o', env: { PATH: '/bin' }, options: {} };
  expect(standInVariables('sh', check).PATH).toBe('/p/stand-ins/sh:/bin');
  expect(standInVariables('no-such-runner', check).PATH).toBeUndefined();
});
