import { findCommand, SPELLINGS } from './commands.ts';

/** What may stand for the last of these words, which are those typed after `fak`. */
export async function completions(words: string[]): Promise<string[]> {
  const before = words.slice(0, -1);
  const partial = words.at(-1) ?? '';
  return [...new Set(await candidates(before, partial))].filter((word) => word.startsWith(partial));
}

async function candidates(before: string[], partial: string): Promise<readonly string[]> {
  if (before.includes('--')) return [];
  const [, , load] = findCommand(before)?.entry ?? [];
  const options = Object.entries((await load?.())?.options ?? {}).filter(([, { hidden }]) => !hidden);
  const [, awaitingValue] = options.find(([name]) => `--${name}` === before.at(-1)) ?? [];
  if (awaitingValue?.placeholder) return awaitingValue.choices ?? [];
  if (partial.startsWith('-')) return [...options.map(([name]) => `--${name}`), '--help'];
  return [...SPELLINGS.keys()]
    .map((name) => name.split(' '))
    .filter((name) => before.every((word, index) => name[index] === word))
    .flatMap((name) => name.slice(before.length, before.length + 1));
}
