import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { checkFileChanges } from '../../../src/verify/check-files/classify.ts';
import { change, json, reportFor, scripts } from './trees.ts';

const TARGET = 'sub/verify.js';

/** Whether the command reaches a check script that counts only when it is really followed. */
async function reaches(command, files = {}) {
  return (await reportFor(command, { ...files, [TARGET]: 'old' }, TARGET, 'new')).kind === 'edit';
}

describe('the shell', () => {
  test.each([
    'cd sub && node verify.js',
    '(cd other && true); node sub/verify.js',
    'pushd other; popd; node sub/verify.js',
    'env -u A X=1 timeout -s KILL 5s node sub/verify.js',
    'env -C sub node verify.js',
    `bash -euo pipefail -c 'cd sub; node "$1"' _ verify.js`,
    'true | node sub/verify.js 2>&1 | tail -3',
    'test "$(node sub/verify.js)" = ok',
    'test `node sub/verify.js` = ok',
    'diff <(node sub/verify.js) out',
    'for f in sub/*.js; do node "$f" || exit 1; done',
    'for f in a verify; do\n  node "sub/$f.js"\ndone',
    'for d in s*; do (cd "$d" && node verify.js); done',
    'for f in $(find sub -name "*.js" | sort); do node $f; done',
    'find sub -name "*.js" -exec node {} \\;',
    'ls sub/*.js | xargs -n1 node',
    'D=sub; if ! node "${D}/verify.js"; then exit 1; fi',
    '"${NODE:-node}" sub/verify.js',
    '$NODE sub/verify.js',
    'case "$1" in\n a|b) true ;;\n *) node sub/verify.js ;;\nesac',
    'run() { "$@"; }\nrun node sub/verify.js',
    'function go_on {\n node sub/verify.js\n}\ngo_on',
    'go_on() { node sub/verify.js; }; go_on',
    'node < sub/verify.js',
    'cat sub/verify.js | node',
    'sh <<EOF\nnode sub/verify.js\nEOF',
    'node \\\n  sub/verify.js # why',
    'eval "node sub/verify.js"',
    'node "$(git rev-parse --show-toplevel)/sub/verify.js"',
    'node "$WHEREVER/sub/verify.js"',
    'node /home/someone/project/sub/verify.js',
    'npx c8 --reporter text node sub/verify.js',
    './sub/verify.js',
  ])('follows %j', async (command) => {
    expect(await reaches(command, { 'other/x': '' })).toBe(true);
  });

  test.each([
    'echo node sub/verify.js',
    'true # node sub/verify.js',
    'cat <<EOF\nnode sub/verify.js\nEOF',
    "echo '$(node sub/verify.js)'",
    '(cd sub); node verify.js',
    'node other.js sub/verify.js',
  ])('does not take %j for a run', async (command) => {
    expect(await reaches(command)).toBe(false);
  });

  test.each([
    ['node "$(dirname "$0")/../sub/verify.js"'],
    ['cd "$(dirname "${BASH_SOURCE[0]}")/../sub"\nnode verify.js'],
    ['HERE="$(cd "$(dirname "$0")" && pwd)"\n. "$HERE/lib.sh"\nnode "$WHAT"'],
    ['cd "${0%/*}/.."; node "$@"'],
  ])('follows a script that says %j', async (script) => {
    const files = { 'ci/all.sh': script, 'ci/lib.sh': 'WHAT=sub/verify.js' };
    expect(await reaches('sh ci/all.sh sub/verify.js', files)).toBe(true);
  });

  test.each([
    ['node check.js', "const { execSync } = require('child_process');\nexecSync('node sub/verify.js');"],
    [
      'node check.js',
      "import { spawnSync } from 'node:child_process';\nspawnSync(process.execPath, ['sub/verify.js']);",
    ],
    ['python check.py', 'import subprocess\nsubprocess.run(["node", "sub/verify.js"], check=True)'],
  ])('follows what `%s` starts', async (command, script) => {
    expect(await reaches(command, { [command.split(' ')[1]]: script })).toBe(true);
  });
});

describe('package scripts', () => {
  const run = 'node sub/verify.js';
  const sub = { 'sub/package.json': json({ name: '@x/sub', scripts: { test: 'node verify.js' } }) };
  const workspace = {
    ...scripts({}, { workspaces: ['s*', 'other'] }),
    ...sub,
    'other/package.json': json({ name: 'other' }),
  };
  const pnpm = { ...scripts({}), ...sub, 'pnpm-workspace.yaml': 'packages:\n  - "**"\n' };
  test.each([
    ['npm test', scripts({ test: run })],
    ['npm t --silent', scripts({ pretest: run, test: 'true' })],
    ['npm run -s all', scripts({ all: 'npm run one', one: 'true', postone: run })],
    ['npm test -- sub/verify.js', scripts({ test: 'node' })],
    ['cd other && npm test', scripts({ test: run })],
    ['yarn unit', scripts({ unit: run })],
    ['pnpm exec node sub/verify.js', scripts({})],
    ['npm exec -- node sub/verify.js', scripts({})],
    ['node --run unit', scripts({ unit: run })],
    ['npm test', scripts({ test: 'run-s test:*', 'test:one': run })],
    ['npm --prefix sub test', sub],
    ['npm test --workspaces --if-present', workspace],
    ['npm test -w @x/sub', workspace],
    ['npm test --workspace=sub', workspace],
    ['yarn workspace @x/sub test', workspace],
    ['yarn workspaces foreach -A run test', workspace],
    ['turbo run test', workspace],
    ['pnpm -r test', pnpm],
    ['pnpm --filter "@x/*" run test', pnpm],
  ])('follows `%s`', async (command, files) => {
    expect(await reaches(command, files)).toBe(true);
  });

  test.each([
    ['npm test', scripts({ test: 'true', other: run })],
    ['npm test -w other', workspace],
  ])('`%s` runs no other script', async (command, files) => {
    expect(await reaches(command, files)).toBe(false);
  });
});

