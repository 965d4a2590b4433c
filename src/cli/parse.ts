// Only the parser of yargs is used here. Loading all of yargs takes longer than Node's own start, so that is left to the help.
import parser from 'yargs-parser';
import { FakError, usageError } from '../support/errors.ts';
import { nearest } from '../support/suggest.ts';
import { oneLine } from '../support/text.ts';
import type { Flags, Option, Options } from './options.ts';

export type Parsed<Table extends Options> = 'help' | { flags: Flags<Table>; positionals: string[] };

const CONFIGURATION = {
  'boolean-negation': false,
  'camel-case-expansion': false,
  'dot-notation': false,
  'nargs-eats-options': true,
  'parse-positional-numbers': false,
  'populate--': true,
  'short-option-groups': false,
  'unknown-options-as-args': true,
} as const;

const FLAG = /^--?([^-=\s][^=\s]*)(=|$)/;

/** No real argument can hold this character. */
const MARK = '\0';

/**
 * yargs-parser would let a switch take a following `false`, and would read text such as "---json" as a flag. So a bare
 * switch is given a value, and such text a prefix. Both are taken off again where the word is text: `--check --json`.
 */
function marked(word: string, options: Options): string {
  if (!FLAG.test(word)) return word.startsWith('-') && word !== '--' ? `${MARK}${word}` : word;
  const typed = word.replace(/^--?/, '');
  const [, option] = Object.entries(options).find(([name, { alias }]) => typed === name || typed === alias) ?? [];
  return option && !option.placeholder ? `${word}=${MARK}` : word;
}

function unmarked(word: string | number): string {
  return String(word).replace(`=${MARK}`, '').replace(MARK, '');
}

/**
 * Flags follow Go's rules: one dash or two, a value after `=` or as the next word whatever it looks like, and a switch
 * never takes the next word. They end at `--`, and with `flagsFirst` at the first word that is no flag.
 */
export function parseArguments<Table extends Options>(
  args: string[],
  options: Table,
  flagsFirst = false,
): Parsed<Table> {
  const table = Object.entries(options);
  const words = args.map((word) => marked(word, options));
  const given = parser(words, {
    string: Object.keys(options),
    narg: Object.fromEntries(table.map(([name]) => [name, 1])),
    alias: Object.fromEntries(table.map(([name, { alias }]) => [name, alias ?? []])),
    configuration: { ...CONFIGURATION, 'halt-at-non-option': flagsFirst },
  });

  // Flags that are not in the table are left among the other words.
  for (const word of given._) {
    const [, typed] = FLAG.exec(String(word)) ?? [];
    if (typed === 'h' || typed === 'help') return 'help';
    if (typed !== undefined) throw unknownFlag(typed, options);
  }
  const flags = table
    .filter(([name]) => name in given)
    .map(([name, option]) => [name, readFlag(name, option, [given[name]].flat())]);
  const positionals = [...given._, ...(given['--'] ?? [])].map(unmarked);
  return { flags: Object.fromEntries(flags) as Flags<Table>, positionals };
}

function readFlag(name: string, option: Option, texts: (string | undefined)[]): unknown {
  if (!texts.every((text) => text !== undefined)) {
    throw usageError(`--${name} needs a value: --${name} ${option.placeholder}`);
  }
  try {
    return option.read(texts.map((text) => (text === MARK ? 'true' : unmarked(text))));
  } catch (error) {
    throw error instanceof FakError ? new FakError(`--${name}: ${error.message}`, error.exitCode) : error;
  }
}

function unknownFlag(typed: string, options: Options): FakError {
  const offered = Object.keys(options).filter((name) => !options[name]?.hidden);
  const meant = nearest(typed, offered);
  const next = meant ? `did you mean --${meant}?` : '--help lists the flags';
  return usageError(`unknown flag --${oneLine(typed, 80)}; ${next}`);
}
