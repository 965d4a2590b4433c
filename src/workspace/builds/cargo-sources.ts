import { posix } from 'node:path';
import { isAtOrUnder, parentsOf } from '../file-names.ts';
import { gitFailure, tryGit } from '../git/git.ts';
import type { History } from '../git/history.ts';
import { SYMLINK } from '../git/snapshot.ts';

// Cargo judges by file times, and only of the files that it was told about. A build script or a macro can read others.
// So a package counts as built from every file in its directory, and from more if its code shows a way out of there.

/** What a package's build may depend on: its own directory, the whole tree, or something that no tree holds. */
export type Reach = 'package' | 'tree' | 'beyond';

export interface OwnPackage {
  name: string;
  /** '' is the root. */
  directory: string;
  /** Files that run during the build: a build script's, or all of a macro's. */
  runsInBuild: (path: string) => boolean;
  /** A copy of a published package, which cannot know the tree around it. */
  isVendored: boolean;
}

const SEARCHED_FILES = ['rs', 'c', 'h', 'cc', 'cpp', 'hpp', 'S', 'proto'].map((ending) => `*.${ending}`);
/** Finds, for git, at least the lines that the patterns below are about. */
const CANDIDATES = String.raw`\.\.["/]|env!|var(_os|s)?\(|rerun-if-env|\.(parent|ancestors|pop)\(|WORKSPACE|cargo_metadata|"git"|git_version|vergen`;

const UPWARD_PATH = /"((?:[^"]*\/)?\.\.(?:\/[^"]*)?)"/g;
const RELATIVE_TO_FILE = /\binclude(_str|_bytes)?!\s*\(\s*"|#\s*include\b|#\[path\b/;
const CLIMBS = /\.(parent|ancestors|pop)\(|WORKSPACE|cargo_metadata/;
const ASKS_GIT = /"git"|\bvergen/;
const SET_BY_CARGO = '"(CARGO\\w*|OUT_DIR|TARGET|HOST|PROFILE|OPT_LEVEL|DEBUG|NUM_JOBS|RUSTC|DEP_\\w+)"';
const COMPILES_IN_VARIABLE = new RegExp(`env!\\((?!${SET_BY_CARGO})|git_version!`);
const READS_VARIABLE = new RegExp(`\\bvar(_os|s)?\\((?!${SET_BY_CARGO})`);

interface Line {
  path: string;
  text: string;
}

async function candidateLines({ repository, base }: History): Promise<Line[]> {
  const search = ['grep', '-I', '-z', '--no-color', '--no-line-number', '--no-column', '-E', '-e', CANDIDATES];
  const found = await tryGit(repository, [...search, base.commit, '--', ...SEARCHED_FILES]);
  if (found.code !== 0 && found.code !== 1) throw gitFailure('grep', found);
  return [...found.stdout.toString().matchAll(/[\da-f]+:([^\0]*)\0([^\n]*)\n/g)]
    .map(([, path = '', text = '']) => ({ path, text }))
    .filter(({ text }) => !text.trimStart().startsWith('//'));
}

function namesPathOutside({ path, text }: Line, directory: string): boolean {
  const from = RELATIVE_TO_FILE.test(text) ? posix.relative(directory, posix.dirname(path)) : '.';
  return [...text.matchAll(UPWARD_PATH)].some(([, named = '']) => {
    // In `format!("{}/../x", dir)` nothing says what comes before the dots.
    const known = named.replace(/^.*[}$]/, '');
    return posix.join(from || '.', known).startsWith('..');
  });
}

function reachOf({ directory, runsInBuild }: OwnPackage, lines: readonly Line[]): Reach {
  const inBuild = lines.filter(({ path }) => runsInBuild(path));
  const has = (among: readonly Line[], pattern: RegExp): boolean => among.some(({ text }) => pattern.test(text));
  const hidesVariable = has(inBuild, READS_VARIABLE) && !has(inBuild, /rerun-if-env/);
  if (hidesVariable || has(inBuild, ASKS_GIT) || has(lines, COMPILES_IN_VARIABLE)) return 'beyond';
  return has(inBuild, CLIMBS) || lines.some((line) => namesPathOutside(line, directory)) ? 'tree' : 'package';
}

/** The reach of each of the base's own packages, by its directory. */
export async function findReaches(history: History, packages: readonly OwnPackage[]): Promise<Map<string, Reach>> {
  const lines = new Map(packages.map(({ directory }): [string, Line[]] => [directory, []]));
  for (const line of await candidateLines(history)) {
    const nearest = ['', ...parentsOf(line.path)].findLast((directory) => lines.has(directory));
    if (nearest !== undefined) lines.get(nearest)?.push(line);
  }
  const links = history.base.inBase((_, entry) => entry.startsWith(SYMLINK)).map(([path]) => path);
  return new Map(
    packages.map((own): [string, Reach] => {
      const reach = own.isVendored ? 'package' : reachOf(own, lines.get(own.directory) ?? []);
      // A licence is often a link, and no build reads it.
      const hasLink = links.some((path) => isAtOrUnder(path, new Set([own.directory])) && !/\/LICENSE/.test(path));
      return [own.directory, reach === 'package' && hasLink ? 'tree' : reach];
    }),
  );
}
