import { join } from 'node:path';
import { packageFile } from '../../src/support/installation.ts';
import { replaceProgram } from '../support/elsewhere.ts';
import { accepts, done } from '../support/model.ts';

export const testOf = (name, actual, expected) =>
  `\ntest('${name}', () => {\n  assert.equal(${actual}, ${expected});\n});\n`;
export const testsOf = (module, names, ...tests) =>
  `import assert from 'node:assert/strict';\nimport test from 'node:test';\nimport { ${names} } from '../src/${module}.js';\n${tests.join('')}`;
export const append = (path, text) => `cat >> ${path} <<'EOF'\n${text}EOF`;

/** The project of every example in the manual. Its `total` throws for an empty cart. */
const SHOP = {
  'package.json': '{ "name": "shop", "type": "module", "scripts": { "test": "node --test" } }\n',
  '.gitignore': 'node_modules\n',
  'README.md': '# shop\n',
  'src/price.js': `export const total = (prices) => prices.reduce((sum, price) => sum + price);

export const format = (cents) => '$' + (cents / 100).toFixed(2);
`,
  'test/price.test.js': testsOf(
    'price',
    'format, total',
    testOf('adds up prices', 'total([100, 250])', 350),
    testOf('formats cents', 'format(350)', "'$3.50'"),
  ),
};

/** About what one request of Codex costs: all its instructions at first, and then only what is new. */
const usageAt = (request) => ({ input: 9000 + 400 * request, cached: request && 8600 + 400 * request, output: 200 });

/** An agent's last message. */
export const says = (summary, commit = summary.replace(/\.$/, '')) => done({ summary, commit });

/**
 * Makes the project, puts `fak` on the PATH and points Codex at a scripted model, so that the manual's commands run as
 * they are written. Gives a function that sets the model's next answers for each item, rival, assignment or role.
 */
export async function openShop(world) {
  world.init(SHOP);
  const fak = [process.execPath, '-r', packageFile('test/manual/as-terminal.cjs'), packageFile('bin/fak.js')];
  replaceProgram(world, 'fak', `NO_COLOR=1 exec '${fak.join("' '")}' "$@"`);
  const answers = {};
  const asked = {};
  function answer({ who, headers }) {
    const agent = headers['x-fak-item'] ?? headers['x-fak-rival'] ?? who;
    const step = answers[agent]?.shift();
    if (!step) throw new Error(`the scene has no answer for ${agent}`);
    asked[agent] = (asked[agent] ?? -1) + 1;
    return { usage: usageAt(asked[agent]), ...(typeof step === 'function' ? step() : step) };
  }
  function script(more) {
    Object.assign(answers, more);
    for (const agent of Object.keys(more)) delete asked[agent];
  }
  const { url } = await world.model({
    anyone: [answer],
    reviewer: [{ ...accepts, usage: { input: 4600, output: 60 } }],
  });
  const config = `model = "gpt-5.5"\nopenai_base_url = "${url}"\n`;
  world.write({ [join(world.home, '.codex/config.toml')]: config });
  return { url, config, script };
}
