import { isUtf8 } from 'node:buffer';
import { lstatSync, type Stats } from 'node:fs';
import { unlessMissing } from '../support/errors.ts';

// A file's name is bytes. Where they are not UTF-8, each high byte becomes a lone surrogate, which JSON keeps.
const ESCAPE = 0xdc00;

export function nameFromBytes(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  return bytes
    .toString('latin1')
    .split('/')
    .map((part) => {
      const raw = Buffer.from(part, 'latin1');
      return isUtf8(raw)
        ? raw.toString()
        : part.replace(/[\x80-\xff]/g, (byte) => String.fromCharCode(ESCAPE + byte.charCodeAt(0)));
    })
    .join('/');
}

/** Whether the name is UTF-8, as it has to be in a program's arguments. */
export const isText = (name: string): boolean => name.isWellFormed();

export function nameToBytes(name: string): Buffer {
  if (isText(name)) return Buffer.from(name);
  const parts = name.split(/(\p{Cs})/u);
  return Buffer.concat(parts.map((part, at) => (at % 2 ? Buffer.of(part.charCodeAt(0) - ESCAPE) : Buffer.from(part))));
}

/** What is at a path, with no link followed. */
export const statsAt = (path: string): Stats | undefined => unlessMissing(() => lstatSync(nameToBytes(path)));

/** The records of git's `-z` output. */
export function splitRecords(output: Buffer): string[] {
  if (isUtf8(output)) return output.toString().split('\0').slice(0, -1);
  return output
    .toString('latin1')
    .split('\0')
    .slice(0, -1)
    .map((record) => nameFromBytes(Buffer.from(record, 'latin1')));
}

export function joinRecords(records: readonly string[]): Buffer {
  return nameToBytes(records.map((record) => `${record}\0`).join(''));
}

/** `a/b/c` gives `a` and `a/b`. */
export function parentsOf(path: string): string[] {
  const parents: string[] = [];
  for (let slash = path.indexOf('/'); slash > 0; slash = path.indexOf('/', slash + 1))
    parents.push(path.slice(0, slash));
  return parents;
}

export function isAtOrUnder(path: string, roots: ReadonlySet<string>): boolean {
  return roots.has(path) || parentsOf(path).some((parent) => roots.has(parent));
}

export const modifiedAt = (path: string): number => statsAt(path)?.mtimeMs ?? 0;
