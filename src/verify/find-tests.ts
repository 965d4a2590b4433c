import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join, posix } from 'node:path';
import { findProgram } from '../support/installation.ts';
import { jsonObject } from '../support/json.ts';
import type { History } from '../workspace/git/history.ts';

/** A guess at how a project is tested. */
export interface Guess {
  check: string;
  /** Other ways to start the same tests, for when `check` does not. The most likely comes first. */
  fallbacks: string[];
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
  const isDependency = (name: string): boolean => INSTALLED.test(name) && existsSync(join(repository.root, name));
  return {
    has: (...names) => names.some((name) => base.has(name) || isDependency(name)),
    read: async (name) => (await blobs.text(base, posix.normalize(name))) ?? '',
    list: (directory) => base.children(directory === '.' ? '' : directory).map((path) => posix.basename(path)),
  };
}

const INSTALLED = /^(node_modules|\.pnp\.cjs|\.?venv\/.*)$/;

/** The ways that a project's files suggest, whether or not their programs are installed. */
interface Suggestion extends Partial<Pick<Guess, 'setups' | 'install'>> {
  commands: string[];
}

const when = (condition: unknown, ...commands: string[]): string[] => (condition ? commands : []);

async function textOf({ read }: Project, files: string[]): Promise<string> {
  return (await Promise.all(files.map(read))).join('\n');
}

/** The files of a directory and of those directly in it. */
function filesNear({ list }: Project, directory: string): string[] {
  const inside = (parent: string): string[] => list(parent).map((name) => posix.join(parent, name));
  return inside(directory).flatMap((path) => [path, ...inside(path)]);
}

const PACKAGE_MANAGERS = [
  { lock: 'pnpm-lock.yaml', name: 'pnpm', install: 'pnpm install --frozen-lockfile' },
  { lock: 'yarn.lock', name: 'yarn', install: 'yarn install --frozen-lockfile' },
  { lock: 'bun.lock', name: 'bun', install: 'bun install --frozen-lockfile' },
  { lock: 'package-lock.json', name: 'npm', install: 'npm ci' },
];

/** A `test` script often lints first. These run the tests alone. */
const UNIT_TEST_SCRIPT = /^(test[:-])?(unit|only|node|mocha|jest|vitest)$|^tests-only$/;

const packageJson = async ({ read }: Project) =>
  (jsonObject(await read('package.json')) ?? {}) as Record<string, Record<string, unknown> | undefined>;

/** A step of a script that starts AVA, with only plain words after it. */
const AVA_STEP = /(?:^|&& )(?:(?:c8|nyc) )?ava((?: [\w./=-]+)*)(?= &&|$)/;

/** AVA's tests can be read only if it prints TAP, so they run once more beside the project's own command. */
async function avaAsTap(project: Project): Promise<Guess[]> {
  const [step, flags = ''] = AVA_STEP.exec(String((await packageJson(project)).scripts?.test)) ?? [];
  const isNeeded = step && !/ (--tap|-t)\b/.test(flags);
  return isNeeded ? [guessFrom({ commands: [`npx ava --tap${flags}`] })] : [];
}

async function javascript(project: Project): Promise<Suggestion | undefined> {
  const { has } = project;
  const manifest = await packageJson(project);
  const scripts = manifest.scripts ?? {};
  const hasTest = typeof scripts.test === 'string' && !scripts.test.includes('no test specified');
  const unitScripts = Object.keys(scripts).filter((script) => UNIT_TEST_SCRIPT.test(script));
  if (!hasTest && unitScripts.length === 0) return undefined;

  const locked = PACKAGE_MANAGERS.find(({ lock }) => has(lock));
  const name = locked && findProgram(locked.name) ? locked.name : 'npm';
  const test = name === 'bun' ? 'bun run test' : `${name} test`;
  const commands = [
    ...when(hasTest, test, 'npm test'),
    ...unitScripts.map((script) => `${name} run ${script}`),
    ...when(hasTest && scripts.pretest, 'npm test --ignore-scripts'),
  ];
  const needsInstall = (manifest.dependencies ?? manifest.devDependencies) && !has('node_modules', '.pnp.cjs');
  return {
    commands,
    setups: when(scripts.build, `${name} run build`),
    install: needsInstall ? (locked?.install ?? 'npm install') : undefined,
  };
}

