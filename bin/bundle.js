import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import { Script } from 'node:vm';

export const BUNDLE = fileURLToPath(new URL('../dist/fak.cjs', import.meta.url));
export const CODE_CACHE = `${BUNDLE}.cache`;

/** Loads the bundle with the code that the build compiled. Another Node version ignores that code and compiles afresh. */
export function loadBundle() {
  const script = new Script(`(function (module, require, bundleUrl) {${readFileSync(BUNDLE, 'utf8')}\n})`, {
    filename: BUNDLE,
    cachedData: existsSync(CODE_CACHE) ? readFileSync(CODE_CACHE) : undefined,
  });
  const module = { exports: {} };
  script.runInThisContext()(module, createRequire(BUNDLE), new URL('../dist/fak.cjs', import.meta.url).href);
  return { script, exports: module.exports };
}
