import { homedir, tmpdir } from 'node:os';
import { userDirectory } from '../support/files.ts';
import { literalPattern } from '../support/text.ts';

type Placeholders = ReadonlyMap<string, string>;

/** The directories of this machine that a text may name, each with its placeholder. */
export function localDirectories(run = '', checkout = ''): Placeholders {
  const directories = new Map([
    [run, '$RUN'],
    [checkout, '.'],
    [userDirectory('CACHE'), '$CACHE'],
    [homedir(), '~'],
  ]);
  return new Map([...directories].filter(([directory]) => directory !== '' && directory !== '/'));
}

/** The text with each of these directories written as its placeholder. */
export function withoutLocalPaths(text: string, directories: Placeholders): string {
  return [...directories].reduce((scrubbed, [directory, placeholder]) => {
    const literal = literalPattern(directory);
    return scrubbed.replace(new RegExp(`(?:file://|(?<![\\w.~/]))${literal}(?![\\w-]|\\.\\w)`, 'g'), () => placeholder);
  }, text);
}

/** A copy of the data in which no text names one of these directories, or the temporary one. */
export function shareable<Data>(data: Data, directories: Placeholders): Data {
  const withTemporary = new Map([...directories, [tmpdir(), '$TMPDIR']]);
  return JSON.parse(JSON.stringify(data), (_key, value: unknown) =>
    typeof value === 'string' ? withoutLocalPaths(value, withTemporary) : value,
  );
}
