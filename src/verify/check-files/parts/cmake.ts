import { blocksOf, replaceByKey, type Section, withoutSpace } from '../source-text.ts';
import type { CheckPartChange } from './change.ts';

const ADDS_TESTS = /^(add_test|enable_testing|\w+_(discover|add)_tests|include\(CTest\))/i;
const CONFIGURES_TESTS = /^(set_tests_properties|set_property\(TEST)/i;

/** Compares the calls of a CMakeLists.txt that list tests, and those that build a new test's program. */
export function cmakeChange(before: string, after: string): CheckPartChange | undefined {
  const [baseCalls, resultCalls] = [callsIn(before), callsIn(after)];
  const isAboutTests = ({ key }: Section) => ADDS_TESTS.test(key) || CONFIGURES_TESTS.test(key);
  const baseWords = new Set(wordsIn(before));
  const wordsOfTests = resultCalls.filter(isAboutTests).flatMap(({ text }) => wordsIn(text));
  const newNames = new Set(wordsOfTests.filter((word) => !baseWords.has(word)));
  const isAboutNewTest = ({ text }: Section) => newNames.has(wordsIn(text)[1] ?? '');

  const base = baseCalls.filter(isAboutTests);
  const result = resultCalls.filter((call) => isAboutTests(call) || isAboutNewTest(call));
  const [removed, added] = [absentFrom(result, base), absentFrom(base, result)];
  if (removed.length === 0 && added.length === 0) return undefined;
  const onlyAdds = removed.length === 0 && added.every((call) => ADDS_TESTS.test(call.key) || isAboutNewTest(call));
  return {
    kind: onlyAdds ? 'added_test' : 'edit',
    restored: replaceByKey(after, result, base),
    onBase: replaceByKey(before, base, result),
  };
}

/** A call's key is its text without spaces. */
function callsIn(source: string): Section[] {
  // Also blanks what `blocksOf` would take for a comment or a string of JavaScript.
  const uncommented = source.replace(/"(?:[^"\\]|\\[^])*"?|#\[\[[^]*?(?:\]\]|$)|#.*|\/[/*]|['`]/g, (found) =>
    ' '.repeat(found.length),
  );
  return blocksOf(uncommented, /\b\w+[ \t]*\(/).map(({ start, end }) => {
    const text = source.slice(start, end);
    return { start, end, text, key: withoutSpace(text) };
  });
}

function wordsIn(text: string): string[] {
  return text.match(/[\w.-]+/g) ?? [];
}

function absentFrom(others: readonly Section[], calls: readonly Section[]): Section[] {
  const keys = new Set(others.map(({ key }) => key));
  return calls.filter(({ key }) => !keys.has(key));
}
