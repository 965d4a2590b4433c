import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { withoutCredentials } from '../../sandbox/credentials.ts';
import { MOVABLE_DIRECTORIES, outermost, realPaths, userPath, withinAny } from '../../sandbox/hidden.ts';
import { isWithin, pathsMatching, readOrEmpty } from '../../support/files.ts';

/** Settings that commands get a copy of, without credentials. */
const SETTINGS = [
  '.config/go/env',
  'Library/Application Support/go/env',
  '.config/mise/config.toml',
  '.config/pip/pip.conf',
  '.pip/pip.conf',
  '.config/uv/uv.toml',
  '.m2/toolchains.xml',
];

/** Where a path of the user's belongs in a home, if anywhere. */
function nameInHome(path: string): string | undefined {
  for (const name of [...Object.values(MOVABLE_DIRECTORIES), '']) {
    const directories = [userPath(name), ...realPaths([userPath(name)])];
    const found = directories.find((directory) => directory !== '/' && isWithin(path, directory));
    if (found) return join(name, relative(found, path));
  }
  return undefined;
}

export interface HomeTemplate {
  directory: string;
  /** The paths of the user's that commands may read. */
  readable: string[];
  gitSettings: Record<string, string>;
}

/** Writes what each private home starts with: links to what is readable of the user's home, and copies of settings. */
export function writeHomeTemplate({ directory, readable, gitSettings }: HomeTemplate): void {
  const paths = readable.flatMap((path) => (nameInHome(path) === '.' ? pathsMatching(homedir(), /./) : path));
  const links = new Map(paths.map((path) => [nameInHome(path), path]));
  const linked = outermost([...links.keys()].filter((name) => name !== undefined));
  const prepare = (name: string): string => {
    mkdirSync(dirname(join(directory, name)), { recursive: true });
    return join(directory, name);
  };
  for (const name of linked) symlinkSync(links.get(name) ?? '', prepare(name));

  const copies = SETTINGS.map((name) => [name, withoutCredentials(readOrEmpty(userPath(name)))] as const);
  for (const [name, content] of [...copies, ...Object.entries(gitSettings)]) {
    // Below a link lies the user's own file.
    if (content && !withinAny(name, linked)) writeFileSync(prepare(name), content);
  }
}
