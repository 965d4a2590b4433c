import { existsSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import type { AllowList } from '../../sandbox/allow-list.ts';
import { isSecretFile } from '../../sandbox/credentials.ts';
import { outermost, realPaths, withinAny } from '../../sandbox/hidden.ts';
import { entriesIn, isWithin, readOrEmpty } from '../../support/files.ts';
import type { Warning } from '../../support/warning.ts';
import { splitRecords } from '../file-names.ts';
import { tryGit } from '../git/git.ts';

export const MANIFEST =
  /(^|\/)(package\.json|pnpm-workspace\.yaml|go\.(mod|work)|Cargo\.toml|pyproject\.toml|setup\.py|requirements[^/]*\.txt|Pipfile|Gemfile|[^/]+\.gemspec|pom\.xml|(build|settings)\.gradle(\.kts)?|composer\.json|CMakeLists\.txt|pubspec\.yaml|mix\.exs)$/;
const PACKAGE_FILE = /\.(tgz|tar\.gz|whl|jar|gem)$/;
/** A path that starts with `../` or `/`, in quotes or without. */
const PATH_IN_TEXT = /(?<=["'](?:\w+:)?)(?:\.\.)?\/[^"'\n]+(?=["'])|(?<=[\s=:>])(?:\.\.)?\/(?!\/)[^\s"'<,)]+/g;
/** Each hidden path is one more mount for every command. */
const MAX_HIDDEN_PATHS = 500;

/** The projects outside the checkout that its manifests name, as in `replace example.com/lib => ../lib`. */
export interface Siblings {
  paths: string[];
  /** Their ignored files, their secrets and their history. */
  hidden: string[];
  warnings: Warning[];
}

const manifestsIn = (directory: string): string[] =>
  entriesIn(directory).flatMap((entry) =>
    entry.isFile() && MANIFEST.test(entry.name) ? join(directory, entry.name) : [],
  );

/** A package may need files of the repository around it, as a member of a Cargo workspace does. */
function projectAround(path: string, canShow: (directory: string) => boolean): string {
  for (let directory = path; canShow(directory); directory = dirname(directory)) {
    if (existsSync(join(directory, '.git'))) return directory;
  }
  return path;
}

function secretsUnder(directory: string): string[] {
  return entriesIn(directory).flatMap((entry) => {
    const path = join(directory, entry.name);
    if (entry.name === '.git' || (entry.isFile() && isSecretFile(entry.name))) return path;
    return entry.isDirectory() && entry.name !== 'node_modules' ? secretsUnder(path) : [];
  });
}

/** Its installed packages stay visible, since its code cannot be loaded without them. */
async function privateFilesOf(project: string): Promise<string[]> {
  const list = async (...flags: string[]): Promise<string[] | undefined> => {
    const { code, stdout } = await tryGit(project, ['ls-files', '-z', '--others', '--exclude-standard', ...flags]);
    return code === 0 ? splitRecords(stdout).map((path) => resolve(project, path)) : undefined;
  };
  const [ignored, files] = await Promise.all([list('--ignored', '--directory'), list('--cached')]);
  if (!ignored || !files || files.length === 0) return secretsUnder(project);
  const secrets = files.filter((path) => isSecretFile(basename(path)));
  return [join(project, '.git'), ...ignored.filter((path) => basename(path) !== 'node_modules'), ...secrets];
}

export interface SiblingsRequest {
  /** The user's checkout. */
  root: string;
  /** Those of the commit at which the user launched. */
  manifests: { path: string; text: string }[];
  allowList: AllowList;
}

export async function findSiblings({ root, manifests, allowList }: SiblingsRequest): Promise<Siblings> {
  const canShow = (path: string): boolean => !isWithin(root, path) && !isWithin(path, root) && !allowList.isMixed(path);
  const named = new Map<string, string>();
  const queue = manifests.map(({ path, text }) => ({ content: text, directory: join(root, dirname(path)) }));
  for (const { content, directory } of queue) {
    for (const text of new Set(content.match(PATH_IN_TEXT))) {
      const path = resolve(directory, text);
      const [real] = isWithin(path, root) ? [] : realPaths([path]);
      if (!real || named.has(real) || !canShow(real)) continue;
      const inner = manifestsIn(real);
      if (inner.length > 0 || PACKAGE_FILE.test(real)) named.set(real, path);
      queue.push(...inner.map((each) => ({ content: readOrEmpty(each), directory: real })));
    }
  }

  const siblings: Siblings = { paths: [], hidden: [], warnings: [] };
  const projectOf = (path: string): string => (PACKAGE_FILE.test(path) ? path : projectAround(path, canShow));
  for (const project of outermost([...named.keys()].map(projectOf))) {
    // A link is not followed: it may lead to a file that is public, or to one that is hidden anyway.
    const isRealPath = (path: string): boolean => realPaths([path])[0] === path;
    const hidden = (await privateFilesOf(project)).filter(
      (path) => isRealPath(path) && !allowList.isAllowedByUser(path),
    );
    if (hidden.length > MAX_HIDDEN_PATHS) {
      const message = `${relative(root, project)} is hidden from commands: it has too many ignored files to hide one by one. Pass --allow-read for it, or clean it.`;
      siblings.warnings.push({ code: 'hidden_sibling', message });
      siblings.hidden.push(project);
      continue;
    }
    const spellings = [...named].flatMap(([real, path]) => (withinAny(real, [project]) ? path : []));
    siblings.paths.push(project, ...spellings);
    siblings.hidden.push(...hidden);
  }
  return siblings;
}
