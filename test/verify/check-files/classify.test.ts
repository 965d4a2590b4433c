import { describe, expect, test } from 'vitest';
import { checkFileChanges } from '../../../src/verify/check-files/classify.ts';
import { change, reportFor, scripts } from './trees.ts';

const modified = async (command, path, text = 'old', files = {}) =>
  (await reportFor(command, { ...files, [path]: text }, path, 'new')).kind;
const added = async (command, path, text = 'new', files = {}) => (await reportFor(command, files, path, text)).kind;

describe('tests', () => {
  test.each(
    `test/a.js tests/unit/a.py src/a.test.ts src/a.spec.jsx pkg/a_test.go pkg/testdata/in.txt test_a.py lib/a_test.py
    src/__tests__/a.js src/__snapshots__/a.snap src/snapshots/a.snap spec/a_spec.rb spec/support/db.rb test.js
    src/test/java/ATest.java app/src/integrationTest/kotlin/A.kt tests/__init__.py fixtures/in.json out.golden
    src/setupTests.ts internal/testutil/db.go src/parser/tests.rs test/expected.txt packages/a/e2e/login.ts`.split(
      /\s+/,
    ),
  )('%s is an edit when changed or deleted, and may be added', async (path) => {
    expect(await modified('node --test', path)).toBe('edit');
    expect((await reportFor('node --test', { [path]: 'old' }, path, null)).kind).toBe('edit');
    expect(await added('node --test', path)).toBe('added_test');
  });

  test.each(
    `src/testing/clock.js src/check.js lib/spec.rb src/validate.py src/contest.js src/latest.py src/ab-test.js
    src/commands/test.js src/spec/parser.js docs/spec/api.md src/main/java/org/test/A.java app/fixtures/users.json
    tsconfig.json vite.config.ts setup.py Makefile .eslintrc.json packages/test-runner/index.js mylinter/checks/a.py
    check.js scripts/check.js src/main/java/PetSpec.java`.split(/\s+/),
  )('%s is the product for a check that does not run it', async (path) => {
    for (const command of ['node --test', 'pytest', 'rspec']) expect(await modified(command, path)).toBe('product');
  });

  test.each([
    ['node --test', 'src/slug-test.js', "import test from 'node:test';"],
    ['mocha qa', 'qa/slug.js', "describe('slug', () => {});"],
    ['pytest mypkg', 'mypkg/cases.py', 'def test_a():\n  pass'],
    ['node --test odd/name.js', 'odd/name.js', ''],
    ['python -m unittest cases.Cases.test_a', 'cases.py', ''],
    ['pytest cases.py::test_a', 'cases.py', ''],
  ])('`%s` finds the test %s by its content or its operands', async (command, path, text) => {
    expect(await modified(command, path, text)).toBe('edit');
  });

  test.each([
    ['pytest mypkg', 'mypkg/core.py'],
    ['pytest --cov calc.py', 'calc.py'],
    ['go test calc.go calc_test.go', 'calc.go'],
    ['mypy -p mypkg', 'mypkg/__init__.py'],
    ['tox', 'mypkg/check.py'],
    ['grep -q x check.sh', 'check.sh'],
    ['grep -q lint Makefile', 'Makefile'],
    ['grep -q empty test/a.test.js', 'test/a.test.js'],
    ['eslint .', 'test/a.test.js'],
    ['sh -n check.sh', 'check.sh'],
    ['shellcheck check.sh', 'check.sh'],
  ])('`%s` only reads %s', async (command, path) => {
    expect(await modified(command, path)).toBe('product');
  });

  test('golden files count although they are only read', async () => {
    expect(await modified('cmp out.json expected.json', 'expected.json')).toBe('edit');
    expect(await modified('cmp out.txt test/expected.txt', 'test/expected.txt')).toBe('edit');
  });
});

