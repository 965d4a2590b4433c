import { type FakError, usageError } from '../support/errors.ts';
import { nearest } from '../support/suggest.ts';
import { oneLine } from '../support/text.ts';
import { COMMANDS } from './commands.ts';

/** The error for words that name no command, with the command that was probably meant. */
export function unknownCommand([first = '', second]: string[]): FakError {
  const names = COMMANDS.map(([name]) => name);
  const family = names.filter((name) => name.startsWith(`${first} `));
  if (family.length > 0 && (second === undefined || second.startsWith('-'))) {
    return usageError(`${first} needs a command: ${family.map((name) => `fak ${name}`).join(', ')}`);
  }
  const word = family.length > 0 ? (second as string) : first;
  const close = nearest(
    word,
    names.flatMap((name) => name.split(' ')),
  );
  const meant =
    [`${first} ${close}`, `${close} ${second}`, close].find((name) => name && names.includes(name)) ??
    names.find((name) => name.split(' ').includes(close ?? ''));
  const next = meant ? `did you mean "fak ${meant}"?` : '"fak --help" lists the commands';
  return usageError(`unknown command "${oneLine(word, 80)}"; ${next}`);
}
