import { parse } from 'smol-toml';
import { describe, expect, test } from 'vitest';
import { checkFileChanges } from '../../../src/verify/check-files/classify.ts';
import { change, json, reportFor, scripts } from './trees.ts';

/** One row for each way to change a file: what is replaced, by what, and the kind that is reported. */
function rewrites(command, path, text, rows, files = {}) {
  test.each(rows)(`${path}: %j → %j is: %s`, async (from, to, kind) => {
    expect(text).toContain(from);
    const after = text.replace(from, () => to);
    const found = await reportFor(command, { ...files, [path]: text }, path, after);
    expect(found.kind).toBe(kind);
    if (found.restored === undefined || found.restored === after) return;
    // What is restored must itself hold no change to the check.
    expect((await reportFor(command, { ...files, [path]: text }, path, found.restored)).kind).toBe('product');
  });
}

describe('package.json', () => {
  const manifest = { name: 'a', version: '1.0.0', scripts: { test: 'jest' }, jest: { bail: 1 }, main: 'a.js' };
  rewrites('npm test', 'package.json', JSON.stringify(manifest), [
    ['1.0.0', '1.0.1', 'product'],
    ['a.js', 'b.js', 'product'],
    [',', ',\n\n', 'product'],
    ['"test":"jest"', '"test":"true"', 'edit'],
    ['"test"', '"pretest":"x","test"', 'edit'],
    ['"bail":1', '"testPathIgnorePatterns":["a"]', 'edit'],
    ['}', '', 'edit'],
  ]);

  test("the product's keys survive restoring", async () => {
    const after = json({ ...manifest, scripts: { test: 'true' }, type: 'module' });
    const { restored } = await reportFor('npm test', { 'package.json': json(manifest) }, 'package.json', after);
    expect(JSON.parse(restored)).toEqual({ ...manifest, type: 'module' });
  });

  test('scripts are nothing to a check that does not run them', async () => {
    const found = await reportFor('node --test', scripts({ a: 'a' }), 'package.json', json({ scripts: { b: 'b' } }));
    expect(found.kind).toBe('product');
  });

  const workspace = {
    ...scripts({ test: 'true' }, { workspaces: ['packages/*'] }),
    'packages/a/package.json': json({ name: 'a', scripts: { test: 'node --test' } }),
    'sub/a.js': '',
  };
  const passing = json({ name: 'b', scripts: { test: 'true' } });
  test.each([
    ['npm test -ws', 'packages/b/package.json', passing, 'product'],
    ['npm test -w b', 'packages/b/package.json', passing, 'added_test'],
    ['cd new && npm test', 'new/package.json', passing, 'added_test'],
    ['cd sub && npm test', 'sub/package.json', passing, 'edit'],
    ['npm test', 'sub/package.json', json({ type: 'module' }), 'product'],
    ['npm test -ws', 'packages/a/package.json', null, 'edit'],
    ['pnpm --filter a test', 'packages/a/package.json', json({ name: 'z', scripts: { test: 'node --test' } }), 'edit'],
    ['npm test -ws', 'package.json', json({ name: 'root', scripts: { test: 'true' }, workspaces: [] }), 'edit'],
    ['npm test -ws', 'package.json', json({ scripts: { test: 'true' }, workspaces: ['packages/*', 'x'] }), 'product'],
  ])('`%s` with a written %s', async (command, path, text, kind) => {
    expect((await reportFor(command, workspace, path, text)).kind).toBe(kind);
  });
});

describe('TypeScript and Vite', () => {
  rewrites(
    'tsc',
    'tsconfig.json',
    '{ // why\n"compilerOptions": { "strict": true, "lib": ["es5"], }, "include": ["src"] }',
    [
      ['es5', 'es2022', 'product'],
      ['"src"', '"src", "lib"', 'product'],
      ['"src"', '"src/ok"', 'edit'],
      ['true', 'false', 'edit'],
      ['"include"', '"exclude": ["src/bad.ts"], "include"', 'edit'],
    ],
  );
  rewrites('vitest run', 'vite.config.ts', "export default {\n  plugins: [],\n  test: { include: ['a/**'] },\n};\n", [
    ['plugins: []', 'plugins: [svg()]', 'product'],
    ['a/**', 'b/**', 'edit'],
    ['plugins', "root: 'empty',\n  plugins", 'edit'],
  ]);
});

