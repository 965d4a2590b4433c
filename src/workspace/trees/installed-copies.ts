import { mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { readIfThere } from '../../support/files.ts';
import type { Snapshot } from '../git/snapshot.ts';
import { namesIn } from './file-tree.ts';

/** Where a Python project keeps its packages. */
const SOURCE_DIRECTORIES = ['src', '.', 'lib', 'python'];

/** The directory that a package was installed from, if it was one on this machine. */
function originOf(distInfo: string): string | undefined {
  const url = /"url":\s*"(file:\/\/\/[^"]*)"/.exec(readIfThere(join(distInfo, 'direct_url.json')) ?? '')?.[1];
  return url && fileURLToPath(url);
}

/**
 * The files in a virtual environment that `pip install .` copied from the checkout, each with the file that it came
 * from. Tests that import such a copy would pass whatever the result does to the source. A module that the result adds
 * is still missing there, as it would be in the user's shell.
 */
export function installedCopies(environment: string, checkout: string, base: Snapshot): Map<string, string> {
  const copies = new Map<string, string>();
  const sites = namesIn(join(environment, 'lib')).flatMap((name) =>
    name.startsWith('python') ? join('lib', name, 'site-packages') : [],
  );
  for (const site of sites) {
    for (const name of namesIn(join(environment, site)).filter((each) => each.endsWith('.dist-info'))) {
      const origin = originOf(join(environment, site, name));
      if (!origin) continue;
      const record = readIfThere(join(environment, site, name, 'RECORD')) ?? '';
      for (const file of record.match(/^(?!\.\.\/)[^,"\n]+(?=,)/gm) ?? []) {
        const sources = SOURCE_DIRECTORIES.map((directory) => join(origin, directory, file));
        const source = sources.find((path) => base.entry(relative(checkout, path)));
        if (source) copies.set(join(site, file), source);
      }
    }
  }
  return copies;
}

/** Puts links to the sources in place of the copies. In a workspace, a link into the checkout leads to its own file. */
export function linkToSources(directory: string, copies: ReadonlyMap<string, string>): void {
  for (const [path, source] of copies) {
    const link = join(directory, path);
    mkdirSync(dirname(link), { recursive: true });
    rmSync(link, { force: true });
    symlinkSync(source, link);
  }
  // Python takes the copy's bytecode for current if the source has the same size and second. A file in its place hides it.
  for (const inside of new Set([...copies.keys()].map((path) => dirname(path)))) {
    const bytecode = join(directory, inside, '__pycache__');
    if (inside.endsWith('site-packages')) continue;
    rmSync(bytecode, { recursive: true, force: true });
    writeFileSync(bytecode, '');
  }
}
