import { type FakError, usageError } from '../support/errors.ts';

/** The words before `--`, and those from it on. */
export function splitAtTerminator(args: string[]): [string[], string[]] {
  const end = args.includes('--') ? args.indexOf('--') : args.length;
  return [args.slice(0, end), args.slice(end)];
}

/** Takes a flag out of an agent's command line, in any spelling: `--name V`, `--name=V`, `-n V`, `-n=V` or `-nV`. */
export function takeFlag(args: string[], long: string, short?: string): { values: string[]; rest: string[] } {
  const [flags, tail] = splitAtTerminator(args);
  const values: string[] = [];
  const rest: string[] = [];
  const words = flags.values();
  for (const word of words) {
    if (word === long || word === short) values.push(words.next().value ?? '');
    else if (word.startsWith(`${long}=`)) values.push(word.slice(long.length + 1));
    else if (short && word.startsWith(short)) values.push(word.slice(short.length).replace(/^=/, ''));
    else rest.push(word);
  }
  return { values, rest: [...rest, ...tail] };
}

export function bypassError(what: string): FakError {
  return usageError(
    `${what} would go round the gateway or its tool-call policy. Leave it out; --upstream URL names another API.`,
  );
}

/** Refuses these flags anywhere, and these subcommands. */
export function refuseWords(args: string[], flags: string, subcommands: string): void {
  const [words] = splitAtTerminator(args);
  const flag = words.map((word) => word.split('=')[0] ?? '').find((name) => flags.split(' ').includes(name));
  const first = words.find((word, index) => !word.startsWith('-') && !words[index - 1]?.startsWith('-'));
  const refused = flag ?? subcommands.split(' ').find((name) => name === first);
  if (refused) throw bypassError(refused);
}
