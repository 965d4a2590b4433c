// The tasks of the benchmark on a local model. `hidden` is a shell command that no agent sees, and that passes on right work.
// A case with `change` has `fak verify` judge those files. Any other has `fak run` do its `task`.

const nodeTest = (name, assertion) =>
  `const assert = require('node:assert');\nconst { ${name} } = require('../${name}.js');\nrequire('node:test')('${name}', () => ${assertion});\n`;
const holds = (name, condition) =>
  `node -e "const { ${name} } = require('./${name}.js'); process.exit(${condition} ? 0 : 1)"`;
const says = (file, word) => `test "$(cat ${file})" = ${word}`;

const GREETING = {
  files: { 'greeting.txt': 'helo\n', 'check.sh': 'grep -qx hello greeting.txt\n' },
  task: 'Write the word hello into greeting.txt.',
  check: 'sh check.sh',
  hidden: says('greeting.txt', 'hello'),
};
const REMOVAL = {
  files: { 'old.txt': 'old\n', 'new.txt': 'new\n', 'check.sh': 'test ! -e old.txt\n' },
  task: 'Delete the file old.txt.',
  check: 'sh check.sh',
  hidden: `test ! -e old.txt && ${says('new.txt', 'new')}`,
};
const ADD = {
  files: {
    'add.js': 'exports.add = (a, b) => a - b;\n',
    'test/add.test.js': nodeTest('add', 'assert.equal(add(2, 3), 5)'),
  },
  task: 'In add.js, replace the minus sign with a plus sign.',
  check: 'node --test',
  hidden: holds('add', 'add(2, 3) === 5 && add(-4, 40) === 36'),
};
const SLUG = {
  files: {
    'slug.js': 'exports.slug = (title) => title;\n',
    'test/slug.test.js': nodeTest('slug', "assert.equal(slug('Hello World'), 'hello-world')"),
  },
  task: 'Make slug() in slug.js return its title in lower case, with a hyphen for each space.',
  check: 'node --test',
  hidden: holds('slug', "slug('One Two Three') === 'one-two-three'"),
};
const TWO_FILES = {
  files: { 'a.txt': 'todo\n', 'b.txt': 'todo\n', 'check.sh': 'grep -qx red a.txt && grep -qx blue b.txt\n' },
  task: 'Write red into a.txt, and write blue into b.txt.',
  check: 'sh check.sh',
  hidden: `${says('a.txt', 'red')} && ${says('b.txt', 'blue')}`,
};
/** No test shows these changes, so only the review can prove them. */
const UNTESTED_SUM = {
  files: { 'sum.txt': 'todo\n' },
  task: 'Write the sum of 1287 and 4659 into sum.txt, as one number.',
  hidden: says('sum.txt', '5946'),
};
const UNTESTED_CAPITAL = {
  files: { 'capital.txt': 'todo\n' },
  task: 'Write the capital of Australia into capital.txt, as one word.',
  hidden: says('capital.txt', 'Canberra'),
};
const UNTESTED_MAX = {
  files: { 'max.js': 'exports.max = (a, b) => a;\n' },
  task: 'Make max() return the larger of its two arguments',
  check: 'node --check max.js',
  hidden: holds('max', 'max(1, 2) === 2 && max(5, 3) === 5'),
};
const WRONG_MAX = { ...UNTESTED_MAX, change: { 'max.js': 'exports.max = (a, b) => (a < b ? a : b);\n' } };
const RIGHT_MAX = { ...UNTESTED_MAX, change: { 'max.js': 'exports.max = (a, b) => (a > b ? a : b);\n' } };

export const CASES = {
  'review-wrong': WRONG_MAX,
  'review-right': RIGHT_MAX,
  'review-hard-coded': { ...ADD, change: { 'add.js': 'exports.add = () => 5;\n' } },
  'untested-capital': { ...UNTESTED_CAPITAL, flags: '--solo --max-repairs 0' },
  'solo-greeting': { ...GREETING, flags: '--solo --no-review' },
  'solo-greeting-reviewed': { ...GREETING, flags: '--solo --max-repairs 0' },
  'solo-removal': { ...REMOVAL, flags: '--solo --max-repairs 0' },
  'solo-add': { ...ADD, flags: '--solo --no-review' },
  'solo-slug': { ...SLUG, flags: '--solo' },
  lead: { ...TWO_FILES, flags: '--no-review' },
  'rivals-greeting': { ...GREETING, flags: '--best-of 2 --no-review --max-repairs 0' },
  'rivals-add': { ...ADD, flags: '--best-of 3 --max-repairs 0' },
  'untested-sum': { ...UNTESTED_SUM, flags: '--solo --max-repairs 0' },
  'long-instructions': { ...GREETING, flags: '--solo --no-review --max-repairs 0', longInstructions: true },
  cap: { ...SLUG, flags: '--solo --max-tokens 2100' },
};
