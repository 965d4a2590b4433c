import { expect, test } from 'vitest';
import { inventionsOf } from '../../src/verify/cross-tests/own-names.ts';

test.each([
  ['an export', 'exports.signOf = (a) => a;', 'equal(calc.signOf(1), 1)', '', ['signOf']],
  ['a field', 'return { total, wasCut: true };', 'equal(add(1).wasCut, true)', '', ['wasCut']],
  ['a function', 'def clamp_low(a):\n    return a', 'assert calc.clamp_low(1) == 1', '', ['clamp_low']],
  ['a method', 'func (c *Calc) Reset() {}', 'c.Reset()', '', ['Reset']],
  [
    'a wording',
    'throw new Error("a must be finite");',
    'throws(() => add(), /must be finite/)',
    '',
    ['must be finite'],
  ],
  ['a name behind a helper', 'function viaHelper() {}', 'check(1)', 'calc.viaHelper is not a function', ['viaHelper']],
  ["the test's own variable", 'const result = a + b;', 'const result = add(1); equal(result, 1)', '', []],
  ["the language's words", 'if a is None:\n    raise ValueError', 'with raises(ValueError): add(None)', 'None', []],
  ['a global', 'if (Number.isNaN(a)) return NaN;', 'ok(Number.isNaN(add(NaN)))', 'NaN', []],
])('what a test leans on that its author made up: %s', (_name, code, body, message, invented) => {
  const file = `${body}\nconst check = () => calc.viaHelper();`;
  expect(inventionsOf(new Map([['src/sum.x', code]]), file)(body, message)).toEqual(invented);
});
