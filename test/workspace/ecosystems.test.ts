import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { findProgram } from '../../src/support/installation.ts';
import { test } from '../support/world.ts';
import { MODES, mend, mendThenBreak, needs, verified } from './rig.ts';

const json = JSON.stringify;
const swap = (file, from, to) => `sed -i 's/a ${from} b/a ${to} b/' ${file}`;
const arithmetic = (file, check, more) => ({
  fix: `${swap(file, '-', '+')}; ${check}`,
  spoil: swap(file, '+', '*'),
  check,
  ...more,
});

const packages = (version) => ({
  '.gitignore': 'node_modules/\n',
  'packages/sum/package.json': json({ name: 'sum', version: '1.0.0' }),
  'packages/sum/index.js': 'module.exports = (a, b) => a - b;\n',
  'packages/app/package.json': json({
    name: 'app',
    scripts: { test: 'node app.test.js' },
    dependencies: { sum: version },
  }),
  'packages/app/app.test.js': "require('assert').equal(require('sum')(2, 3), 5);\n",
});

test('an npm workspace', async ({ world, skip }) => {
  needs(world, skip, 'npm');
  world.write({ ...packages('*'), 'package.json': json({ private: true, workspaces: ['packages/*'] }) });
  world.sh('npm install --offline --no-audit');
  await mend(world.init({}), arithmetic('packages/sum/index.js', 'npm test -w app'));
});

test('a pnpm workspace', async ({ world, skip }) => {
  needs(world, skip, 'pnpm');
  world.write({ ...packages('workspace:*'), 'package.json': '{}', 'pnpm-workspace.yaml': 'packages: [packages/*]\n' });
  world.sh('pnpm install --offline');
  await mend(world.init({}), arithmetic('packages/sum/index.js', 'pnpm -r test'));
});

describe('Python with the project installed', () => {
  const FILES = {
    '.gitignore': '.venv/\n*.egg-info/\n_version.py\n',
    'pyproject.toml': '[project]\nname = "sums"\nversion = "1.0"\n',
    'src/sums/__init__.py': 'def add(a, b):\n    return a - b\n',
    'src/sums/_version.py': 'version = "1.0"\n',
    'tests/test_sums.py': 'from sums import _version, add\n\ndef test_add():\n    assert add(2, 3) == 5\n',
  };
  const INSTALL = 'python -m pip install -q --no-build-isolation --no-index --no-deps -e .';
  const SOURCE = 'src/sums/__init__.py';

  /** The system's packages stand in for an index. */
  function install(world, skip, directory, files = FILES, command = INSTALL) {
    const isEquipped = (python) =>
      spawnSync(python, ['-c', 'import setuptools, pip, pytest, venv, wheel']).status === 0;
    const python = ['/usr/bin/python3', findProgram('python3') ?? 'python3'].find(isEquipped);
    skip(!python, 'python3 with pip, pytest, setuptools and wheel is not installed');
    world
      .init(files)
      .sh(`${python} -m venv --system-site-packages --without-pip ${directory}; ${directory}/bin/${command}`);
    world.env.VIRTUAL_ENV = join(world.repo, directory);
    world.env.PATH = `${world.env.VIRTUAL_ENV}/bin:${world.env.PATH}`;
  }

  test.for(['overlay', 'no sandbox'])('in an activated .venv: %s', async (mode, { world, skip }) => {
    install(world, skip, '.venv');
    await mendThenBreak(world, arithmetic(SOURCE, 'python -m pytest -q', { flags: MODES[mode](world) }));
  });

  test.for([
    ['.venv', 'no sandbox'],
    ['../outside', 'overlay'],
  ])('as a copy in %s: %s', async ([directory, mode], { world, skip }) => {
    install(
      world,
      skip,
      directory,
      { ...FILES, '.gitignore': '.venv/\n*.egg-info/\nbuild/\n' },
      INSTALL.replace('-e ', ''),
    );
    await mend(world, arithmetic(SOURCE, 'python -m pytest -q', { flags: MODES[mode](world) }));
  });

  test('in an environment outside the checkout, through an import hook, with no sandbox', async ({ world, skip }) => {
    const mapped = `${FILES['pyproject.toml']}[tool.setuptools]\npackages = ["other"]\npackage-dir = {other = "src/sums"}\n`;
    install(world, skip, '../outside', { ...FILES, 'pyproject.toml': mapped });
    const check = `${world.root}/outside/bin/python -c 'from other import add; assert add(2, 3) == 5'`;
    await mend(world, arithmetic(SOURCE, check, { flags: ['--no-sandbox'] }));
  });

  test.for(Object.keys(MODES))(
    'a setup installs into a copy of an environment outside: %s',
    async (mode, { world, skip }) => {
      skip(
        spawnSync('python3', ['-m', 'venv', '--without-pip', join(world.root, 'outside')]).status !== 0,
        'no python3',
      );
      world.init(FILES).sh('echo "$PWD/src" > "$(echo ../outside/lib/*/site-packages)/sums.pth"');
      world.env.VIRTUAL_ENV = join(world.root, 'outside');
      world.env.PATH = `${world.env.VIRTUAL_ENV}/bin:${world.env.PATH}`;
      const setup = 'cd "$VIRTUAL_ENV"/lib/*/site-packages && touch installed.py';
      const check = "python -c 'import installed, sums; assert sums.add(2, 3) == 5'";
      await verified(world, `${swap(SOURCE, '-', '+')}; ${check}`, check, {
        flags: ['--setup', setup, MODES[mode](world)].flat(),
      });
      expect(world.sh('find ../outside -name "installed*"')).toBe('');
    },
  );
});

