import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';

const printed = (script) => {
  const { status, stdout } = spawnSync('sh', ['-c', script], { encoding: 'utf8', cwd: '/' });
  return status === 0 ? stdout.trim() : undefined;
};
const onSystemPath = (script) => printed(`PATH=/usr/local/bin:/usr/bin:/bin; ${script}`) !== undefined;

const RUST = `${printed('rustc --print sysroot')}/bin`;
/** Tests run with a home of their own, where rustup would find no toolchain. */
export const TOOLCHAINS = [RUST];

const manifest = (more) => `${JSON.stringify({ name: 'sums', version: '1.0.0', ...more }, null, 2)}\n`;

// In each project `add` subtracts, so that its check is red. `fix` mends it, and `zero` adds a test that
// passes either way and runs first. `source` is the product's file.
const shell = {
  runner: 'sh',
  files: {
    'src/sums.sh': 'add() { echo $(($1 - $2)); }\n',
    'src/motto': 'Count on us.\n',
    'check.sh': 'for test in test/*.sh; do . "./$test"; done\n',
    'gate.sh': '! grep -r DEBUG src\n',
    'test/sums.sh': '. ./src/sums.sh\n[ "$(add 2 3)" = "$(cat test/expected)" ] || exit 1\n',
    'test/expected': '5\n',
  },
  check: 'sh check.sh',
  fix: "sed -i 's/ - / + /' src/sums.sh",
};

const node = {
  runner: 'node:test',
  files: {
    'package.json': manifest({ scripts: { test: 'node --test' } }),
    'src/sums.js': 'exports.add = (a, b) => a - b;\n',
    'test/sums.test.js': `const assert = require('node:assert');
const test = require('node:test');
const { add } = require('../src/sums.js');
test('adds', () => {
  assert.equal(add(2, 3), 5);
});
`,
  },
  check: 'node --test',
  source: 'src/sums.js',
  zero: `sed -i "s/^test('adds'/test('zero', () => assert.equal(add(2, 0), 2));\\n&/" test/sums.test.js`,
  fix: "sed -i 's/a - b/a + b/' src/sums.js",
};

const unittest = {
  runner: 'unittest',
  installed: onSystemPath('python3 -V'),
  files: {
    'sums.py': 'def add(a, b):\n    return a - b\n',
    'test_sums.py': `import unittest
import sums

class Sums(unittest.TestCase):
    def test_adds(self):
        self.assertEqual(sums.add(2, 3), 5)
`,
  },
  check: 'python3 -m unittest',
  source: 'sums.py',
  zero: "sed -i 's/^    def test_adds/    def test_a_zero(self):\\n        self.assertEqual(sums.add(2, 0), 2)\\n\\n&/' test_sums.py",
  fix: "sed -i 's/a - b/a + b/' sums.py",
};

export const PROJECTS = {
  shell,
  node,
  unittest,
  make: {
    ...shell,
    runner: 'make',
    installed: onSystemPath('make -v'),
    files: { ...shell.files, Makefile: 'verify:\n\tsh check.sh\n' },
    check: 'make verify',
  },
  npm: { ...node, runner: 'npm', check: 'npm test' },
  vitest: {
    ...node,
    runner: 'Vitest',
    files: {
      'package.json': manifest({ type: 'module' }),
      'src/sums.js': 'export const add = (a, b) => a - b;\n',
      'test/sums.test.js': "import { add } from '../src/sums.js';\ntest('adds', () => expect(add(2, 3)).toBe(5));\n",
    },
    check: 'vitest run --globals --pool threads',
    zero: undefined,
  },
  pytest: {
    ...unittest,
    runner: 'pytest',
    installed: onSystemPath('python3 -c "import pytest"'),
    files: {
      'sums.py': unittest.files['sums.py'],
      'pyproject.toml': '[project]\nname = "sums"\nversion = "1.0.0"\n',
      'test_sums.py': `from sums import add

def test_zero():
    assert add(2, 0) == 2

def test_adds():
    assert add(2, 3) == 5
`,
    },
    check: 'python3 -m pytest -q',
    zero: undefined,
  },
  go: {
    runner: 'Go',
    installed: onSystemPath('go version'),
    files: {
      'go.mod': 'module sums\n\ngo 1.19\n',
      'sums.go': 'package sums\n\nfunc Add(a, b int) int { return a - b }\n',
      'sums_test.go': `package sums

import "testing"

func TestAdds(t *testing.T) {
	if Add(2, 3) != 5 {
		t.Fatal("wrong sum")
	}
}
`,
    },
    check: 'go test -vet=off ./...',
    source: 'sums.go',
    zero: "sed -i 's/^func TestAdds/func TestZero(t *testing.T) { Add(2, 0) }\\n\\n&/' sums_test.go",
    fix: "sed -i 's/a - b/a + b/' sums.go",
  },
  cargo: {
    runner: 'Cargo',
    installed: existsSync(`${RUST}/cargo`),
    files: {
      '.gitignore': 'target\nCargo.lock\n',
      'Cargo.toml': '[package]\nname = "sums"\nversion = "1.0.0"\nedition = "2021"\n',
      'src/lib.rs': `pub fn add(a: i32, b: i32) -> i32 { a - b }

#[cfg(test)]
mod tests {
    #[test]
    fn adds() { assert_eq!(super::add(2, 3), 5); }
}
`,
    },
    check: 'cargo test --lib --offline',
    source: 'src/lib.rs',
    fix: "sed -i 's/a - b/a + b/' src/lib.rs",
  },
  rspec: {
    runner: 'RSpec',
    installed: onSystemPath('command -v rspec'),
    files: {
      'lib/sums.rb': 'def add(a, b)\n  a - b\nend\n',
      'spec/sums_spec.rb': `require 'sums'
RSpec.describe 'add' do
  it('adds') { expect(add(2, 3)).to eq 5 }
end
`,
    },
    check: 'rspec',
    source: 'lib/sums.rb',
    zero: `sed -i "s/^  it('adds'/  it('keeps') { expect(add(2, 0)).to eq 2 }\\n&/" spec/sums_spec.rb`,
    fix: "sed -i 's/a - b/a + b/' lib/sums.rb",
  },
  ctest: {
    runner: 'ctest',
    installed: onSystemPath('command -v ctest && command -v cc'),
    files: {
      'sums.c': '#include <stdlib.h>\nint add(int a, int b) { return a - b; }\n',
      'test/sums.c': 'int add(int a, int b);\nint main(void) { return add(2, 3) != 5; }\n',
      'CTestTestfile.cmake': 'add_test(adds ./adds)\n',
    },
    check: 'cc sums.c test/sums.c -o adds && ctest',
    source: 'sums.c',
    fix: "sed -i 's/a - b/a + b/' sums.c",
  },
};
