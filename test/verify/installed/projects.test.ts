import { expect } from 'vitest';
import { ownInstall } from '../../../src/verify/installed/own-install.ts';
import { projectsOf } from '../../../src/verify/installed/projects.ts';
import { requirementsIn } from '../../../src/verify/installed/python-requirements.ts';
import { findRepository } from '../../../src/workspace/git/repository.ts';
import { test } from '../../support/world.ts';
import { json, treeOf } from '../check-files/trees.ts';

const WORKSPACES = { 'package.json': json({ workspaces: ['packages/*'] }), 'package-lock.json': '{}' };
const PNPM = { 'pnpm-lock.yaml': '', 'pnpm-workspace.yaml': 'packages: [packages/*, "!packages/b"]' };

test.for([
  ['packages/a/package.json', WORKSPACES, '', 'package-lock.json'],
  ['website/package.json', WORKSPACES, 'website', undefined],
  ['packages/a/package.json', PNPM, '', 'pnpm-lock.yaml'],
  ['packages/b/package.json', PNPM, 'packages/b', undefined],
  ['requirements/dev.txt', { 'uv.lock': '' }, '', undefined],
  ['app/go.mod', { 'app/go.mod': '' }, 'app', 'app/go.sum'],
  ['crates/a/Cargo.toml', { 'Cargo.lock': '' }, '', 'Cargo.lock'],
])('the project of %s (%#)', async ([path, files, directory, lock]) => {
  const [project] = await projectsOf([path], treeOf(files));
  expect([project.directory, project.lock]).toEqual([directory, lock]);
});

test('the install covers each project of the product once', async ({ world }) => {
  world.init({
    ...WORKSPACES,
    'packages/a/package.json': '{}',
    'examples/demo/package.json': '{}',
    'my api/pyproject.toml': '',
    'my api/uv.lock': '',
    'my api/requirements.txt': 'exported',
  });
  const repository = await findRepository(world.repo);
  expect(await ownInstall(repository, 'HEAD', { sandbox: true })).toBe(
    "(cd './my api' && uv sync --inexact --all-packages) && npm install",
  );
});

test.for([
  [
    'requirements.txt',
    '-r more.txt\n--index-url x\na==1 \\\n  --hash=sha256:0 # why\n',
    { 'b>2': 'plain', 'a==1': 'plain' },
  ],
  ['requirements.txt', '--constraint more.txt\n-e ./lib', { 'b>2': 'constraint', './lib': 'plain' }],
  ['setup.py', 'setup(install_requires=["a"], extras_require={"x": ["b"]})', { a: 'plain', b: 'extra' }],
  [
    'setup.cfg',
    '[options]\ninstall_requires =\n  a\nzip_safe = 0\n[options.extras_require]\nx = b>=1',
    { a: 'plain', 'b>=1': 'extra' },
  ],
  ['pyproject.toml', '[dependency-groups]\ndev = ["a", {include-group = "x"}]', { a: 'group' }],
])('the requirements of %s (%#)', async ([path, text, expected]) => {
  const found = await requirementsIn(treeOf({ [path]: text, 'more.txt': 'b>2' }), path);
  expect(Object.fromEntries(found.map((each) => [each.text, each.kind]))).toEqual(expected);
});

test.for([
  ['pom.xml', './mvnw -q test', []],
  ['pom.xml', 'sh check.sh', ['what pom.xml declares']],
  ['build.gradle', 'gradle test', []],
])('%s with the passing check `%s`', async ([path, check, expected]) => {
  const [project] = await projectsOf([path], treeOf({ [path]: '' }));
  expect(await project.manager.missing({ ...project, hasSetup: false, passed: [check] })).toEqual(expected);
});
