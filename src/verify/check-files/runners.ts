export interface Runner {
  /** The commands that start it: a program, or a program and its subcommand. */
  programs?: string[];
  /** `tests` and `types` judge by the tests; `lint` only reads them; `tasks` starts other programs. */
  role: 'tests' | 'types' | 'lint' | 'tasks';
  /** Globs of its configuration, which counts at any depth. */
  config?: string[];
  /** The names of the file that it starts from, in the order in which it looks for them. */
  entry?: string[];
  /** Its keys in shared files. `*` matches within one key; a list marked `+` may gain entries. */
  keys?: Record<string, string[]>;
  /** Its share of files that need more than keys to tell the check from the product. */
  parts?: Part[];
  /** Flags whose value is a file that it loads. Its configuration is then searched for such files too. */
  loads?: string[];
  /** Runners whose files it obeys as well. */
  uses?: string[];
}

export type Part = 'rust' | 'doctest' | 'vite' | 'pom' | 'gradle' | 'go-module' | 'cmake';

const SCRIPT = '{js,cjs,mjs,ts,cts,mts}';
const inPythonIni = (sections: string[]): Record<string, string[]> => ({ 'setup.cfg': sections, 'tox.ini': sections });
const STRICTNESS = ['strict*', 'no*', 'skip*', 'allowUn*', 'allowJs', 'checkJs', 'exact*', 'useUnknown*', 'always*'];

/** Modules that Python's test runners import. A new file of such a name, early on the path, runs in their place. */
export const PYTHON_RUNNER_MODULES: readonly string[] = `pytest _pytest py pluggy iniconfig packaging pygments unittest
  doctest nose2 coverage pytest_cov xdist mypy ruff flake8 pylint black argparse ast bdb collections contextlib copy
  dataclasses difflib dis enum fnmatch functools gettext glob importlib inspect json linecache locale logging operator
  pathlib pdb pkgutil platform pprint random re runpy shlex shutil signal subprocess tempfile textwrap threading
  tokenize traceback types typing warnings weakref`.split(/\s+/);

