const { existsSync, readFileSync } = require('node:fs');
const { join } = require('node:path');
const { Script } = require('node:vm');

const BUNDLE = join(__dirname, '../dist/fak.cjs');
const CODE_CACHE = `${BUNDLE}.cache`;

/** Takes the code that the build compiled. Another version of Node ignores that code and compiles afresh. */
function compileBundle() {
  return new Script(readFileSync(BUNDLE, 'latin1'), {
    filename: BUNDLE,
    cachedData: existsSync(CODE_CACHE) ? readFileSync(CODE_CACHE) : undefined,
  });
}

module.exports = { BUNDLE, CODE_CACHE, compileBundle };