describe('Go', () => {
  /** A module proxy in a directory, and a project whose test also reads a file outside its module. */
  function project(world, skip) {
    needs(world, skip, 'go', 'python3');
    const module = { 'go.mod': 'module example.invalid/five\n', 'five.go': 'package five\n\nconst Five = 5\n' };
    for (const [name, text] of Object.entries(module))
      world.write({ [`../zip/example.invalid/five@v1.0.0/${name}`]: text });
    const versions = join(world.root, 'proxy/example.invalid/five/@v');
    world.write({ [`${versions}/v1.0.0.mod`]: module['go.mod'], [`${versions}/v1.0.0.info`]: '{"Version":"v1.0.0"}' });
    world.sh(`cd ../zip; python3 -c 'import sys, zipfile
with zipfile.ZipFile(sys.argv[1], "w") as archive:
    for name in sys.argv[2:]: archive.write(name)' ${versions}/v1.0.0.zip */*/*`);
    world.write({
      'state.txt': 'fine',
      'app/go.mod': 'module app\n\ngo 1.18\n\nrequire example.invalid/five v1.0.0\n',
      'app/add.go': 'package app\n\nfunc Add(a, b int) int { return a - b }\n',
      'app/add_test.go': `package app\nimport ("os"; "testing"; "example.invalid/five")
        func TestAdd(t *testing.T) { state, _ := os.ReadFile("../state.txt"); if Add(2, 3) != five.Five || string(state) != "fine" { t.Fail() } }`,
    });
    world.sh(`cd app; GOPROXY=file://${world.root}/proxy GOSUMDB=off go mod tidy`);
    world.init({});
  }
  // As a Makefile may do, it replaces the flags that fak sets.
  const CHECK = 'cd app && GOFLAGS=-mod=readonly go test ./...';

  test("builds offline from the user's modules, and never repeats a cached pass", async ({ world, skip }) => {
    project(world, skip);
    world.sh('rm -r ../proxy');
    await mendThenBreak(world, { ...arithmetic('app/add.go', CHECK), spoil: 'printf torn > state.txt' });
  });

  test('what a setup downloads serves workers and later runs, and stays out of the home directory', async ({
    world,
    skip,
  }) => {
    project(world, skip);
    world.sh(`go clean -modcache; go env -w GOPROXY=file://${world.root}/proxy`);
    const listed = 'cd app && go list -deps -test . > /dev/null';
    const args = [`${swap('app/add.go', '-', '+')}; ${listed}`, `${listed} && grep 'a + b' add.go`];
    await verified(world, ...args, { flags: ['--setup', 'cd app && go mod download', '--network', 'setup'] });
    world.sh('rm -r ../proxy');
    await verified(world, ...args);
    expect(world.exists('../home/go/pkg/mod/example.invalid')).toBe(false);
  });
});