const PYTHON_TEST = /(^|\/)(test[^/]*|[^/]*_test)\.py$/;
const PYTHON_MANIFESTS = ['pyproject.toml', 'setup.py', 'setup.cfg', 'tox.ini', 'requirements.txt'];

/** The directory that holds the tests, and some of their files. */
function pythonTests(project: Project): { home: string; files: string[] } | undefined {
  const inPackages = ['.', 'src'].flatMap((parent) =>
    project.list(parent).map((name) => posix.join(parent, name, 'tests')),
  );
  const homes = ['tests', 'test', 'testing', '.', ...when(project.has(...PYTHON_MANIFESTS), ...inPackages)];
  for (const home of homes.filter((path) => /^[\w./-]+$/.test(path))) {
    const near = home === '.' ? project.list(home) : filesNear(project, home);
    const files = near.filter((path) => PYTHON_TEST.test(path));
    if (files.length > 0) return { home, files };
  }
  return undefined;
}

async function python(project: Project): Promise<Suggestion | undefined> {
  const { has } = project;
  const tests = pythonTests(project);
  const manifests = await textOf(project, [...PYTHON_MANIFESTS, 'requirements-dev.txt']);
  const usesPytest = has('pytest.ini', 'conftest.py', 'tests/conftest.py') || manifests.includes('pytest');
  if (!tests && !usesPytest) return undefined;

  const sources = await textOf(project, tests?.files ?? []);
  // unittest would silently leave out a test that is a plain function.
  const suitsUnittest = /^(import|from) unittest/m.test(sources) && !/^(async )?def test/m.test(sources);
  const topLevel = tests?.home !== '.' && has(`${tests?.home}/__init__.py`) ? ' -t .' : '';
  const unittest = when(suitsUnittest, `unittest discover -s ${tests?.home}${topLevel}`);
  const runners = usesPytest ? ['pytest', ...unittest] : [...unittest, 'pytest'];

  const environment = ['.venv', 'venv'].find((directory) => has(`${directory}/pyvenv.cfg`));
  const needsInstall = !environment && has('uv.lock') && findProgram('uv');
  const interpreters = environment
    ? [`${environment}/bin/python`]
    : [...when(needsInstall, '.venv/bin/python'), ...when(has('poetry.lock'), 'poetry run python'), 'python3'];
  const commands = [
    ...interpreters.flatMap((interpreter) => runners.map((runner) => `${interpreter} -m ${runner}`)),
    'pytest',
  ];
  // Unless src/ comes first on the path, the tests import an installed copy of the package, or none.
  const hasSourceRoot = !has('src/__init__.py') && filesNear(project, 'src').some((path) => path.endsWith('.py'));
  const fromSource = when(hasSourceRoot, ...commands.map((command) => `PYTHONPATH=src:$PYTHONPATH ${command}`));
  return { commands: [...fromSource, ...commands], install: needsInstall ? 'uv sync --frozen' : undefined };
}

const RUBY_TEST = /(^|\/)(test_[^/]*|[^/]*_test)\.rb$/;
const LOAD_RUBY_TESTS = `ruby -Ilib -Itest -e 'Dir["./test/**/{test_*,*_test}.rb"].sort.each { |file| require file }'`;

async function ruby(project: Project): Promise<Suggestion | undefined> {
  const { has, read } = project;
  const hasSpecs = has('spec/spec_helper.rb') || filesNear(project, 'spec').some((path) => path.endsWith('_spec.rb'));
  const hasTests = filesNear(project, 'test').some((path) => RUBY_TEST.test(path));
  // minitest has specs too.
  const isMinitest = /minitest/i.test(await textOf(project, ['spec/spec_helper.rb', 'spec/helper.rb']));
  const rakefile = await read('Rakefile');
  const hasSpecTask = /\btask\W+spec\b|RSpec::Core::RakeTask|TestTask\W+\w+\W+spec\b/.test(rakefile);
  const commands = [
    ...when(has('.rspec') || (hasSpecs && !isMinitest), 'rspec'),
    ...when(hasSpecTask, 'rake spec'),
    ...when(rakefile && (hasTests || hasSpecs || /\btask\W+test\b|TestTask/.test(rakefile)), 'rake test'),
    ...when(hasTests, LOAD_RUBY_TESTS),
  ];
  if (commands.length === 0) return undefined;
  return { commands: commands.flatMap((command) => [...when(has('Gemfile'), `bundle exec ${command}`), command]) };
}

