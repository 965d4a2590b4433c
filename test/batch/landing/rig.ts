import { chmodSync } from 'node:fs';
import { resolve } from 'node:path';
import { complete, expectOutcome, part, shellWorkers, taskOf } from '../../support/world.ts';

export const land = (world, ...flags) => world.ultracode('land', '--json', ...flags);

/** The user commits these files, and nothing else that they have changed. Returns the commit. */
export function commit(world, files, message = 'Go on meanwhile') {
  world.write(files);
  world.git('add', '--', ...Object.keys(files));
  world.git('commit', '-q', '--no-verify', '-m', message, '--', ...Object.keys(files));
  return world.git('rev-parse', 'HEAD');
}

export function script(world, path, text) {
  world.write({ [path]: `#!/bin/sh\n${text}\n` });
  chmodSync(resolve(world.repo, path), 0o755);
}

/** A verified run that completes one part, and may do more anywhere. */
export async function completed(world, id, { also = '', others = {}, flags = [] } = {}) {
  const workers = shellWorkers({ [id]: `${complete(id)}\n${also}`, ...others });
  return expectOutcome(await world.run(taskOf([part(id, { write: ['.'] })]), workers, flags), 'verified');
}

const HEADER = `const test = require('node:test');
const assert = require('node:assert');
const calc = require('./calc.js');
`;
export const equal = (name, actual, expected) => `test('${name}', () => assert.equal(${actual}, ${expected}));\n`;
export const testFile = (...tests) => HEADER + tests.join('');
export const ADDS = equal('adds', 'calc.add(1, 2)', 3);
export const NEGATIVE = equal('negative', 'calc.add(-1, 2)', 1);

/** `add` is wrong for negative numbers, which no test shows yet. */
export const CALC = {
  'calc.js': 'exports.add = (a, b) => Math.abs(a) + b;\n\n\n\nexports.double = (a) => a * 2;\n',
  'calc.test.js': testFile(ADDS),
};
export const writes = (path, text) => `cat > ${path} <<'END'\n${text}END`;
export const FIX = "sed -i 's/Math.abs(a)/a/' calc.js";