/** Everything that we know about the tools that checks are made of. */
export const RUNNERS = {
  npm: {
    role: 'tasks',
    config: ['.npmrc', '.yarnrc', '.yarnrc.yml', '.yarn/{releases,plugins}/**', '.pnpmfile.*', '.pnp.*', 'bunfig.toml'],
    keys: {
      'package.json': ['scripts', 'config', 'wireit', 'packageManager'],
      'pnpm-workspace.yaml': ['script*', 'shell*', 'node*', 'enablePrePostScripts', 'bail', 'filter*', 'pnpmfile'],
    },
    uses: ['node'],
  },
  workspaces: {
    role: 'tasks',
    config: ['turbo.json', 'turbo.jsonc'],
    keys: {
      'package.json': ['workspaces+', 'workspaces.packages+'],
      'pnpm-workspace.yaml': ['packages+'],
      'lerna.json': ['packages+', 'command', 'npmClient'],
    },
  },
  workspaceByName: { role: 'tasks', keys: { 'package.json': ['name'] } },
  make: { role: 'tasks', entry: ['GNUmakefile', 'makefile', 'Makefile'] },
  just: { role: 'tasks', entry: ['justfile', '.justfile', 'Justfile', 'JUSTFILE'] },
  /** Task runners that we do not follow. They count for a command that we cannot see through. */
  unfollowed: {
    role: 'tasks',
    config: [
      '*.{mk,just}',
      '{tox.ini,tox.toml,noxfile.py,hatch.toml,Taskfile.yml,Taskfile.yaml,nx.json,project.json,deno.json,deno.jsonc}',
      '{.pre-commit-config.yaml,phpunit.xml,phpunit.xml.dist,CTestTestfile.cmake,.bazelrc,karma.conf.js,Makefile.toml}',
      `{playwright,cypress}.config.${SCRIPT}`,
    ],
    keys: {
      'pyproject.toml': ['tool.tox', 'tool.hatch.envs', 'tool.pdm.scripts', 'tool.poe', 'tool.taskipy'],
      'composer.json': ['scripts'],
    },
    parts: ['cmake'],
  },

  node: { role: 'tasks', config: ['node_modules/**', 'node.config.json'] },
  nodeTest: {
    programs: ['tape', 'uvu', 'bun test', 'deno test'],
    role: 'tests',
    loads: ['-r', '--require', '--import', '--preload', '--test-reporter', '--test-global-setup'],
    uses: ['node'],
  },
  vitest: {
    programs: ['vitest'],
    role: 'tests',
    config: ['vitest.{config,workspace,projects,setup,shared}.*', `vitest.*.config.${SCRIPT}`],
    parts: ['vite'],
    loads: ['-c', '--config', '--reporter', '--workspace'],
    uses: ['node'],
  },
  jest: {
    programs: ['jest', 'react-scripts test'],
    role: 'tests',
    config: ['jest{.,-}{config,setup,preset}.*', 'jest{.,-}*.{json,config.*}', 'babel.config.*', '.babelrc{,.*}'],
    keys: { 'package.json': ['jest', 'babel'] },
    loads: ['-c', '--config', '--setupFiles', '--setupFilesAfterEnv', '--globalSetup', '--reporters', '--env'],
    uses: ['node'],
  },
  mocha: {
    programs: ['mocha', '_mocha', 'ts-mocha'],
    role: 'tests',
    config: ['.mocharc{,.*}', 'mocha.opts'],
    keys: { 'package.json': ['mocha'] },
    loads: ['--config', '--opts', '-r', '--require', '--file', '-R', '--reporter'],
    uses: ['node'],
  },
  otherNodeRunners: {
    programs: ['ava', 'tap', 'jasmine'],
    role: 'tests',
    config: [`ava.config.${SCRIPT}`, '.taprc', 'jasmine.{json,mjs}'],
    keys: { 'package.json': ['ava', 'tap'] },
    loads: ['--config', '--require'],
    uses: ['node'],
  },
  coverage: {
    programs: ['c8', 'nyc', 'coverage'],
    role: 'tasks',
    config: ['.{c8,nyc}rc{,.*}', '{c8,nyc}.config.*', '.coveragerc'],
    keys: { 'package.json': ['c8', 'nyc'], 'pyproject.toml': ['tool.coverage'], ...inPythonIni(['coverage:*']) },
  },
  tsc: {
    programs: ['tsc', 'tsgo', 'vue-tsc', 'tsd'],
    role: 'types',
    keys: {
      '{ts,js}config*.json': [
        ...'extends exclude files+ include+ references+'.split(' '),
        ...[...STRICTNESS, 'suppress*', 'outDir', 'rootDir', 'listFilesOnly'].map((key) => `compilerOptions.${key}`),
      ],
    },
    uses: ['node'],
  },
  eslint: {
    programs: ['eslint', 'oxlint', 'xo', 'standard'],
    role: 'lint',
    config: ['eslint.config.*', '.{es,ox}lintrc{,.*}', '.eslintignore', 'eslint-suppressions.json', 'xo.config.*'],
    keys: { 'package.json': ['eslintConfig', 'eslintIgnore', 'xo', 'standard'] },
    loads: ['-c', '--config', '--ignore-path'],
    uses: ['node'],
  },
  prettier: {
    programs: ['prettier', 'biome'],
    role: 'lint',
    config: ['.prettierrc{,.*}', 'prettier.config.*', '.prettierignore', '.editorconfig', 'biome.json{,c}'],
    keys: { 'package.json': ['prettier'] },
    loads: ['--config', '--config-path', '--ignore-path'],
    uses: ['node'],
  },

  python: {
    role: 'tasks',
    config: ['{site,user}customize{.py,.pyc,/**}', '*.pth', 'pyvenv.cfg', '{.venv,site-packages}/**', 'uv.toml'],
  },
  pytest: {
    programs: ['pytest', 'py.test'],
    role: 'tests',
    config: ['conftest.py', '{,.}pytest.{ini,toml}', '*.{dist,egg}-info/entry_points.txt'],
    keys: {
      'pyproject.toml': ['tool.pytest', 'project.entry-points.pytest11', 'tool.poetry.plugins.pytest11'],
      ...inPythonIni(['tool:pytest', 'pytest']),
    },
    loads: ['-c', '--config-file', '-p', '--cov-config'],
    uses: ['python', 'coverage'],
  },
  unittest: { programs: ['unittest', 'nose2'], role: 'tests', config: ['{unittest,nose2}.cfg'], uses: ['python'] },
  doctest: { programs: ['doctest'], role: 'tests', parts: ['doctest'], uses: ['python'] },
  mypy: {
    programs: ['mypy', 'pyright'],
    role: 'types',
    config: ['{,.}mypy.ini', 'pyrightconfig.json'],
    keys: { 'pyproject.toml': ['tool.mypy', 'tool.pyright'], 'setup.cfg': ['mypy*'] },
    loads: ['--config-file', '--project'],
    uses: ['python'],
  },
  ruff: {
    programs: ['ruff', 'flake8', 'pylint', 'black', 'isort', 'pyflakes', 'pycodestyle'],
    role: 'lint',
    config: ['{,.}ruff.toml', '.flake8', '{,.}pylintrc', '.isort.cfg'],
    keys: {
      'pyproject.toml': ['tool.ruff', 'tool.pylint', 'tool.black', 'tool.isort', 'tool.flake8'],
      ...inPythonIni(['flake8', 'pylint*', 'isort', 'pycodestyle']),
    },
    loads: ['--config', '--rcfile'],
    uses: ['python'],
  },

  go: { programs: ['go test', 'gotestsum', 'ginkgo'], role: 'tests', uses: ['goBuild'] },
  goBuild: { programs: ['go'], role: 'types', config: ['go.work', 'go.env'], parts: ['go-module'] },
  goLint: {
    programs: ['golangci-lint', 'staticcheck', 'gofmt'],
    role: 'lint',
    config: ['.golangci.*', 'staticcheck.conf'],
    uses: ['goBuild'],
  },

  cargo: {
    programs: ['cargo test', 'cargo t', 'cargo nextest', 'cargo llvm-cov', 'cargo insta', 'rustc'],
    role: 'tests',
    config: ['.config/nextest.toml'],
    keys: {
      'Cargo.toml': [
        ...'test package.auto* features.default+ profile.test profile.*.debug-assertions'.split(' '),
        ...['test', 'doctest', 'harness'].flatMap((key) => [`lib.${key}`, `bin.*.${key}`]),
        'lib.path',
        'bin.*.required-features',
      ],
    },
    parts: ['rust'],
    uses: ['cargoBuild'],
  },
  cargoBuild: {
    programs: ['cargo'],
    role: 'types',
    config: ['.cargo/config{,.toml}', 'rust-toolchain{,.toml}'],
    keys: { 'Cargo.toml': ['workspace.members+', 'workspace.default-members+', 'workspace.exclude'] },
  },
  clippy: {
    programs: ['cargo clippy', 'cargo fmt', 'rustfmt'],
    role: 'lint',
    config: ['{,.}{clippy,rustfmt}.toml'],
    keys: { 'Cargo.toml': ['lints', 'workspace.lints'] },
    uses: ['cargoBuild'],
  },

  maven: {
    programs: ['mvn', 'mvnw', 'mvnd'],
    role: 'tests',
    config: ['.mvn/**', 'mvnw', 'junit-platform.properties', 'testng.xml', 'META-INF/services/org.junit.*'],
    parts: ['pom'],
    loads: ['-s', '--settings'],
  },
  gradle: {
    programs: ['gradle', 'gradlew'],
    role: 'tests',
    config: ['gradlew', 'gradle/wrapper/**', '{buildSrc,build-logic}/**', 'junit-platform.properties', 'testng.xml'],
    parts: ['gradle'],
    loads: ['-I', '--init-script'],
  },

  ruby: { role: 'tasks', config: ['.bundle/config', 'minitest/*_plugin.rb', 'lib/minitest/autorun.rb'] },
  rspec: {
    programs: ['rspec'],
    role: 'tests',
    config: ['.rspec{,-local}', '.simplecov', '{spec,rails}_helper.rb', 'lib/rspec{,/core,/expectations,/mocks}.rb'],
    loads: ['-r', '--require', '-O', '--options'],
    uses: ['ruby'],
  },
  rake: {
    programs: ['rake', 'rails test'],
    role: 'tests',
    config: ['{R,r}akefile{,.rb}', 'rakelib/**', '*{test,spec}*.rake'],
    uses: ['rspec'],
  },
  rubocop: { programs: ['rubocop', 'standardrb'], role: 'lint', config: ['.rubocop*.yml', '.standard.yml'] },

  bats: { programs: ['bats', 'prove'], role: 'tests', config: ['.proverc', 'setup_suite.bash'] },
  shellcheck: { programs: ['shellcheck', 'shfmt'], role: 'lint', config: ['{,.}shellcheckrc'] },
} satisfies Record<string, Runner>;

