import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import { compileFunction } from 'node:vm';
import { build } from 'esbuild';

/** The exports of these modules, named from src/ and bundled as the product is: `await loadSource('gateway/audit.ts')`. */
export async function loadSource(...modules) {
  const { outputFiles } = await build({
    stdin: {
      contents: modules.map((path) => `export * from ${JSON.stringify(`./${path}`)};`).join('\n'),
      resolveDir: fileURLToPath(new URL('../src', import.meta.url)),
    },
    bundle: true,
    platform: 'node',
    format: 'cjs',
    write: false,
    supported: { 'dynamic-import': false },
    define: { 'import.meta.url': JSON.stringify(new URL('../dist/fak.cjs', import.meta.url).href) },
  });
  const module = { exports: {} };
  compileFunction(outputFiles[0].text, ['module', 'require'])(module, createRequire(import.meta.url));
  return module.exports;
}
