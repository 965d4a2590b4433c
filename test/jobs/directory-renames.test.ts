import { expect } from 'vitest';
import { expectOutcome, NO_REPAIRS, PARTS, part, shellWorkers, taskOf, test } from '../support/world.ts';

const RENAME = `const { renameSync } = require('fs');
for (const name of ['notes', 'web app/.src/inner', 'web app/node_modules/tool']) renameSync(name, name + '.old');`;

test('a check can rename directories, and is not taken to have written what they hold', async ({ world }) => {
  world.init({
    ...PARTS,
    '.gitignore': 'node_modules/\n',
    'rename.cjs': RENAME,
    'web app/package.json': '{}',
    'web app/.src/inner/file': '',
    'web app/node_modules/tool/index.js': '',
  });
  const before = world.fingerprint();
  const checks = ['node rename.cjs && test -f notes.old/readme && sh check.sh a'];
  const task = taskOf([part('a', { checks })]);
  const status = expectOutcome(await world.run(task, shellWorkers()), 'verified');
  expect(status.checks).toMatchObject([{ base: 'failed', result: 'passed' }]);

  const strays = shellWorkers({ a: 'echo ready | tee parts/a parts/b' });
  expectOutcome(await world.run(task, strays, NO_REPAIRS), 'refuted', { a: 'outside_lease' });
  expect(world.fingerprint()).toBe(before);
});
