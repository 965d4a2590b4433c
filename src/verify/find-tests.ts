import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join, posix } from 'node:path';
import { jsonObject } from '../support/json.ts';
import type { History } from '../workspace/git/history.ts';

/** A guess at how a project is tested. */
export interface Guess {
  check: string;
  /** What may have to run first, from the least to the most. */
  setups: string[];
  /** What fetches its dependencies, where the checkout has none. */
  install?: string;
}

/** A project's files, by their paths from its root. One that is missing reads as empty. */
export interface Project {
  has: (...names: string[]) => boolean;
  read: (name: string) => Promise<string>;
  list: (directory: string) => string[];
}

/** The project as it is in the working tree. */
export function projectIn(root: string): Project {
  const kindOf = (name: string) => statSync(join(root, name), { throwIfNoEntry: false });
  return {
    has: (...names) => names.some((name) => existsSync(join(root, name))),
    read: async (name) => (kindOf(name)?.isFile() ? readFileSync(join(root, name), 'utf8') : ''),
    list: (directory) => (kindOf(directory)?.isDirectory() ? readdirSync(join(root, directory)) : []),
  };
}

/** The project as it is on the base, with the dependencies that the working tree has. A change cannot choose its own checks. */
export function projectAt({ base, blobs, repository }: History): Project {
  const isInstalled = (name: string): boolean => INSTALLED.test(name) && existsSync(join(repository.root, name));
  return {
    has: (...names) => names.some((name) => base.has(name) || isInstalled(name)),
    read: async (name) => (await blobs.text(base, posix.normalize(name))) ?? '',
    list: (directory) => base.children(directory === '.' ? '' : directory).map((path) => posix.basename(path)),
  };
}

const INSTALLED = /^(node_modules|\.pnp\.cjs|\.?venv\/.*)$/;

const PACKAGE_MANAGERS = [
  { lock: 'pnpm-lock.yaml', name: 'pnpm', install: 'pnpm install --frozen-lockfile' },
  { lock: 'yarn.lock', name: 'yarn', install: 'yarn install --frozen-lockfile' },
  { lock: 'bun.lock', name: 'bun run', install: 'bun install --frozen-lockfile' },
  { lock: 'package-lock.json', name: 'npm', install: 'npm ci' },
];

async function javascript({ has, read }: Project): Promise<Guess | undefined> {
  const manifest = (jsonObject(await read('package.json')) ?? {}) as Record<
    string,
    Record<string, unknown> | undefined
  >;
  const { test, build } = manifest.scripts ?? {};
  if (typeof test !== 'string' || test.includes('no test specified')) return undefined;
  const { name, install } = PACKAGE_MANAGERS.find(({ lock }) => has(lock)) ?? { name: 'npm', install: 'npm install' };
  const needsInstall = (manifest.dependencies ?? manifest.devDependencies) && !has('node_modules', '.pnp.cjs');
  const setups = build ? [`${name === 'npm' ? 'npm run' : name} build`] : [];
  return { check: `${name} test`, setups, install: needsInstall ? install : undefined };
}

async function python({ has, read, list }: Project): Promise<Guess | undefined> {
  const home = ['tests', 'test', '.'].find((directory) =>
    list(directory).some((name) => /^test.*\.py$|_test\.py$/.test(name)),
  );
  const configured = has('pytest.ini', 'conftest.py', 'tests/conftest.py');
  const manifests = ['pyproject.toml', 'setup.cfg', 'tox.ini', 'requirements.txt', 'requirements-dev.txt'];
  const usesPytest = configured || (await Promise.all(manifests.map(read))).some((text) => text.includes('pytest'));
  if (!home && !usesPytest) return undefined;
  const environment = ['.venv', 'venv'].find((directory) => has(`${directory}/pyvenv.cfg`));
  const interpreter = environment || has('uv.lock') ? `${environment ?? '.venv'}/bin/python` : 'python3';
  const sources = usesPytest ? [] : await Promise.all(list(home ?? '.').map((name) => read(`${home}/${name}`)));
  const isUnittest = sources.some((text) => /^(import|from) unittest/m.test(text));
  const runner = isUnittest ? `unittest discover -s ${home}` : 'pytest';
  return {
    check: `${interpreter} -m ${runner}`,
    setups: [],
    install: !environment && has('uv.lock') ? 'uv sync --frozen' : undefined,
  };
}

const BY_MARKER: [marker: string, check: string][] = [
  ['go.mod', 'go test ./...'],
  ['Cargo.toml', 'cargo test'],
  ['pom.xml', 'mvn --offline --quiet test'],
  ['gradlew', './gradlew --offline test'],
  ['.rspec', 'bundle exec rspec'],
];

async function taskRunner({ read }: Project): Promise<string | undefined> {
  const target = async (...files: string[]): Promise<string | undefined> => {
    const text = (await Promise.all(files.map(read))).join('\n');
    return ['test', 'check'].find((name) => new RegExp(`^@?${name}\\b[^:=\\n-]*:(?!=)`, 'm').test(text));
  };
  const [make, just] = await Promise.all([
    target('GNUmakefile', 'Makefile', 'makefile'),
    target('justfile', 'Justfile'),
  ]);
  return make ? `make ${make}` : just && `just ${just}`;
}

/** One guess for each language at the repository's root; where there is none, what its task runner offers. */
export async function findTests(project: Project): Promise<Guess[]> {
  const plain = BY_MARKER.filter(([marker]) => project.has(marker)).map(([, check]) => ({ check, setups: [] }));
  const guesses = [await javascript(project), await python(project), ...plain].filter((guess) => guess !== undefined);
  const runner = guesses.length === 0 ? await taskRunner(project) : undefined;
  return runner ? [{ check: runner, setups: [] }] : guesses;
}