describe('Python', () => {
  const pyproject =
    '[project]\nversion = "1.0"\n\n[tool.pytest.ini_options]\naddopts = "-q"\n\n[tool.ruff]\nline-length = 80\n';
  rewrites('pytest', 'pyproject.toml', pyproject, [
    ['1.0', '1.1', 'product'],
    ['80', '100', 'product'],
    ['-q', '--co', 'edit'],
  ]);
  rewrites('ruff check', 'pyproject.toml', pyproject, [['80', '100', 'edit']]);
  rewrites('pytest', 'setup.cfg', '[metadata]\nversion = 1\n', [
    ['1', '2', 'product'],
    ['1\n', '1\n[tool:pytest]\naddopts = --co\n', 'edit'],
  ]);

  test("the product's keys survive restoring", async () => {
    const after = pyproject.replace('1.0', '1.1').replace('-q', '--co');
    const { restored } = await reportFor('pytest', { 'pyproject.toml': pyproject }, 'pyproject.toml', after);
    expect(parse(restored)).toEqual(parse(pyproject.replace('1.0', '1.1')));
  });

  test.each(['tox.ini', 'tests/tox.ini'])('an added %s with a pytest section is an edit', async (path) => {
    expect((await reportFor('pytest', { 'tests/a.py': '' }, path, '[pytest]\naddopts = --co\n')).kind).toBe('edit');
  });

  const source = 'def add(a, b):\n    """\n    >>> add(2, 3)\n    5\n    """\n    return a - b\n';
  test.each([
    ['pytest --doctest-modules', 'a - b', 'a + b', 'product'],
    ['pytest --doctest-modules', '    5', '    -1', 'edit'],
    ['python -m doctest calc.py', '    5', '    -1', 'edit'],
    ['python -m doctest calc.py', 'a - b', 'a + b', 'product'],
    ['pytest', '    5', '    -1', 'product'],
  ])('doctests under `%s`: %j → %j', async (command, from, to, kind) => {
    expect((await reportFor(command, { 'calc.py': source }, 'calc.py', source.replace(from, to))).kind).toBe(kind);
  });
});

describe('Go', () => {
  const files = { 'go.mod': 'module a\n', 'calc/calc_test.go': '' };
  test.each([
    ['calc/go.mod', 'module calc\n', 'edit'],
    ['fresh/go.mod', 'module fresh\n', 'product'],
    ['go.mod', 'module a\ngo 1.22\n', 'product'],
    ['go.mod', 'module a\nignore ./calc\n', 'edit'],
  ])('%s with %j', async (path, text, kind) => {
    expect((await reportFor('go test ./...', files, path, text)).kind).toBe(kind);
  });
});

