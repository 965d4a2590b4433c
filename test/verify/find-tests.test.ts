import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, vi } from 'vitest';
import { findTests, projectIn } from '../../src/verify/find-tests.ts';
import { test } from '../support/world.ts';

const manifest = (scripts) => ({ 'package.json': JSON.stringify({ scripts }) });
const PLAIN_TEST = 'def test_a(): pass';
const CMAKE = 'option(A_BUILD_TESTS "" OFF)\noption(A_FUZZ_TESTS "" OFF)\noption(A_TESTS "" ON)\ninclude(CTest)\n';

describe('the commands that a project suggests', () => {
  test.for([
    ['a lock file', 'npm pnpm', { ...manifest({ test: 'vitest' }), 'pnpm-lock.yaml': '' }, [['pnpm test', 'npm test']]],
    ['a lock file of a missing tool', 'npm', { ...manifest({ test: 'jest' }), 'yarn.lock': '' }, [['npm test']]],
    ["npm's placeholder", 'npm', manifest({ test: 'echo "Error: no test specified" && exit 1' }), []],
    ['AVA', 'npm', manifest({ test: 'xo && c8 ava --serial && tsd' }), [['npm test'], ['npx ava --tap --serial']]],
    ['AVA that prints TAP', 'npm', manifest({ test: 'ava --tap' }), [['npm test']]],
    ['a name that only starts like AVA', 'npm', manifest({ test: 'avail' }), [['npm test']]],
    [
      'a script that lints first',
      'npm',
      manifest({ pretest: 'lint', test: 'mocha', 'test:unit': 'mocha', 'test:watch': 'mocha -w' }),
      [['npm test', 'npm run test:unit', 'npm test --ignore-scripts']],
    ],
    [
      'a virtual environment',
      'python3',
      { 'tests/test_a.py': PLAIN_TEST, '.venv/pyvenv.cfg': '' },
      [['.venv/bin/python -m pytest']],
    ],
    [
      'a uv.lock and no uv',
      'python3 pytest',
      { 'tests/unit/test_a.py': `import unittest\n${PLAIN_TEST}`, 'uv.lock': '' },
      [['python3 -m pytest', 'pytest']],
    ],
    [
      'unittest in a package',
      'python3',
      { 'setup.py': '', 'a/tests/__init__.py': '', 'a/tests/test_a.py': 'import unittest' },
      [['python3 -m unittest discover -s a/tests -t .', 'python3 -m pytest']],
    ],
    [
      'Python in src/',
      'python3',
      { 'src/a/__init__.py': '', 'test_a.py': PLAIN_TEST },
      [['PYTHONPATH=src:$PYTHONPATH python3 -m pytest', 'python3 -m pytest']],
    ],
    ['RSpec', 'bundle rspec', { Gemfile: '', 'spec/a/a_spec.rb': '' }, [['bundle exec rspec', 'rspec']]],
    ['RSpec and no Bundler', 'rspec', { Gemfile: '', 'spec/a_spec.rb': '' }, [['rspec']]],
    ['Rake', 'rake', { Rakefile: 'Rake::TestTask.new', 'test/test_a.rb': '' }, [['rake test']]],
    [
      "minitest's specs",
      'rake rspec',
      { Rakefile: 'task "spec" do', 'spec/spec_helper.rb': "require 'minitest'" },
      [['rake spec', 'rake test']],
    ],
    ['Gradle and no wrapper', 'gradle', { 'build.gradle.kts': '' }, [['gradle --offline test']]],
    [
      'CMake',
      'cmake make',
      { 'CMakeLists.txt': CMAKE, Makefile: 'test:' },
      [[expect.stringMatching(/^cmake -S \. -B \S+ -DA_BUILD_TESTS=ON && cmake --build .* && ctest /), 'make test']],
    ],
    ['CMake with no tests', 'cmake', { 'CMakeLists.txt': 'project(a)' }, []],
    [
      'two languages',
      'make',
      { 'go.mod': '', 'Cargo.toml': '', Makefile: 'test:' },
      [['go test ./...'], ['cargo test']],
    ],
    ['make', 'make', { Makefile: 'test-all:\ntest := 1\ncheck: build\n' }, [['make check']]],
    ['just', 'just', { justfile: 'test *args:\n  true\n' }, [['just test']]],
  ])('%s', async ([, installed, files, commands], { world, onTestFinished }) => {
    world.write(files);
    for (const program of installed.split(' ')) writeFileSync(join(world.home, program), '', { mode: 0o755 });
    vi.stubEnv('PATH', world.home);
    onTestFinished(() => void vi.unstubAllEnvs());
    const guesses = await findTests(projectIn(world.repo));
    expect(guesses.map(({ check, fallbacks }) => [check, ...fallbacks])).toEqual(commands);
  });
});
