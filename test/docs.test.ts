import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { COMMANDS } from '../src/cli/commands.ts';
import { packageFile } from '../src/support/installation.ts';

const doc = (name) => readFileSync(packageFile('docs', name), 'utf8');

test('imports point down the list in docs/architecture.md', () => {
  const layers = [...doc('architecture.md').matchAll(/^\| `src\/(\w+)` /gm)].map(([, folder]) => folder);
  const depth = (path) => layers.indexOf(path.split('/')[0]);
  const files = readdirSync(packageFile('src'), { recursive: true, encoding: 'utf8' }).filter((path) =>
    path.endsWith('.ts'),
  );
  const upward = files.flatMap((file) =>
    [...readFileSync(packageFile('src', file), 'utf8').matchAll(/(?:from |import\()'(\.[^']+\.ts)'/g)]
      .map(([, target]) => join(dirname(file), target))
      .filter((target) => depth(file) < 0 || depth(target) < depth(file))
      .map((target) => `${file} imports ${target}`),
  );
  expect(upward).toEqual([]);
});

test('docs/commands.md has every command and every flag', async () => {
  const reference = doc('commands.md');
  const flags = await Promise.all(COMMANDS.map(async ([, , load]) => Object.keys((await load()).options)));
  const names = [...COMMANDS.map(([name]) => `fak ${name}`), ...new Set(flags.flat().map((flag) => `--${flag}`))];
  expect(names.filter((name) => !reference.includes(name))).toEqual([]);
});