describe('make and just', () => {
  const run = 'node sub/verify.js';
  test.each([
    ['make', { Makefile: `.PHONY: all\nall: one\none:\n\t@${run}\n` }],
    ['make -j 2 test', { Makefile: 'NODE ?= node\nD := sub\ntest: ; $(NODE) ${D}/verify.js\n' }],
    ['make test', { Makefile: 'include mk/*.mk\n', 'mk/a.mk': `test:\n\t-${run}\n` }],
    ['make test', { Makefile: 'test:\n\t$(MAKE) -C sub\n', 'sub/Makefile': 'go: verify.js\n\tnode $<\n' }],
    [
      'make test',
      { Makefile: 'ALL = $(wildcard sub/*.js)\ntest:\n\tfor t in $(ALL); do \\\n\t  node $$t; \\\n\tdone\n' },
    ],
    ['make run-verify', { Makefile: 'run-%:\n\tnode sub/$*.js\n' }],
    ['make test', { Makefile: 'define go\nnode sub/$(1).js\nendef\ntest:\nifdef CI\n\t$(call go,verify)\nendif\n' }],
    ['make -f other.mk test F=verify', { 'other.mk': 'F = x\ntest:\n\tnode sub/$(F).js\n' }],
    ['just', { justfile: `all: one\n\none:\n    @${run}\n` }],
    ['just t verify', { Justfile: 'dir := "sub"\nalias u := t\nt name="x":\n  node {{dir}}/{{ name }}.js\n' }],
    [
      'just test',
      { justfile: "import 'more.just'\n", 'more.just': 'test:\n  #!/bin/sh\n  cd sub\n  node verify.js\n' },
    ],
  ])('follows `%s` in %j', async (command, files) => {
    expect(await reaches(command, files)).toBe(true);
  });

  test('other targets are not followed', async () => {
    expect(await reaches('make test', { Makefile: `test:\n\ttrue\nother:\n\t${run}\n` })).toBe(false);
    expect(await reaches('just test', { justfile: `test:\n  true\nother:\n  ${run}\n` })).toBe(false);
  });

  test.each([
    ['Makefile', 'edit'],
    ['local.mk', 'edit'],
    ['check', 'edit'],
    ['check/keep.txt', 'edit'],
    ['calc.c', 'product'],
    ['vendor/Makefile', 'product'],
  ])('for `make check`, writing %s is: %s', async (path, kind) => {
    const files = { Makefile: '-include local.mk\ncheck: calc.c\n\tcc calc.c && ./a.out\n', 'calc.c': '' };
    expect((await reportFor('make check', files, path, 'new')).kind).toBe(kind);
  });
});

describe('bad input', () => {
  const doubling = Array.from({ length: 60 }, (_, n) => `V${n + 1} = $(V${n}) $(V${n})`).join('\n');
  test.each([
    ['scripts that call each other', 'sh a.sh', { 'a.sh': 'sh b.sh x "$@"; sh b.sh y "$@"', 'b.sh': 'sh a.sh "$@"' }],
    ['package scripts that call each other', 'npm test', scripts({ test: 'npm run a', a: 'npm test' })],
    ['a makefile that includes itself', 'make', { Makefile: 'include Makefile\nA = $(A)\na: a\n\t$(A)\n\tmake\n' }],
    ['variables that double', 'make', { Makefile: `V0 = x\n${doubling}\na:\n\techo $(V60)\n` }],
    ['a justfile that imports itself', 'just a', { justfile: "import 'justfile'\na: a\n  just a\n" }],
    ['a malformed package.json', 'npm test', { 'package.json': '{' }],
    ['deep nesting', 'sh a.sh', { 'a.sh': '$(${"'.repeat(20_000) }],
    ['a huge script', 'sh a.sh', { 'a.sh': 'x=$x$x; echo "$x"\n'.repeat(70_000) }],
  ])('%s ends, and still finds the tests', async (_, command, files) => {
    expect((await reportFor(command, files, 'test/new.js', '')).kind).toBe('added_test');
  });

  test('any text may be a command, a script or a build file', async () => {
    const tokens =
      `sh node make just npm -C -w -m for in do done case esac cd find xargs a.sh a : := = % * ** [ ] { } {{ }}
      ( ) $( \${ $x $ " ' \` \\ | && ; << < > # .. / include define foreach , __proto__`.split(/\s+/);
    const text = fc
      .array(fc.constantFrom(...tokens, ' ', ' ', ' ', '\n', '\n\t'), { maxLength: 30, size: 'max' })
      .map((all) => all.join(''));
    await fc.assert(
      fc.asyncProperty(text, async (any) => {
        const files = { 'a.sh': any, Makefile: any, justfile: any, ...scripts({ test: any }), 'test/a.js': '' };
        const found = await checkFileChanges(
          `sh a.sh; make; just; npm test; ${any}`,
          ...change(files, { 'test/a.js': null }),
        );
        expect(found).toEqual([{ path: 'test/a.js', kind: 'edit' }]);
      }),
      { seed: 3, numRuns: 200 },
    );
  });
});
