import { createServer } from 'node:net';
import { expect } from 'vitest';
import { TestList } from '../../../src/verify/records.ts';
import { taskOf } from '../../support/world.ts';

export const NODE_TEST = ['--check', 'node --test'];

/** A node:test file that has the product as `calc`. Each entry is a test's name and its body. */
export const suite = (tests, head = '') => `const assert = require('node:assert');
const test = require('node:test');
const calc = require('../src/calc.js');
${head}
${Object.entries(tests)
  .map(([name, body]) => `test(${JSON.stringify(name)}, async (t) => {\n  ${body}\n});\n`)
  .join('')}`;

export const ADDS = { adds: 'assert.equal(calc.add(2, 3), 5);' };
export const DOUBLES = { doubles: 'assert.equal(calc.double(4), 8);' };
export const HALVES = { halves: 'assert.equal(calc.half(4), 2);' };

/** `adds` is red until FIX, and `doubles` is green until BREAK. `node --test` is the project's check. */
export const CALC = {
  'fak.yaml': 'checks: [node --test]\n',
  'src/calc.js': 'exports.add = (a, b) => a - b;\nexports.double = (a) => a * 2;\n',
  'test/calc.test.js': suite({ ...ADDS, ...DOUBLES }),
};
export const GREEN_CALC = { ...CALC, 'src/calc.js': CALC['src/calc.js'].replace('a - b', 'a + b') };

export const FIX = "sed -i 's/a - b/a + b/' src/calc.js";
export const BREAK = "sed -i 's/a \\* 2/a * 3/' src/calc.js";
export const ADD_HALF = "echo 'exports.half = (a) => a / 2;' >> src/calc.js";
export const COMMENT = "echo '// A comment.' >> src/calc.js";

/** A script that writes a file. */
export const writes = (path, text) => `mkdir -p "$(dirname ${path})"; cat > ${path} <<'END'\n${text}\nEND`;

export const solo = (more) => taskOf([{ id: 'work', text: 'Work on calc.', write: ['.'], ...more }]);

/** Makes a change in the working tree with these scripts. */
export const change = (world, ...scripts) => world.sh(scripts.join('\n'));

export const verify = (world, ...flags) => world.fak(['verify', '--json', ...flags]);

/** Asserts a verification's verdict, exit code and proof, and returns it. */
export function expectVerdict({ code, json, stderr }, verdict, proof = null) {
  const story = `${stderr}\n${json?.outcome.reason}\n${JSON.stringify(json?.checks, null, 1)}`;
  expect({ code, ...json?.outcome }, story).toMatchObject({
    code: { verified: 0, refuted: 5, unverified: 6 }[verdict],
    verdict,
    proof,
  });
  return json;
}

/** The lists of the first check's tests that are not empty, without the tests' files. */
export function listsOf({ checks: [{ tests }] }) {
  const filled = TestList.options.filter((list) => tests[list].length > 0);
  return Object.fromEntries(filled.map((list) => [list, tests[list].map((name) => name.replace(/^\S+: /, '')).sort()]));
}

/**
 * A service on loopback, so that a test can give different answers on one tree without chance. `passes` gets what was
 * asked and how often it has been, from 1. `assertion` is for a test, and `check` is a whole check with no tests.
 */
export async function startService(onTestFinished, passes) {
  const counts = {};
  const server = createServer((socket) => {
    socket.on('error', () => {});
    socket.once('data', async (data) => {
      const asked = String(data).trim();
      counts[asked] = (counts[asked] ?? 0) + 1;
      socket.end((await passes(asked, counts[asked])) ? 'yes\n' : 'no\n');
    });
  });
  await new Promise((listening) => server.listen(0, '127.0.0.1', listening));
  onTestFinished(() => server.close());
  const { port } = server.address();
  return {
    counts,
    flags: ['--allow-port', String(port)],
    assertion: (expression) => `const socket = require('node:net').connect(${port}, '127.0.0.1');
  socket.write(${expression});
  const [answer] = await require('node:events').once(socket, 'data');
  assert.equal(String(answer), 'yes\\n');`,
    check: `exec 3<>/dev/tcp/127.0.0.1/${port}; echo check >&3; read -r answer <&3; test "$answer" = yes`,
  };
}

/** An expression for a test that tells the trees apart: `result` once the work has added `half`, else `base`. */
export const WHICH_TREE = "calc.half ? 'result' : 'base'";
