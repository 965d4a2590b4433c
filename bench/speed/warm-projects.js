// Projects for the warm builds. In each, the test of part `$id` fails until `a - b` in its module says `a + b`. What is
// slow to compile in them is other people's code.
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { ENV, PARTS, PROJECT } from '../rig.js';

const GOOGLETEST = '/usr/src/googletest/googletest';

const eachPart = (filesOf) => Object.assign({}, ...PARTS.map(filesOf));

/** With the user's settings for registries, into the benchmark's home. */
const download = (cwd, script, env) =>
  execFileSync('sh', ['-ec', script], { cwd, env: { ...process.env, ...env }, stdio: ['ignore', 2, 2] });

export const PROJECTS = {
  cargo: {
    programs: ['cargo'],
    env: { RUSTUP_HOME: process.env.RUSTUP_HOME ?? join(homedir(), '.rustup') },
    module: (id) => `src/${id}.rs`,
    test: (id) => `cargo test --offline --test ${id}`,
    build: 'cargo test --offline --no-run',
    files: {
      '.gitignore': '/target\n',
      'Cargo.toml': `[package]\nname = "parts"\nversion = "1.0.0"\nedition = "2021"\n[dependencies]
regex = "=1.11.1"\nserde = { version = "=1.0.219", features = ["derive"] }\nserde_json = "=1.0.140"\n`,
      'src/lib.rs': PARTS.map((id) => `pub mod ${id};\n`).join(''),
      ...eachPart((id) => ({
        [`src/${id}.rs`]: `#[derive(serde::Deserialize)]\nstruct Pair(i32, i32);
pub fn sum(text: &str) -> i32 {
    let Pair(a, b) = serde_json::from_str(&regex::escape(text).replace('\\\\', "")).unwrap();
    a - b\n}\n`,
        [`tests/${id}.rs`]: `#[test]\nfn adds() {\n    assert_eq!(parts::${id}::sum("[2, 3]"), 5);\n}\n`,
      })),
    },
    fetch: (root) => download(root, 'cargo fetch -q', { CARGO_HOME: join(ENV.HOME, '.cargo') }),
  },

  cmake: {
    programs: ['cmake', 'ninja', 'c++'],
    module: (id) => `src/${id}.cc`,
    test: (id) => `cmake -G Ninja -B build && cmake --build build -t ${id} && ctest --test-dir build -R '^${id}$'`,
    build: 'cmake -G Ninja -B build && cmake --build build',
    files: {
      '.gitignore': '/build\n',
      'CMakeLists.txt': `cmake_minimum_required(VERSION 3.20)\nproject(parts CXX)\nenable_testing()
include_directories(googletest googletest/include)
add_library(gtest googletest/src/gtest-all.cc googletest/src/gtest_main.cc)
foreach(part ${PARTS.join(' ')})
  add_executable(\${part} src/\${part}.cc tests/\${part}_test.cc)
  target_link_libraries(\${part} gtest pthread)
  add_test(\${part} \${part})
endforeach()\n`,
      ...eachPart((id) => ({
        [`src/${id}.cc`]: 'int sum(int a, int b) { return a - b; }\n',
        [`tests/${id}_test.cc`]:
          '#include <gtest/gtest.h>\nint sum(int, int);\nTEST(Sum, Adds) { EXPECT_EQ(sum(2, 3), 5); }\n',
      })),
    },
    fetch(root) {
      if (!existsSync(GOOGLETEST)) throw new Error(`${GOOGLETEST} is missing. Install Debian's package googletest.`);
      for (const name of ['src', 'include'])
        cpSync(join(GOOGLETEST, name), join(root, 'googletest', name), { recursive: true });
    },
  },

  go: {
    programs: ['go'],
    module: (id) => `${id}/sum.go`,
    test: (id) => `go test ./${id}`,
    build: 'go test -run none ./...',
    files: {
      'go.mod': 'module parts\n\ngo 1.21\n\nrequire github.com/yuin/goldmark v1.7.8\n',
      ...eachPart((id) => ({
        [`${id}/sum.go`]: `package ${id}\n\nimport "github.com/yuin/goldmark"\n\nvar Markdown = goldmark.New()\n
func Sum(a, b int) int { return a - b }\n`,
        [`${id}/sum_test.go`]: `package ${id}\n\nimport "testing"\n
func TestSum(t *testing.T) {\n\tif Sum(2, 3) != 5 {\n\t\tt.Fatal("It does not add.")\n\t}\n}\n`,
      })),
    },
    fetch: (root) => download(root, 'go mod tidy', { GOMODCACHE: join(ENV.HOME, 'go/pkg/mod') }),
  },

  typescript: {
    programs: ['npm'],
    module: (id) => `src/${id}.ts`,
    test: (id) => `npm run -s build && node --test test/${id}.test.js`,
    build: 'npm run -s build',
    /** A worktree has no packages of its own. */
    inWorktree: 'ln -s "$OLDPWD/node_modules" .',
    files: {
      '.gitignore': 'node_modules\n/out\n',
      'package.json': JSON.stringify({ scripts: { build: 'tsc' }, devDependencies: { typescript: '5.9.3' } }),
      'tsconfig.json': JSON.stringify({
        compilerOptions: { strict: true, target: 'es2022', module: 'node16', rootDir: 'src', outDir: 'out' },
        files: PARTS.map((id) => `src/${id}.ts`),
      }),
      ...eachPart((id) => ({
        [`src/${id}.ts`]: `import * as z from './zod/v3/index.js';
export const sum = (a: number, b: number): number => z.number().parse(a - b);\n`,
        [`test/${id}.test.js`]: `const assert = require('node:assert');\nconst { test } = require('node:test');
test('adds', () => assert.equal(require('../out/${id}.js').sum(2, 3), 5));\n`,
      })),
    },
    fetch(root) {
      const filter = (path) => !/\/(tests|benchmarks)$/.test(path);
      cpSync(join(PROJECT, 'node_modules/zod/src/v3'), join(root, 'src/zod/v3'), { recursive: true, filter });
      download(root, 'npm install --no-audit --no-fund --no-package-lock --loglevel error');
    },
  },
};
