// Builds dist/, since unbundled modules take 14 times as long to load as Node takes to start.
// Whatever the source loads with `await import()` is a file of its own, which a start does not read.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { build, transform } from 'esbuild';
import { billOfMaterials, bundledPackages, embeddedPackages, licenceTexts } from './bundled-packages.js';

const COMMON = { platform: 'node', target: 'node20.19', legalComments: 'none', sourcesContent: false };
const MODULE_URL = 'const moduleUrl=require("node:url").pathToFileURL(__filename).href;';
/** From `import()` of a CommonJS library, esbuild gives only `default`. Node gives the named exports too. */
const NAMED_EXPORTS = '{const all=module.exports.default;module.exports={...all,default:all,__esModule:true}}';

const { outputFiles, metafile } = await build({
  ...COMMON,
  entryPoints: { fak: 'src/cli/main.ts' },
  outdir: 'dist',
  outExtension: { '.js': '.cjs' },
  bundle: true,
  // BullMQ's ES modules let its other backends be left out. Its packer is taken without the optional native part.
  alias: { bullmq: 'bullmq/dist/esm/index.js', msgpackr: 'msgpackr/pack' },
  external: ['pg', '@valkey/valkey-glide'],
  splitting: true,
  format: 'esm',
  sourcemap: 'inline',
  metafile: true,
  write: false,
});

/** esbuild splits only ES modules, but Node loads the same files faster as CommonJS. */
async function asCommonJs({ path, text }) {
  const name = basename(path);
  const entry = metafile.inputs[metafile.outputs[`dist/${name}`].entryPoint];
  const { code, map } = await transform(text, {
    ...COMMON,
    format: 'cjs',
    minify: true,
    sourcemap: 'external',
    supported: { 'dynamic-import': false },
    define: { 'import.meta.url': 'moduleUrl' },
    banner: `"use strict";${text.includes('import.meta.url') ? MODULE_URL : ''}`,
    footer: entry?.format === 'cjs' ? NAMED_EXPORTS : '',
  });
  return [
    [name, `${code}//# sourceMappingURL=${name}.map\n`],
    [`${name}.map`, map],
  ];
}

/** The script and the style of `fak ui`, for the browser. */
const page = await build({
  entryPoints: { page: 'src/web/page/main.tsx' },
  outdir: 'dist',
  bundle: true,
  minify: true,
  target: ['chrome111', 'firefox115', 'safari16.4'],
  legalComments: 'none',
  metafile: true,
  write: false,
});

const packages = bundledPackages({ inputs: { ...metafile.inputs, ...page.metafile.inputs } });
const compiled = (await Promise.all(outputFiles.map(asCommonJs))).flat();
const sourceMaps = compiled.filter(([name]) => name.endsWith('.map')).map(([, map]) => map);
const files = new Map([
  ...compiled,
  ...page.outputFiles.map(({ path, text }) => [basename(path), text]),
  ['sbom.cdx.json', billOfMaterials([...packages, ...embeddedPackages(sourceMaps)])],
  ['THIRD-PARTY-LICENCES.txt', licenceTexts(packages)],
]);

rmSync('dist', { recursive: true, force: true });
mkdirSync('dist');
for (const [name, contents] of files) writeFileSync(join('dist', name), contents);
