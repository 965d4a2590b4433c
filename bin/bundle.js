import { existsSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { Script } from 'node:vm';

export const BUNDLE_URL = new URL('../dist/fak.cjs', import.meta.url);
export const BUNDLE = fileURLToPath(BUNDLE_URL);
export const CODE_CACHE = `${BUNDLE}.cache`;

/** Takes the code that the build compiled. Another version of Node ignores that code and compiles afresh. */
export function compileBundle() {
  return new Script(`(function (module, require, bundleUrl) {${readFileSync(BUNDLE, 'utf8')}\n})`, {
    filename: BUNDLE,
    cachedData: existsSync(CODE_CACHE) ? readFileSync(CODE_CACHE) : undefined,
  });
}
