import { shellWord } from '../../support/text.ts';
import { JSON_FORMAT, stringsAt, tableOf } from './formats.ts';
import { type Ecosystem, MANIFESTS, type Manifest } from './manifests.ts';
import { isSample } from './names.ts';
import { bothSides, directoryOf, type FileChange, nameOf, remembering, type TreeReader, upwardsFrom } from './tree.ts';

/** The nearest of these files, at or above a manifest, says what installs it and where. The last command is the default. */
const INSTALLERS: Record<Ecosystem, [marker: string, command: string][]> = {
  node: [
    ['pnpm-lock.yaml', 'pnpm install --no-frozen-lockfile'],
    ['pnpm-workspace.yaml', 'pnpm install --no-frozen-lockfile'],
    ['yarn.lock', 'yarn install'],
    ['bun.lock', 'bun install'],
    ['package-lock.json', 'npm install'],
  ],
  python: [
    ['uv.lock', 'uv sync'],
    ['poetry.lock', 'poetry install'],
    ['pdm.lock', 'pdm install'],
    ['Pipfile', 'pipenv install --dev'],
  ],
  go: [['go.mod', 'go mod download']],
  cargo: [['Cargo.lock', 'cargo fetch']],
  maven: [
    ['mvnw', './mvnw dependency:go-offline'],
    ['pom.xml', 'mvn dependency:go-offline'],
  ],
  gradle: [
    ['gradlew', './gradlew testClasses'],
    ['settings.gradle.kts', 'gradle testClasses'],
    ['settings.gradle', 'gradle testClasses'],
  ],
  bundler: [['Gemfile', 'bundle install']],
};

function manifestAt(path: string): Manifest | undefined {
  return isSample(path) ? undefined : MANIFESTS.find((manifest) => manifest.path.test(path));
}

/** The changed paths whose declared dependencies differ. A version bump of the package itself and reformatting do not count. */
export async function changedDependencies(
  changes: readonly FileChange[],
  base: TreeReader,
  result: TreeReader,
): Promise<string[]> {
  const files = await Promise.all(
    changes.flatMap((change) => {
      const manifest = manifestAt(change.path);
      return manifest
        ? [bothSides(change, base, result).then((sides) => ({ path: change.path, manifest, sides }))]
        : [];
    }),
  );
  const packages = files.filter(({ path }) => nameOf(path) === 'package.json');
  const bumped = new Set((await Promise.all(packages.map(({ sides }) => bumpedName(sides)))).flat());
  const differing = await Promise.all(
    files.map(async ({ path, manifest, sides }) => {
      const [before, after] = await Promise.all(
        sides.map(async (text) => (text === undefined ? [] : await manifest.declared(text, bumped)).sort().join('\n')),
      );
      return before === after ? [] : [path];
    }),
  );
  return differing.flat();
}

async function bumpedName(sides: (string | undefined)[]): Promise<string[]> {
  const [before, after] = await Promise.all(sides.map((text) => tableOf(JSON_FORMAT, text)));
  return before?.name === after?.name && before?.version !== after?.version ? stringsAt(after, 'name') : [];
}

/** One shell command that installs what these manifests and lock files declare. */
export async function proposedSetup(paths: readonly string[], base: TreeReader): Promise<string> {
  const tree = remembering(base);
  const commands = await Promise.all(paths.map((path) => installCommands(path, tree)));
  return [...new Set(commands.flat())].join(' && ');
}

async function installCommands(path: string, tree: TreeReader): Promise<string[]> {
  const ecosystem = manifestAt(path)?.ecosystem;
  if (!ecosystem) return [];
  const installers = INSTALLERS[ecosystem];
  const directories = upwardsFrom(directoryOf(path));
  const listings = await Promise.all(directories.map((directory) => tree.list(directory)));
  for (const [depth, directory] of directories.entries()) {
    const has = (marker: string) => listings[depth]?.includes(marker) || (depth === 0 && marker === nameOf(path));
    const installer = installers.find(([marker]) => has(marker));
    if (installer) return [inDirectory(directory, installer[1])];
  }
  if (ecosystem !== 'python') return [inDirectory(directoryOf(path), installers.at(-1)?.[1] ?? '')];
  const target = /\.(txt|in)$/.test(path) ? `-r ${shellWord(path)}` : `-e ${shellWord(`./${directoryOf(path)}`)}`;
  return [`python3 -m pip install ${target}`];
}

function inDirectory(directory: string, command: string): string {
  return directory === '' ? command : `(cd ${shellWord(`./${directory}`)} && ${command})`;
}