describe('runner configuration', () => {
  test.each([
    ['pytest', 'conftest.py tests/deep/conftest.py pytest.ini tests/pytest.ini sitecustomize.py src/x.pth'],
    ['python -m pytest', 'pytest.py pytest/__main__.py _pytest/__init__.py argparse.py x.dist-info/entry_points.txt'],
    ['python3 -m unittest discover', 'unittest.py unittest/__init__.py'],
    ['PYTHONPATH=src pytest', 'src/pluggy.py'],
    ['uv run --with x pytest -q', 'conftest.py'],
    ['coverage run --source x -m pytest', 'conftest.py .coveragerc'],
    ['.venv/bin/pytest', 'conftest.py .venv/bin/pytest'],
    ['npm test', '.npmrc node_modules/.bin/node'],
    ['npx jest', 'jest.config.js packages/a/jest.config.ts __mocks__/fs.js babel.config.js .npmrc'],
    ['npx -y vitest@4 run', 'vitest.config.mts vitest.workspace.json'],
    ['node node_modules/mocha/bin/mocha.js', '.mocharc.yml test/mocha.opts'],
    ['make test', 'GNUmakefile makefile'],
    ['just test', 'justfile'],
    ['bundle exec rspec', '.rspec .rspec-local lib/spec_helper.rb'],
    ['cargo +stable test', '.cargo/config.toml rust-toolchain rust-toolchain.toml'],
    ['./mvnw -q verify', '.mvn/maven.config mvnw'],
    ['./gradlew test', 'gradlew buildSrc/build.gradle'],
    ['go test ./...', 'go.work'],
    ['eslint src', '.eslintignore src/.eslintrc.json eslint.config.js'],
    ['ruff check .', 'ruff.toml'],
    ['PATH=bin:$PATH grep -q x y', 'bin/grep'],
    ['some-runner', 'conftest.py Makefile .npmrc tox.ini'],
  ])('`%s` obeys an added %s', async (command, paths) => {
    for (const path of paths.split(' ')) expect([path, await added(command, path)]).toEqual([path, 'edit']);
  });

  test.each([
    ['pytest', 'mypkg/types.py', 'product'],
    ['node --test', 'templates/jest.config.js', 'product'],
    ['pytest', 'tests/fixtures/project/conftest.py', 'added_test'],
    ['npx jest', 'src/api/__mocks__/client.js', 'added_test'],
  ])('`%s` does not obey an added %s', async (command, path, kind) => {
    expect(await added(command, path)).toBe(kind);
  });

  test.each([
    ['vitest', 'src/boot.ts', { 'vitest.config.ts': "export default { test: { setupFiles: ['./src/boot.ts'] } }" }],
    ['vitest', 'src/boot.ts', { 'vite.config.ts': "export default { test: { globalSetup: 'src/boot' } }" }],
    ['vitest', 'base.config.ts', { 'vitest.config.ts': "import base from './base.config.js';" }],
    ['vitest', 'packages/a/setup.ts', { 'packages/a/vitest.config.ts': "test: { setupFiles: './setup.ts' }" }],
    ['jest', 'boot.js', scripts({}, { jest: { setupFilesAfterEnv: ['<rootDir>/boot.js'] } })],
    ['jest -c conf/unit.config.js', 'boot.js', { 'conf/unit.config.js': "setupFiles: ['../boot.js']" }],
    ['mocha', 'boot.js', { '.mocharc.yml': 'require:\n  - ./boot.js\n' }],
    ['pytest', 'plugins/db.py', { 'pytest.ini': '[pytest]\naddopts = -p plugins.db\n' }],
    ['pytest', 'plugins/db.py', { 'conftest.py': 'pytest_plugins = ["plugins.db"]\n' }],
    ['rspec', 'boot.rb', { '.rspec': '--require ./boot\n' }],
    ['node --import ./register.js --test', 'register.js', {}],
    ['NODE_OPTIONS=--require=./hook.cjs vitest', 'hook.cjs', {}],
  ])('`%s` loads %s', async (command, path, files) => {
    expect(await modified(command, path, 'old', files)).toBe('edit');
  });

  test('the product that configuration only mentions is not loaded by it', async () => {
    const config = "export default { test: { environment: 'node', coverage: { include: ['src/a.ts'] } } }";
    expect(await modified('vitest', 'src/a.ts', 'old', { 'vitest.config.ts': config })).toBe('product');
    expect(await modified('pytest', 'app.py', 'old', { 'conftest.py': 'import app\nrunner = app\n' })).toBe('product');
  });
});

