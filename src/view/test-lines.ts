import { grouped } from '../support/text.ts';
import { NO_FAILURES } from './failures.ts';
import type { TestGroup } from './tests.ts';
import type { TextLayout } from './text-layout.ts';

/** A line for each test beside its label, with its message under it, and then the rest of the output. */
export function testLines(
  groups: readonly TestGroup[],
  { paint, wrap, quote }: TextLayout,
  indent: number,
  { messages, output } = NO_FAILURES,
): string[] {
  const margin = indent + Math.max(0, ...groups.map(({ label }) => label.length)) + 2;
  const indented = (line: string): string => ' '.repeat(margin) + line;
  const lines = groups.flatMap(({ label, tone, shown, more }) => {
    const [first = '', ...others] = shown.flatMap(({ name, text }) => [
      ...wrap(text, margin + 2).map((line, index) => indented(index === 0 ? line : `  ${line}`)),
      ...quote(margin, messages.get(name) ?? []),
    ]);
    return [
      ' '.repeat(indent) + paint(tone, label) + first.slice(indent + label.length),
      ...others,
      ...(more > 0 ? [indented(paint('quiet', `and ${grouped(more)} more`))] : []),
    ];
  });
  return [...lines, ...quote(indent, output)];
}
