import { code, fenced } from '../../support/markdown-text.ts';
import { grouped } from '../../support/text.ts';
import { NO_FAILURES } from '../failures.ts';
import type { TestGroup } from '../tests.ts';

/** A list item for each test, with its message under it. */
export function testItems(groups: readonly TestGroup[], { messages } = NO_FAILURES): string[] {
  return groups.flatMap(({ label, shown, more }) => [
    ...shown.map(({ name, text }) => {
      const message = messages.get(name) ?? [];
      const block = message.length > 0 ? `\n${fenced(message).replace(/^/gm, '  ')}` : '';
      return `- **${label}** ${code(text, 260)}${block}`;
    }),
    ...(more > 0 ? [`- **${label}** and ${grouped(more)} more`] : []),
  ]);
}
