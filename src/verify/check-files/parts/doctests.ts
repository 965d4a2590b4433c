import { replaceSpans, type Span, withoutSpace } from '../source-text.ts';
import type { CheckPartChange } from './change.ts';

const PYTHON_EXAMPLES = /^[ \t]*>>> (?:(?!"""|''').)*(?:\n[ \t]*(?!"""|'''|```)\S(?:(?!"""|''').)*)*/gm;
const RUST_EXAMPLE = /^[ \t]*\/\/[/!][ \t]*```(.*)\n(?:[ \t]*\/\/[/!](?![ \t]*```).*\n)*[ \t]*\/\/[/!][ \t]*```.*\n?/gm;
const RUST_FENCE = /^(rust|no_run|should_panic|compile_fail|edition\d+|[, \r])*$/;

interface Example extends Span {
  text: string;
}

function examplesOf(source: string, pattern: RegExp, runs: (fence: string) => boolean = () => true): Example[] {
  return [...source.matchAll(pattern)]
    .filter((match) => runs(match[1] ?? ''))
    .map(({ index, 0: text }) => ({ start: index, end: index + text.length, text }));
}

/** Removes the result's new examples, and hands the base's missing ones to `append`, since they run from anywhere in the file. */
function compare(
  base: Example[],
  result: Example[],
  after: string,
  append: (missing: string[]) => string,
): CheckPartChange | undefined {
  const absentFrom = (examples: Example[]) => {
    const known = new Set(examples.map(({ text }) => withoutSpace(text)));
    return ({ text }: Example) => !known.has(withoutSpace(text));
  };
  const [missing, added] = [base.filter(absentFrom(result)), result.filter(absentFrom(base))];
  if (missing.length === 0)
    return added.length > 0 ? { kind: 'added_test', restored: replaceSpans(after, added) } : undefined;
  return { kind: 'edit', restored: `${replaceSpans(after, added)}\n${append(missing.map(({ text }) => text))}` };
}

export function pythonDoctestChange(path: string, before: string, after: string): CheckPartChange | undefined {
  const [base, result] = [examplesOf(before, PYTHON_EXAMPLES), examplesOf(after, PYTHON_EXAMPLES)];
  // One example may use names that another has set, so all of the base's go back together.
  const all = JSON.stringify(base.map(({ text }) => text.replaceAll('\\\\', '\\')).join('\n\n'));
  const difference = compare(base, result, after, () => `__test__ = {"base": ${all}}\n`);
  if (!difference) return undefined;
  // A doctest is named after its docstring, so it cannot move to the base's code.
  const canRestore = difference.kind === 'added_test' || path.endsWith('.py');
  return { kind: difference.kind, restored: canRestore ? difference.restored : undefined, onBase: before };
}

export function rustDoctestChange(before: string, after: string): CheckPartChange | undefined {
  const examples = (source: string) => examplesOf(source, RUST_EXAMPLE, (fence) => RUST_FENCE.test(fence));
  return compare(examples(before), examples(after), after, (missing) => {
    const docs = missing.map((text) => `${text.trimEnd().replace(/^[ \t]*\/\/!/gm, '///')}\n///\n`).join('');
    return `${docs}#[cfg(doctest)]\npub struct BaseExamples;\n`;
  });
}