const CMAKE_TEST_OPTION = /^(\w+_)?(BUILD|ENABLE|WITH)_(UNIT_?)?TEST(S|ING)?$|^[A-Z\d]+_TEST(S|ING)?$/i;

/** The build is part of the check, since a test that does not compile is a result too. */
async function cmake(project: Project): Promise<Suggestion | undefined> {
  const top = await project.read('CMakeLists.txt');
  const below = await textOf(project, ['test/CMakeLists.txt', 'tests/CMakeLists.txt']);
  if (!top || !/\b(enable_testing|add_test)\s*\(|\binclude\s*\(\s*CTest\b/i.test(top + below)) return undefined;
  const optionsNotOn = [...top.matchAll(/^[ \t]*option\s*\(\s*(\w+)\s+"[^"]*"(?!\s*ON\b)/gim)];
  const switches = optionsNotOn.flatMap(([, name = '']) => when(CMAKE_TEST_OPTION.test(name), ` -D${name}=ON`));
  const build = 'build/ctest';
  const steps = [
    `cmake -S . -B ${build}${switches.join('')}`,
    `cmake --build ${build} --parallel 4`,
    `ctest --test-dir ${build} --output-on-failure`,
  ];
  return { commands: [steps.join(' && ')] };
}

/** Each line is one kind of project, with the files that suggest each command. */
const BY_MARKER: [command: string, ...markers: string[]][][] = [
  [['go test ./...', 'go.mod']],
  [['cargo test', 'Cargo.toml']],
  [
    ['mvn --offline --quiet test', 'pom.xml'],
    ['./mvnw --offline --quiet test', 'mvnw'],
    ['./gradlew --offline test', 'gradlew'],
    ['gradle --offline test', 'build.gradle', 'build.gradle.kts', 'settings.gradle', 'settings.gradle.kts'],
  ],
];

function byMarker({ has }: Project): Suggestion[] {
  const commandsOfKinds = BY_MARKER.map((kind) => kind.flatMap(([command, ...files]) => when(has(...files), command)));
  return commandsOfKinds.filter((commands) => commands.length > 0).map((commands) => ({ commands }));
}

async function taskRunner(project: Project): Promise<string[]> {
  const commandOf = async (program: string, files: string[]): Promise<string[]> => {
    const text = await textOf(project, files);
    const target = ['test', 'check'].find((name) => new RegExp(`^@?${name}\\b[^:=\\n-]*:(?!=)`, 'm').test(text));
    return when(target, `${program} ${target}`);
  };
  const make = await commandOf('make', ['GNUmakefile', 'Makefile', 'makefile']);
  return [...make, ...(await commandOf('just', ['justfile', 'Justfile']))];
}

/** A program that is named by its path is the project's own, and only running it can tell. */
function isInstalled(command: string): boolean {
  const program = command.split(' ').find((word) => !word.includes('=')) ?? '';
  return program.includes('/') || findProgram(program) !== undefined;
}

function guessFrom({ commands, setups = [], install }: Suggestion): Guess {
  // With nothing installed, the first is kept so that its failure names the missing program.
  const [check = commands[0] as string, ...fallbacks] = new Set(commands.filter(isInstalled));
  return { check, fallbacks, setups, install };
}

/** One guess for each language at the repository's root. Its task runner is the last resort. */
async function guessByLanguage(project: Project): Promise<Guess[]> {
  const byLanguage = await Promise.all([javascript, python, ruby, cmake].map((suggest) => suggest(project)));
  const suggestions = [...byLanguage.filter((suggestion) => suggestion !== undefined), ...byMarker(project)];
  if (suggestions.length > 1) return suggestions.map(guessFrom);
  const [only] = suggestions;
  const commands = [...(only?.commands ?? []), ...(await taskRunner(project))];
  return commands.length > 0 ? [guessFrom({ ...only, commands })] : [];
}

export async function findTests(project: Project): Promise<Guess[]> {
  return [...(await guessByLanguage(project)), ...(await avaAsTap(project))];
}
