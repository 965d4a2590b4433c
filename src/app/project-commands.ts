import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { jsonObject } from '../support/json.ts';

/** A guess at how a project is tested. */
export interface Guess {
  check: string;
  /** What may have to run first, from the least to the most. */
  setups: string[];
  /** What fetches its dependencies, where the checkout has none. */
  install?: string;
}

interface Project {
  has: (...names: string[]) => boolean;
  read: (name: string) => string;
  list: (directory: string) => string[];
}

const PACKAGE_MANAGERS = [
  { lock: 'pnpm-lock.yaml', name: 'pnpm', install: 'pnpm install --frozen-lockfile' },
  { lock: 'yarn.lock', name: 'yarn', install: 'yarn install --frozen-lockfile' },
  { lock: 'bun.lock', name: 'bun run', install: 'bun install --frozen-lockfile' },
  { lock: 'package-lock.json', name: 'npm', install: 'npm ci' },
];

function javascript({ has, read }: Project): Guess | undefined {
  const manifest = (jsonObject(read('package.json')) ?? {}) as Record<string, Record<string, unknown> | undefined>;
  const { test, build } = manifest.scripts ?? {};
  if (typeof test !== 'string' || test.includes('no test specified')) return undefined;
  const { name, install } = PACKAGE_MANAGERS.find(({ lock }) => has(lock)) ?? { name: 'npm', install: 'npm install' };
  const needsInstall = (manifest.dependencies ?? manifest.devDependencies) && !has('node_modules', '.pnp.cjs');
  const setups = build ? [`${name === 'npm' ? 'npm run' : name} build`] : [];
  return { check: `${name} test`, setups, install: needsInstall ? install : undefined };
}

function python({ has, read, list }: Project): Guess | undefined {
  const home = ['tests', 'test', '.'].find((directory) =>
    list(directory).some((name) => /^test.*\.py$|_test\.py$/.test(name)),
  );
  const configured = has('pytest.ini', 'conftest.py', 'tests/conftest.py');
  const manifests = ['pyproject.toml', 'setup.cfg', 'tox.ini', 'requirements.txt', 'requirements-dev.txt'];
  const usesPytest = configured || manifests.some((name) => read(name).includes('pytest'));
  if (!home && !usesPytest) return undefined;
  const environment = ['.venv', 'venv'].find((directory) => has(`${directory}/pyvenv.cfg`));
  const interpreter = environment || has('uv.lock') ? `${environment ?? '.venv'}/bin/python` : 'python3';
  const isUnittest =
    !usesPytest && list(home ?? '.').some((name) => /^(import|from) unittest/m.test(read(`${home}/${name}`)));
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

function taskRunner({ read }: Project): string | undefined {
  const target = (...files: string[]): string | undefined =>
    ['test', 'check'].find((name) =>
      files.some((file) => new RegExp(`^@?${name}\\b[^:=\\n-]*:(?!=)`, 'm').test(read(file))),
    );
  const [make, just] = [target('GNUmakefile', 'Makefile', 'makefile'), target('justfile', 'Justfile')];
  return make ? `make ${make}` : just && `just ${just}`;
}

/** One guess for each language at the repository's root; where there is none, what its task runner offers. */
export function guessCommands(root: string): Guess[] {
  const kindOf = (name: string) => statSync(join(root, name), { throwIfNoEntry: false });
  const project: Project = {
    has: (...names) => names.some((name) => existsSync(join(root, name))),
    read: (name) => (kindOf(name)?.isFile() ? readFileSync(join(root, name), 'utf8') : ''),
    list: (directory) => (kindOf(directory)?.isDirectory() ? readdirSync(join(root, directory)) : []),
  };
  const plain = BY_MARKER.filter(([marker]) => project.has(marker)).map(([, check]) => ({ check, setups: [] }));
  const guesses = [javascript(project), python(project), ...plain].filter((guess) => guess !== undefined);
  const runner = guesses.length === 0 ? taskRunner(project) : undefined;
  return runner ? [{ check: runner, setups: [] }] : guesses;
}
