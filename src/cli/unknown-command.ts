import { type FakError, usageError } from '../support/errors.ts';
import { nearest } from '../support/suggest.ts';
import { oneLine } from '../support/text.ts';
import { COMMANDS, type CommandEntry, commandsUnder, SPELLINGS } from './commands.ts';

/** The error for words that name no command, with the command that was probably meant. */
export function unknownCommand([first = '', second = '']: string[]): FakError {
  const family = commandsUnder(first);
  if (family.length > 0 && (second === '' || second.startsWith('-'))) {
    return usageError(`${first} needs a command: ${family.map(([name]) => `fak ${name}`).join(', ')}`);
  }
  const word = family.length > 0 ? second : first;
  const known = COMMANDS.flatMap(([name]) => name.split(' '));
  const close = nearest(word, known) ?? '';
  const corrected = family.length > 0 ? [first, close] : [close, second];
  const holdsWord = ([name]: CommandEntry) => name.split(' ').includes(close);
  const [meant] = SPELLINGS.get(corrected.join(' ')) ?? COMMANDS.find(holdsWord) ?? [];
  const next = meant ? `did you mean "fak ${meant}"?` : '"fak --help" lists the commands';
  return usageError(`unknown command "${oneLine(word, 80)}"; ${next}`);
}
