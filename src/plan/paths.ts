import { posix } from 'node:path';
import { usageError } from '../support/errors.ts';
import { oneLine } from '../support/text.ts';

export const EVERYTHING = '.';
const MAX_PATH_LENGTH = 1024;
const WHOLE_DIRECTORY = /(^|\/)\*\*(\/\*)?\/?$/;
// Square brackets are left out: web frameworks put them in file names.
const GLOB = /[*?]|\{[^{},]*,[^{}]*\}/;

/** A path as typed, made clean and relative to the repository's root. */
export function normalisePath(raw: string): string {
  const refuse = (why: string) => usageError(`the path "${oneLine(raw, 80)}" ${why}`);
  if (raw.trim() === '') throw refuse('is empty; "." stands for the whole repository');
  if (raw.length > MAX_PATH_LENGTH) throw refuse(`is longer than ${MAX_PATH_LENGTH} characters`);
  if (/\p{Cc}/u.test(raw)) throw refuse('holds a control character');
  if (/^(\/|~(\/|$)|[a-z]:[\\/])/i.test(raw)) throw refuse("is absolute; give it from the repository's root");
  if (raw.includes('\\')) throw refuse('holds a backslash; separate directories with "/"');

  const literal = raw.replace(WHOLE_DIRECTORY, '');
  if (GLOB.test(literal)) throw refuse('is a glob; name files or directories (only a final /** is understood)');
  const path = posix.normalize(literal).replace(/\/$/, '');
  const segments = path.toLowerCase().split('/');
  if (segments[0] === '..') throw refuse("leaves the repository; give it from the repository's root");
  if (segments.includes('.git')) throw refuse('is inside .git, which no agent may change');
  return path;
}

/** The path and each directory above it, up to `.`, in the form in which paths are compared. */
export function withParents(path: string): [string, ...string[]] {
  const own = path.normalize('NFC');
  const paths: [string, ...string[]] = [own];
  for (let end = own.lastIndexOf('/'); end > 0; end = own.lastIndexOf('/', end - 1)) paths.push(own.slice(0, end));
  if (own !== EVERYTHING) paths.push(EVERYTHING);
  return paths;
}

export function coveredBy(lease: readonly string[]): (path: string) => boolean {
  const held = new Set(lease.map((path) => path.normalize('NFC')));
  return (path) => withParents(path).some((above) => held.has(above));
}

export function covers(lease: readonly string[], path: string): boolean {
  return coveredBy(lease)(path);
}

/** A path that both leases cover, if there is one. */
export function overlap(a: readonly string[], b: readonly string[]): string | undefined {
  return a.find(coveredBy(b)) ?? b.find(coveredBy(a));
}