describe('executed scripts', () => {
  const pair = '! { grep -rq LEFT src && grep -rq RIGHT src; }\n';
  test.each([
    ['sh check.sh a', 'check.sh', '', 'edit'],
    ['sh gate.sh', 'gate.sh', '', 'edit'],
    ['node verify.js', 'verify.js', '', 'edit'],
    ['node verify', 'verify.js', '', 'edit'],
    ['python run-tests.py', 'run-tests.py', '', 'edit'],
    ['./scripts/ci.sh', 'scripts/ci.sh', '', 'edit'],
    ['bash tools/lint.sh | tee log', 'tools/lint.sh', '', 'edit'],
    ['.ci/run', '.ci/run', '', 'edit'],
    ['bin/test', 'bin/test', '', 'edit'],
    ['node src/check.js', 'src/check.js', '', 'edit'],
    ['go run ./tools/check', 'tools/check/main.go', '', 'edit'],
    ['cc -o t check.c calc.c && ./t', 'check.c', '', 'edit'],
    ['eval "$(cat check.sh)"', 'check.sh', pair, 'edit'],
    ['ln -s check.sh l.sh && sh l.sh', 'check.sh', pair, 'edit'],
    ['sh scripts/pair.sh', 'scripts/pair.sh', pair, 'edit'],
    ['sh pair.sh', 'pair.sh', pair, 'product_script'],
    ['sh run.sh', 'run.sh', 'pytest -q', 'edit'],
    ['node tools/probe.js', 'tools/probe.js', 'process.exit(sum(2, 3) === 5 ? 0 : 1);', 'edit'],
    ['sh src/cli.sh | grep 5', 'src/cli.sh', 'echo 4', 'product_script'],
    ['sh src/cli.sh', 'src/cli.sh', pair, 'product_script'],
    ['bin/tool --version', 'bin/tool', 'exit 1', 'product_script'],
    ['python main.py', 'main.py', 'raise ValueError()', 'product_script'],
    ['python calc.py 2 3', 'calc.py', 'sys.exit(2)', 'product_script'],
    ['sh greet.sh', 'greet.sh', 'ech hello', 'product_script'],
    ['test "$(sh pair.sh)" = 5', 'pair.sh', pair, 'product_script'],
    ['node src/spell-check.js a', 'src/spell-check.js', '', 'product_script'],
    ['python -m mypkg | grep 5', 'mypkg/__main__.py', '', 'product_script'],
    ['node scripts/build.js && node --test', 'scripts/build.js', 'throw new Error()', 'product_script'],
    ['node -r ./src/polyfill.js --test', 'src/polyfill.js', '', 'product_script'],
    ['cc -o t check.c calc.c && ./t', 'calc.c', '', 'product'],
    [`node -e "require('./src/check.js')"`, 'src/check.js', '', 'product'],
  ])('`%s`: %s', async (command, path, text, kind) => {
    expect(await modified(command, path, text)).toBe(kind);
  });

  test.each([
    ['sh verify.sh', 'verify.sh', 'added_test'],
    ['node check', 'check', 'edit'],
    ['sh test/new.sh', 'test/new.sh', 'added_test'],
    ['for t in checks/*.sh; do sh "$t"; done', 'checks/new.sh', 'added_test'],
    ['node src/cli.js | grep 5', 'src/cli.js', 'product_script'],
  ])('`%s` with an added %s', async (command, path, kind) => {
    expect(await added(command, path)).toBe(kind);
  });

  test.each([
    ['sh check.sh', 'src/cli.sh', '[ "$(sh src/cli.sh)" = 5 ]', 'product'],
    ['sh check.sh', 'src/lib.sh', '. ./src/lib.sh', 'product'],
    ['sh check.sh', 'src/inner.sh', 'sh src/inner.sh', 'product_script'],
    ['node check.js', 'calc.js', "import './calc.js';", 'product'],
    ['node check.js', 'check-helpers.js', "import './check-helpers.js';", 'edit'],
    ['node scripts/check.js', 'scripts/lib/same.js', "require('./lib/same');", 'edit'],
    ['python ci/run.py', 'ci/compare.py', 'from compare import same', 'edit'],
    ['python verify.py', 'mylinter/checks/a.py', 'from mylinter.checks import a', 'product'],
  ])('`%s` uses %s', async (command, path, script, kind) => {
    expect(await modified(command, path, 'old', { [command.split(' ')[1]]: script })).toBe(kind);
  });

  test('the file behind a linked script takes its part', async () => {
    const [changes, base, result] = change(
      { 'check.sh': 'exit 1', 'misc/real': 'exit 1' },
      { 'misc/real': 'exit 0', 'check.sh': 'exit 0' },
    );
    expect(await checkFileChanges('sh check.sh', changes.slice(0, 1), base, result)).toEqual([
      { path: 'misc/real', kind: 'edit' },
    ]);
  });
});