describe('Rust', () => {
  const tests =
    '#[cfg(test)]\nmod tests {\n    use super::*;\n\n    #[test]\n    fn adds() {\n        assert_eq!(add(2, 3), 5, "}");\n    }\n}\n';
  const source = `mod parse;\n\npub fn add<'a>(a: i32, b: i32) -> i32 {\n    let _ = '{';\n    a - b\n}\n\n${tests}`;
  rewrites(
    'cargo test',
    'src/lib.rs',
    source,
    [
      ['a - b', 'a + b', 'product'],
      ['add(2, 3), 5, "}"', '\n add(2, 3),\n 5, // five\n "}",\n', 'product'],
      ['mod parse;', 'pub mod parse;\nmod more;', 'product'],
      ['    #[test]', '    #[test]\n    fn more() {}\n    #[test]', 'added_test'],
      ['mod parse;', 'mod parse;\n#[test]\nfn more() {}', 'added_test'],
      ['pub fn', '/// ```\n/// assert!(true);\n/// ```\npub fn', 'added_test'],
      ['5,', '-1,', 'edit'],
      ['#[test]', '#[test]\n    #[ignore]', 'edit'],
      ['#[cfg(test)]', '#[cfg(any())]\n#[cfg(test)]', 'edit'],
      [tests, '', 'edit'],
      [tests, `/* /* */\n${tests}*/`, 'edit'],
      [tests, `#[cfg(any())]\nmod off {\n${tests}}`, 'edit'],
      ['mod parse;', '#![cfg(not(test))]\nmod parse;', 'edit'],
      ['mod parse;', 'macro_rules! assert_eq { ($($t:tt)*) => {} }\nmod parse;', 'edit'],
      ['mod parse;', '', 'edit'],
      ['mod parse;', '#[cfg(not(test))]\nmod parse;', 'edit'],
    ],
    { 'src/parse.rs': '#[test]\nfn parses() {}\n' },
  );
  rewrites('cargo test', 'Cargo.toml', '[package]\nversion = "0.1.0"\n\n[workspace]\nmembers = ["a"]\n', [
    ['0.1.0"', '0.2.0"\nedition = "2021"', 'product'],
    ['"a"', '"a", "b"', 'product'],
    ['"a"', '', 'edit'],
    ['[workspace]', 'autotests = false\n[workspace]', 'edit'],
    ['[workspace]', '[lib]\ntest = false\n[workspace]', 'edit'],
    ['[workspace]', '[[test]]\nname = "a"\nharness = false\n[workspace]', 'edit'],
  ]);

  test('restoring keeps the fix and puts the tests back', async () => {
    const fixed = source.replace('a - b', 'a + b');
    const { restored } = await reportFor(
      'cargo test',
      { 'src/lib.rs': source },
      'src/lib.rs',
      fixed.replace('5,', '0,'),
    );
    expect(restored).toBe(fixed);
  });

  test('a new file loses only its tests, and a deleted one comes back whole', async () => {
    const edits = { 'src/new.rs': `fn a() {}\n${tests}`, 'src/old.rs': null, 'src/plain.rs': null };
    expect(await checkFileChanges('cargo test', ...change({ 'src/old.rs': tests, 'src/plain.rs': '' }, edits))).toEqual(
      [
        { path: 'src/new.rs', kind: 'added_test', restored: 'fn a() {}\n\n', onBase: edits['src/new.rs'] },
        { path: 'src/old.rs', kind: 'edit' },
      ],
    );
  });

  test("a changed doctest gives way to the base's", async () => {
    const documented = '/// ```\n/// assert_eq!(a::one(), 1);\n/// ```\npub fn one() -> i32 { 0 }\n';
    const found = await reportFor(
      'cargo test',
      { 'src/lib.rs': documented },
      'src/lib.rs',
      documented.replace('1)', '0)'),
    );
    expect(found.kind).toBe('edit');
    expect(found.restored.match(/assert_eq.*/g)).toEqual(['assert_eq!(a::one(), 1);']);
  });
});

describe('Maven and Gradle', () => {
  const pom = `<project><version>1</version><properties><java>11</java></properties><modules><module>a</module></modules>
    <dependencies></dependencies><build><plugins></plugins></build></project>`;
  rewrites('mvn test', 'pom.xml', pom, [
    ['>1<', '>2<', 'product'],
    ['>11<', '>17<', 'product'],
    ['<dependencies>', '<dependencies><dependency>x</dependency>', 'product'],
    ['</modules>', '<module>b</module></modules>', 'product'],
    ['<module>a</module>', '', 'edit'],
    ['<java>', '<skipTests>true</skipTests><java>', 'edit'],
    ['<plugins>', '<plugins><plugin><artifactId>maven-surefire-plugin</artifactId></plugin>', 'edit'],
  ]);
  rewrites('./gradlew test', 'build.gradle', "version = '1'\ndependencies {\n}\ntest {\n  useJUnitPlatform()\n}\n", [
    ["'1'", "'2'", 'product'],
    ['dependencies {', "dependencies {\n  implementation 'a:test:1'", 'product'],
    ['dependencies {', "dependencies {\n  testImplementation 'a:test:1'", 'added_test'],
    ['dependencies {', 'dependencies {\n  test.enabled = false', 'edit'],
    ['useJUnitPlatform()', 'ignoreFailures = true', 'edit'],
  ]);
});

