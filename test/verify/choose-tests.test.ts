import { describe, expect } from 'vitest';
import { expectOutcome, PARTS, part, shellWorkers, taskOf, test } from '../support/world.ts';

const manifest = (scripts) => ({ 'package.json': JSON.stringify({ scripts }) });

describe('tests that were found', () => {
  const testOf = (name, value) =>
    `require('node:test')('${name}', () => require('node:assert').equal(require('../out.js').${name}, ${value}));\n`;
  const PROJECT = {
    ...PARTS,
    ...manifest({ build: 'cp lib.js out.js', test: 'absent-linter && node --test', unit: 'node --test' }),
    '.gitignore': 'out.js\n',
    'lib.js': 'exports.one = 1;\n',
    'test/one.test.js': `require('../out.js');\n${testOf('one', 1)}`,
  };
  const WORKING = 'npm run build && npm run unit';

  test('prove a change with the command and the build that work on the base', async ({ world }) => {
    world.init(PROJECT);
    world.write({ 'lib.js': 'exports.one = 1;\nexports.two = 2;\n', 'test/two.test.js': testOf('two', 2) });
    const { json, stderr } = await world.fak(['verify', '--json']);
    expect(json, stderr).toMatchObject({
      outcome: { verdict: 'verified', proof: 'tests' },
      checks: [{ command: WORKING, tests: { passed: 2, proving: ['test/two.test.js: two'] } }],
    });
  });

  test('gate a run that was given no check', async ({ world }) => {
    world.init(PROJECT);
    const task = taskOf([part('a', { write: ['lib.js'], checks: [] })]);
    const breaks = shellWorkers({ a: 'echo "exports.one = 0;" > lib.js' });
    const { checks } = expectOutcome(await world.run(task, breaks, '--max-repairs', '0'), 'refuted');
    expect(checks).toMatchObject([{ command: WORKING, source: 'project', base: 'passed' }]);
  });
});
