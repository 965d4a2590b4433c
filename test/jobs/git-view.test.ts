import { describe, expect } from 'vitest';
import { test } from '../support/world.ts';
import { change, expectVerdict, verify } from '../verify/tests/calc.ts';

const FILES = { 'src/a': 'one\n', 'made/a': 'one\n' };
const CLEAN_TREE = {
  'git diff --exit-code': true,
  'git diff --exit-code HEAD': true,
  'git diff --quiet HEAD -- src': true,
  'test -z "$(git status --porcelain)"': true,
};

/** Verifies the working tree under all these checks at once, and asserts which of them pass on the result. */
async function expectPasses(world, expected) {
  const ran = await verify(world, ...Object.keys(expected).map((command) => ['--check', command]));
  const passes = Object.fromEntries(ran.json.checks.map(({ command, result }) => [command, result === 'passed']));
  expect(passes).toEqual(expected);
  return ran;
}

describe.concurrent('what git shows a check', () => {
  test('one that wants a clean tree passes on good work, unless the check itself changes a file', async ({ world }) => {
    change(world.init(FILES), 'echo two > src/a; echo new > src/b');
    await expectPasses(world, { ...CLEAN_TREE, 'cp src/a made/a; git diff --exit-code HEAD': false });
  });

  test('so does one that asks for the status of a path', async ({ world }) => {
    change(world.init(FILES), 'echo two > src/a');
    await expectPasses(world, { 'test -z "$(git status --porcelain src)"': true });
  });

  test('one that looks at the changes finds a fault in them, staged or as commits', async ({ world }) => {
    change(world.init(FILES), 'git checkout -qb work', "echo 'DEBUG ' > src/b");
    await expectPasses(world, {
      '! git diff --cached | grep DEBUG': false,
      'git diff --check HEAD': false,
      'for file in $(git diff --cached --name-only); do ! grep DEBUG "$file" || exit 1; done': false,
      '! git diff main...HEAD | grep DEBUG': false,
      '! git diff main...HEAD | grep TODO': true,
    });
  });

  test('one that fails on the base only for want of a change is no proof', async ({ world }) => {
    change(world.init(FILES), 'echo true > src/b.sh');
    const ran = await expectPasses(world, { 'git diff --name-only HEAD | grep "[.]sh$" | xargs sh -n': true });
    expectVerdict(ran, 'unverified');
  });
});
