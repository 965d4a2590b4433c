import fc from 'fast-check';
import { expect, test } from 'vitest';
import { covers, normalisePath, overlap } from '../../src/plan/paths.ts';

test.each([
  ['./src/', 'src'],
  ['src//a.js', 'src/a.js'],
  ['src/**', 'src'],
  ['src/**/*', 'src'],
  ['src/lib/../a.js', 'src/a.js'],
  ['./', '.'],
  ['**', '.'],
  ['app/[id]/page.tsx', 'app/[id]/page.tsx'],
  ['{{name}}/a b.txt', '{{name}}/a b.txt'],
  ['.github/..x', '.github/..x'],
])('%s is %s', (raw, clean) => expect(normalisePath(raw)).toBe(clean));

test.each([
  ['', /empty/],
  ['/etc', /absolute/],
  ['/**', /absolute/],
  ['~/x', /absolute/],
  ['C:\\x', /absolute/],
  ['src\\a.js', /backslash/],
  ['a/../../b', /leaves the repository/],
  ['.git', /\.git/],
  ['vendor/.GIT/hooks', /\.git/],
  ['src/*.js', /glob/],
  ['src/{a,b}.js', /glob/],
  ['a\nb', /control/],
  ['a'.repeat(2000), /longer/],
])('path %# is refused', (raw, why) => expect(() => normalisePath(raw)).toThrow(why));

test('a lease covers whole names, however their accents were typed', () => {
  expect(covers(['src'], 'src/a')).toBe(true);
  expect(covers(['src'], 'src2/a')).toBe(false);
  expect(covers(['caf\u00e9'], 'cafe\u0301/menu')).toBe(true);
  expect(overlap(['cafe\u0301'], ['caf\u00e9/menu'])).toBe('caf\u00e9/menu');
});

test('two leases overlap exactly when some file is under both', () => {
  const names = ['a', 'ab', 'b'];
  const files = names.flatMap((x) => names.flatMap((y) => names.map((z) => `${x}/${y}/${z}`)));
  const path = fc.array(fc.constantFrom(...names), { maxLength: 3 }).map((parts) => parts.join('/') || '.');
  const lease = fc.array(path, { maxLength: 3 });
  const holds = (paths, file) => paths.some((held) => held === '.' || `${file}/`.startsWith(`${held}/`));
  fc.assert(
    fc.property(lease, lease, (a, b) => {
      const shared = overlap(a, b);
      expect(shared !== undefined).toBe(files.some((file) => holds(a, file) && holds(b, file)));
      if (shared) expect([covers(a, shared), covers(b, shared)]).toEqual([true, true]);
    }),
    { seed: 1, numRuns: 500 },
  );
});
