import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { packageFile } from '../src/support/installation.ts';

const doc = (name) => readFileSync(packageFile('docs', name), 'utf8');

const sources = new Map(
  readdirSync(packageFile('src'), { recursive: true, encoding: 'utf8' })
    .filter((path) => path.endsWith('.ts'))
    .map((path) => [path, readFileSync(packageFile('src', path), 'utf8')]),
);
/** Imports of types and lazy imports count too. */
const importsOf = (file) =>
  [...sources.get(file).matchAll(/(?:from |import\()'(\.[^']+\.ts)'/g)].map(([, target]) =>
    join(dirname(file), target),
  );

test('imports point down the list in docs/architecture.md', () => {
  const layers = [...doc('architecture.md').matchAll(/^\| `src\/(\w+)` /gm)].map(([, folder]) => folder);
  const depth = (path) => layers.indexOf(path.split('/')[0]);
  const upward = [...sources.keys()].flatMap((file) =>
    importsOf(file)
      .filter((target) => depth(file) < 0 || depth(target) < depth(file))
      .map((target) => `${file} imports ${target}`),
  );
  expect(upward).toEqual([]);
});

test('no import runs in a circle', () => {
  const circles = [];
  const visited = new Set();
  const visit = (file, trail) => {
    if (trail.includes(file)) circles.push([...trail.slice(trail.indexOf(file)), file].join(' → '));
    if (visited.has(file)) return;
    visited.add(file);
    for (const target of importsOf(file)) visit(target, [...trail, file]);
  };
  for (const file of sources.keys()) visit(file, []);
  expect(circles).toEqual([]);
});

test('only the front ends and src/view print for the user, or use what they word', () => {
  const isWording = (path) => /^(cli|mcp|web|view)\//.test(path);
  // The hooks are the text of programs that the agent runs.
  const others = [...sources.keys()].filter((file) => !isWording(file) && !/^gateway\/.*hook\.ts$/.test(file));
  expect(others.filter((file) => /process\.std(out|err)|console\./.test(sources.get(file)))).toEqual([]);
  expect(others.filter((file) => importsOf(file).some(isWording))).toEqual([]);
});

test('operations leave signals, standard input and command lines to the front end', () => {
  const operations = [...sources].filter(([file]) => file.startsWith('app/'));
  const offending = operations.filter(([, text]) => /process\.(on|once|stdin|exit)\b|`fak [a-z]/.test(text));
  expect(offending.map(([file]) => file)).toEqual([]);
});

test('each source file that docs/architecture.md names exists', () => {
  const named = [...doc('architecture.md').matchAll(/`([\w/-]+\.ts)`/g)].map(([, path]) => path);
  expect(named.filter((path) => !sources.has(path) && !sources.has(`verify/${path}`))).toEqual([]);
});
