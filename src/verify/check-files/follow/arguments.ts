import { shellWord } from '../../../support/text.ts';

export interface Arguments {
  /** Every flag in order, with its value if it takes one. */
  flags: [name: string, value: string][];
  operands: string[];
  /** What follows `--`, or everything from the first operand on when flags end there. */
  rest: string[];
}

/** Splits another program's command line, given the flags that take a value. Unknown flags are taken to have none. */
export function parseArguments(
  words: readonly string[],
  valued: readonly string[],
  flagsEndAtOperand = false,
): Arguments {
  const parsed: Arguments = { flags: [], operands: [], rest: [] };
  for (let at = 0; at < words.length; at++) {
    const word = words[at] ?? '';
    const isFlag = /^-./.test(word);
    if (word === '--' || (!isFlag && flagsEndAtOperand)) return { ...parsed, rest: words.slice(isFlag ? at + 1 : at) };
    const joined =
      /^(--[^=]+|-\w)=([^]*)/.exec(word) ?? (valued.includes(word.slice(0, 2)) && /^(-\w)([^]+)/.exec(word));
    if (!isFlag) parsed.operands.push(word);
    else if (valued.includes(word)) parsed.flags.push([word, words[++at] ?? '']);
    else parsed.flags.push(joined ? [joined[1] ?? '', joined[2] ?? ''] : [word, '']);
  }
  return parsed;
}

export function valuesOf({ flags }: Arguments, ...names: readonly string[]): string[] {
  return flags.filter(([name]) => names.includes(name)).map(([, value]) => value);
}

export function commandLine(words: readonly string[]): string {
  return words.map(shellWord).join(' ');
}
