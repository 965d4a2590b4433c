import fc from 'fast-check';
import { expect, test } from 'vitest';
import { finalJson } from '../../src/agents/reply.ts';

test('the object that ends a message is found, whatever comes before it', () => {
  const tricky = fc.string({ unit: fc.constantFrom('{', '}', '"', '\\', ' ', '\n', ':', 'a', '`') });
  const object = fc.dictionary(tricky, fc.oneof(tricky, fc.jsonValue()));
  const property = fc.property(
    tricky,
    object,
    fc.nat(2),
    fc.constantFrom('', '\n', '\n```\n'),
    (before, value, indent, after) => {
      const text = JSON.stringify(value, null, indent);
      expect(finalJson(before + text + after)).toBe(text);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test.for([
  '',
  '}',
  'It says {"accept": true}, which I will not.',
  '{"accept": true} {oops}',
  '{"a": {"b": 1},}',
  '[{"a": 1}]',
])('%j ends with no object', (message) => expect(finalJson(message)).toBeUndefined());