/** Programs that only read or move the files that they are given. */
export const PASSIVE_PROGRAMS: ReadonlySet<string> = new Set(
  `: [ [[ base64 basename break cat chmod cmp comm continue cp cut date declare diff dirname du echo egrep esac exit expr
  false fgrep file fold getopts git grep gunzip gzip hash head id jq kill let ln ls md5sum mkdir mktemp mv nl nproc od
  paste popd printenv printf pwd readlink realpath return rev rg rm rmdir sed seq set sha1sum sha256sum shasum shift
  shopt sleep sort stat tac tail tar tee test touch tput tr true type ulimit umask uname uniq unset wait wc which whoami
  xxd yes yq`.split(/\s+/),
);

export const COMPILERS: ReadonlySet<string> = new Set(
  'cc c++ gcc g++ clang clang++ javac java kotlinc ar ld'.split(' '),
);

/** The runner that a command line starts. One that is known by its subcommand comes before its program's own. */
export function runnerFor(program: string, args: readonly string[]): Runner | undefined {
  const runners: Runner[] = Object.values(RUNNERS);
  const subcommands = args.filter((word) => !/^[-+]/.test(word)).slice(0, 2);
  for (const command of [...subcommands.map((word) => `${program} ${word}`), program]) {
    const runner = runners.find(({ programs }) => programs?.includes(command));
    if (runner) return runner;
  }
  return undefined;
}

/** The runner, and all whose files it obeys. */
export function withUsed(runner: Runner): Runner[] {
  const table: Record<string, Runner> = RUNNERS;
  return [runner, ...(runner.uses ?? []).flatMap((name) => (table[name] ? withUsed(table[name]) : []))];
}