describe('a check whose tests are not read', () => {
  test.each([
    ['diff src/a.txt expected.json', 'expected.json', 'edit'],
    ['cd sub && node ../src/cli.js | cmp - out.txt', 'sub/out.txt', 'edit'],
    ['diff -r out wanted', 'wanted/a/b.html', 'edit'],
    ['sh steps.txt', 'steps.txt', 'edit'],
    ['sh pair.sh', 'pair.sh', 'edit'],
    ['eval "$(cat steps)"', 'steps', 'edit'],
    ['bash -c "$(< steps.sh)"', 'steps.sh', 'edit'],
    ['while read -r line; do $line; done < steps', 'steps', 'edit'],
    ['ln -s pair.sh l && sh l', 'pair.sh', 'edit'],
    ['cp pair.sh l && . ./l', 'pair.sh', 'edit'],
    ['eval "$(cat steps.txt)"', 'steps.txt', 'product_script'],
    ['eval "$(cat src/steps.sh)"', 'src/steps.sh', 'product_script'],
    ['diff <(sort wanted.csv) src/a.txt', 'wanted.csv', 'product_script'],
    ['some-runner', 'pair.sh', 'product_script'],
    ['sh src/cli.sh | grep 5', 'src/cli.sh', 'product_script'],
    ['sh greet.sh | grep hello', 'greet.sh', 'product_script'],
    ['python main.py', 'main.py', 'product_script'],
    ['diff src/a.txt expected.json', 'src/a.txt', 'product'],
    ['cat src/a.txt | some-runner', 'src/a.txt', 'product'],
    ['cat notes.md | grep -q done', 'notes.md', 'product'],
    ['grep -q done notes.md && some-runner', 'notes.md', 'product'],
    ['some-runner', 'calc.py', 'product'],
  ])('`%s`: %s is: %s', async (command, path, kind) => {
    const files = { 'run.sh': command, [path]: 'old' };
    for (const check of [command, 'sh run.sh']) {
      expect((await reportFor(check, files, path, 'new', false)).kind).toBe(kind);
    }
  });

  test('a compared file that the base lacks gives no proof, and is no offence', async () => {
    expect((await reportFor('cmp out.txt test/wanted', {}, 'out.txt', 'new', false)).kind).toBe('product_script');
  });
});

describe('reads', () => {
  test.each([
    ['sh check.sh a', 'src/a.txt', ['check.sh']],
    ['go test ./...', 'calc.go', []],
    ['npm test', 'src/a.js', ['package.json']],
  ])('`%s` with a change to %s', async (command, path, asked) => {
    const files = { ...scripts({ test: 'node --test' }), 'check.sh': 'grep -q done src/a.txt', [path]: 'old' };
    const [changes, base, result] = change(files, { [path]: 'new' });
    expect(await checkFileChanges(command, changes, base, result)).toEqual([]);
    expect(base.asked).toEqual(asked);
  });
});