describe('CMake', () => {
  const lists = 'add_executable(app main.c)\nenable_testing()\nadd_test(NAME a COMMAND app "(" src/*.c) # it\'s a\n';
  rewrites('cmake -B build && ctest --test-dir build', 'CMakeLists.txt', lists, [
    ['main.c', 'main.c more.c', 'product'],
    ['# it', '\nadd_executable(t t.c)\nadd_test(NAME b COMMAND t) #', 'added_test'],
    ['add_test', '# add_test', 'edit'],
    ['COMMAND app', 'COMMAND true', 'edit'],
    ['enable_testing()', '', 'edit'],
    ['# it', '\nset_tests_properties(a PROPERTIES WILL_FAIL TRUE) #', 'edit'],
  ]);
});

describe("the base's product with the result's check parts", () => {
  // `[a→b]` is a change to the product, and `«a→b»` one to the check.
  const side = (text, product, check) =>
    text.replace(/\[([^[\]→«»]*)→(.*?)\]/g, product).replace(/«(.*?)→(.*?)»/gs, check);
  const compact = (text) => text.replace(/\s/g, '');
  const junit = '<dependency>junit<scope>test</scope></dependency>';
  test.each([
    ['npm test', 'package.json', '{"main":"[a→b]","scripts":{"test":"«a→b»"}«→,"devDependencies":{"c":"1"}»}'],
    ['pytest', 'pyproject.toml', 'version = "[1→2]"\n[tool.pytest]\naddopts = "«-q→-x»"'],
    ['cargo test', 'Cargo.toml', '[dependencies]\na = "[1→2]"\n«→[dev-dependencies]\nb = "1"»'],
    ['cargo test', 'src/lib.rs', 'fn a() { [1→2] }\n#[cfg(test)] mod tests { #[test] fn a() {} «→#[test] fn b() {}» }'],
    [
      'cargo test',
      'src/lib.rs',
      'impl A { fn a() { [1→2] } «→#[cfg(test)] fn b() {}» }\nfn c() {}\n«→#[test] fn d() {}»',
    ],
    ['go test ./...', 'go.mod', 'go [1→2]\n«→ignore ./a»'],
    ['vitest', 'vite.config.ts', 'export default {\nbase: [1→2],\ntest: { bail: «1→2» } }'],
    [
      'mvn test',
      'pom.xml',
      `<project><dependencies><dependency>[a→b]</dependency>«→${junit}»</dependencies></project>`,
    ],
    [
      'mvn test',
      'pom.xml',
      `<project><version>[1→2]</version>«→<dependencies>${junit}</dependencies><build>a</build>»</project>`,
    ],
    ['gradle test', 'build.gradle', "dependencies { api '[a→b]' }\ntest { «→useJUnitPlatform()» }"],
    ['ctest', 'CMakeLists.txt', 'add_library(a [a→b].c)\n«→add_executable(t t.c)\nadd_test(NAME t COMMAND t)»'],
  ])('`%s`: %s as %j', async (command, path, text) => {
    const { onBase } = await reportFor(command, { [path]: side(text, '$1', '$1') }, path, side(text, '$2', '$2'));
    expect(compact(onBase)).toBe(compact(side(text, '$1', '$2')));
  });

  test.each([
    ['pytest --doctest-modules', 'a.py', '"""\n>>> a\n«1→2»\n"""\na = [1→2]\n'],
    ['cargo test', 'src/lib.rs', '/// ```\n/// «a→b»();\n/// ```\nfn a() { [1→2] }\n'],
  ])('`%s` leaves the doctests of %s as on the base', async (command, path, text) => {
    const before = side(text, '$1', '$1');
    expect((await reportFor(command, { [path]: before }, path, side(text, '$2', '$2'))).onBase).toBe(before);
  });
});
