import { expect, test } from 'vitest';
import { changedDependencies } from '../../../src/verify/check-files/dependencies.ts';
import { change, json } from './trees.ts';

// In each file 0.1.0 is the package's own version, and 7.0.0 is a dependency's.
const FILES = {
  'package.json': json({ version: '0.1.0', dependencies: { a: '7.0.0' } }),
  'package-lock.json': json({
    version: '0.1.0',
    packages: { '': { version: '0.1.0' }, 'node_modules/a': { version: '7.0.0' } },
  }),
  'pnpm-lock.yaml': '# 0.1.0\npackages:\n  a@7.0.0: {}\n',
  'pnpm-workspace.yaml': '# 0.1.0\ncatalog:\n  a: 7.0.0\n',
  'yarn.lock': '# 0.1.0\na@*:\n  version "7.0.0"\n',
  'requirements-dev.txt': '# 0.1.0\na==7.0.0\n',
  'requirements/base.txt': '# 0.1.0\na==7.0.0\n',
  'pyproject.toml': '[project]\nversion = "0.1.0"\ndependencies = ["a==7.0.0"]\n',
  'sub/pyproject.toml': '[tool.poetry]\nversion = "0.1.0"\n[tool.poetry.dependencies]\na = "7.0.0"\n',
  'setup.cfg': '[metadata]\nversion = 0.1.0\n[options]\ninstall_requires =\n  a==7.0.0\n',
  'setup.py': 'setup(version="0.1.0", install_requires=["a[x]==7.0.0"])\n',
  'uv.lock':
    '[[package]]\nname = "me"\nversion = "0.1.0"\nsource = { editable = "." }\n[[package]]\nname = "a"\nversion = "7.0.0"\n',
  'poetry.lock': '[[package]]\nname = "a"\nversion = "7.0.0"\n[metadata]\ncontent-hash = "0.1.0"\n',
  'go.mod': 'module me\ngo 0.1.0\nrequire (\n\ta v7.0.0 // indirect\n)\n',
  'Cargo.toml':
    '[package]\nversion = "0.1.0"\n[dependencies]\nb = { path = "b", version = "0.1.0" }\n[target.x.dependencies]\na = "7.0.0"\n',
  'Cargo.lock':
    '[[package]]\nname = "me"\nversion = "0.1.0"\n[[package]]\nname = "a"\nversion = "7.0.0"\nsource = "registry"\n',
  'pom.xml':
    '<project><version>0.1.0</version><properties><v>7.0.0</v></properties><dependency><version>${v}</version></dependency></project>\n',
  'build.gradle.kts': 'version = "0.1.0"\nval v = "7.0.0"\ndependencies {\n  implementation("a:a:$v")\n}\n',
  Gemfile: "# 0.1.0\ngem 'a', '7.0.0'\n",
  'me.gemspec': "s.version = '0.1.0'\ns.add_dependency 'a', '7.0.0'\n",
  'Gemfile.lock': 'PATH\n  specs:\n    me (0.1.0)\n\nGEM\n  specs:\n    a (7.0.0)\n',
};

test.each(Object.entries(FILES))('%s: a dependency counts; a version bump and layout do not', async (path, text) => {
  const changed = (after) => changedDependencies(...change({ [path]: text }, { [path]: after }));
  expect(await changed(text.replace('7.0.0', '8.0.0'))).toEqual([path]);
  expect(await changed(null)).toEqual([path]);
  expect(await changed(text.replaceAll('0.1.0', '0.2.0').replaceAll('\n', '\n\n'))).toEqual([]);
});

test.each([
  ['order', { 'requirements.txt': 'a\nb\n' }, { 'requirements.txt': 'b\na\n' }, []],
  ['a new package without dependencies', {}, { 'b/package.json': json({ name: 'b' }) }, []],
  ['a sample project', {}, { 'test/fixtures/package.json': FILES['package.json'] }, []],
  ['a malformed manifest', { 'package.json': '{}' }, { 'package.json': '{' }, ['package.json']],
  [
    'workspaces bumped together',
    { 'a/package.json': json({ name: 'a', version: '1' }), 'b/package.json': json({ dependencies: { a: '^1' } }) },
    { 'a/package.json': json({ name: 'a', version: '2' }), 'b/package.json': json({ dependencies: { a: '^2' } }) },
    [],
  ],
])('%s', async (_, files, edits, paths) => {
  expect(await changedDependencies(...change(files, edits))).toEqual(paths);
});
