import parser from 'yargs-parser';
import { FakError, usageError } from '../support/errors.ts';
import { nearest } from '../support/suggest.ts';
import { oneLine } from '../support/text.ts';
import type { Flags, Options } from './options.ts';

export type Parsed<Table extends Options> = 'help' | { flags: Flags<Table>; positionals: string[] };

const CONFIGURATION = {
  'boolean-negation': false,
  'camel-case-expansion': false,
  'dot-notation': false,
  'nargs-eats-options': true,
  'parse-numbers': false,
  'parse-positional-numbers': false,
} as const;

/**
 * Flags follow Go's rules: one dash or two, a value after `=` or as the next word whatever it looks like, and a switch
 * never takes the next word. They end at `--`, and with `flagsFirst` at the first word that is no flag.
 */
export function parseArguments<Table extends Options>(
  args: string[],
  options: Table,
  flagsFirst = false,
): Parsed<Table> {
  const names = new Map(
    Object.entries(options).flatMap(([name, { alias = name }]) => [
      [name, name],
      [alias, name],
    ]),
  );
  const spelledOut: string[] = [];
  const positionals: string[] = [];
  const words = args.values();
  for (const word of words) {
    const [, typed, attached] = /^--?([^-=\s][^=\s]*)(?:=(.*))?$/s.exec(word) ?? [];
    if (typed === undefined) {
      if (word !== '--') positionals.push(word);
      if (word === '--' || flagsFirst) positionals.push(...words);
      continue;
    }
    if (typed === 'h' || typed === 'help') return 'help';
    const name = names.get(typed);
    if (name === undefined) throw unknownFlag(typed, options);
    const placeholder = options[name]?.placeholder;
    const value = attached ?? (placeholder ? words.next().value : 'true');
    if (value === undefined) throw usageError(`--${typed} needs a value: --${typed} ${placeholder}`);
    spelledOut.push(`--${name}`, value);
  }
  return { flags: readFlags(spelledOut, options), positionals };
}

function readFlags<Table extends Options>(args: string[], options: Table): Flags<Table> {
  const string = Object.keys(options);
  const narg = Object.fromEntries(string.map((name) => [name, 1]));
  const given = parser(args, { string, narg, configuration: CONFIGURATION });
  const flags: Flags<Options> = {};
  for (const [name, option] of Object.entries(options)) {
    try {
      if (name in given) flags[name] = option.read([given[name]].flat());
    } catch (error) {
      throw error instanceof FakError ? new FakError(`--${name}: ${error.message}`, error.exitCode) : error;
    }
  }
  return flags as Flags<Table>;
}

function unknownFlag(typed: string, options: Options): FakError {
  const offered = Object.keys(options).filter((name) => !options[name]?.hidden);
  const meant = nearest(typed, offered);
  return usageError(
    `unknown flag --${oneLine(typed, 80)}; ${meant ? `did you mean --${meant}?` : '--help lists the flags'}`,
  );
}
