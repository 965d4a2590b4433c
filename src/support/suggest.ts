import { closest, distance } from 'fastest-levenshtein';

/** The known word that `typed` is most likely a slip for. */
export function nearest(typed: string, known: readonly string[]): string | undefined {
  const word = typed.slice(0, 100).toLowerCase();
  if (known.length === 0) return undefined;
  const best = closest(word, known);
  if (distance(word, best) <= Math.min(word.length - 1, Math.max(2, word.length / 3))) return best;
  return word.length < 3 ? undefined : known.find((name) => name.startsWith(word) || word.startsWith(name));
}
