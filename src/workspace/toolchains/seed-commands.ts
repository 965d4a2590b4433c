import { dirname } from 'node:path';
import { shellWord } from '../../support/text.ts';

// Shell commands that fill the tool cache from the user's downloads.
// They run confined, in the cache that they fill: the base's own code may have left links there.

const COPY_NEWER = process.platform === 'darwin' ? 'rsync -au' : 'cp -RPpuf';

/** Copies `path` of `source`, where it is newer. */
export function copyCommand(source: string, path: string, into: string): string {
  const [from, to] = [shellWord(`${source}/${path}`), shellWord(`${into}/${dirname(path)}`)];
  return `[ ! -e ${from} ] || { mkdir -p ${to} && ${COPY_NEWER} ${from} ${to}; }`;
}

/** Writes a file in one step, since another run may be reading it. */
export function writeCommand(path: string, content: string): string {
  const [directory, file] = [shellWord(dirname(path)), shellWord(path)];
  return `mkdir -p ${directory} && printf %s ${shellWord(content)} > ${file}.$$ && mv -f ${file}.$$ ${file}`;
}

/** Links to downloads that never change: the `names` in each of the `directories` of `source`. Both are patterns. */
export function linkCommand(source: string, directories: string, names: string, into: string): string {
  return `from=${shellWord(source)}
for directory in "$from"/${directories}; do
  set -- "$directory"/${names}; to=${into}\${directory#"$from"}
  [ -e "$1" ] && mkdir -p "$to" && find -L "$to" -maxdepth 1 -type l -exec rm {} + && ln -s "$@" "$to"
done`;
}
