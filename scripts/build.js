import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { build } from 'esbuild';
import { BUNDLE, CODE_CACHE, compileBundle } from '../bin/bundle.js';

const DIST = dirname(BUNDLE);

/** Every start pays for each byte of the bundle, so libraries that few commands need get a file of their own. */
const SELDOM_USED =
  /^(yargs|execa|ndjson|log-update|string-width|slice-ansi|wrap-ansi|proper-lockfile|https-proxy-agent|smol-toml)$/;

const inputs = new Set();

async function bundle(options) {
  const { outputFiles, metafile } = await build({
    bundle: true,
    platform: 'node',
    target: 'node20.19',
    format: 'cjs',
    minify: true,
    legalComments: 'none',
    write: false,
    metafile: true,
    // A script that is compiled by hand has no `import()`.
    supported: { 'dynamic-import': false },
    define: { 'import.meta.url': 'bundleUrl' },
    ...options,
  });
  for (const path of Object.keys(metafile.inputs)) inputs.add(path);
  return outputFiles[0].text;
}

/** A fak that starts during a build finds the old file or the new one, whole. */
function replace(path, contents) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(`${path}.${process.pid}`, contents);
  renameSync(`${path}.${process.pid}`, path);
}

const libraries = new Set();
const setApart = {
  name: 'set-apart',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^\.\/lib\/.*\.cjs$/, namespace: 'apart' }, ({ path }) => ({ path, external: true }));
    onResolve({ filter: SELDOM_USED }, ({ path }) => ({ path, namespace: 'apart' }));
    onLoad({ filter: /./, namespace: 'apart' }, ({ path }) => {
      libraries.add(path);
      const file = `'./lib/${path}.cjs'`;
      return { contents: `import library from ${file}; export * from ${file}; export default library;` };
    });
  },
};

const main = await bundle({
  entryPoints: ['src/cli/main.ts'],
  plugins: [setApart],
  banner: { js: '(function (module, require, bundleUrl) {' },
  footer: { js: '})' },
});
const ownUrl = { js: "const bundleUrl = require('node:url').pathToFileURL(__filename).href;" };
for (const name of libraries) {
  const stdin = { contents: `module.exports = require('${name}');`, resolveDir: '.' };
  replace(join(DIST, 'lib', `${name}.cjs`), await bundle({ stdin, banner: ownUrl, conditions: ['import'] }));
}

rmSync(CODE_CACHE, { force: true });
// As ASCII it loads without being decoded.
replace(
  BUNDLE,
  main.replace(/[\u0080-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`),
);

// V8 compiles a function when it is first called. Compiling all of them now takes that work out of every start.
setFlagsFromString('--no-lazy');
const script = compileBundle();
setFlagsFromString('--lazy');
replace(CODE_CACHE, script.createCachedData());

const packages = new Set([...inputs].flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []));
const licences = [...packages].map((directory) => {
  const { name, version, license } = JSON.parse(readFileSync(join(directory, 'package.json'), 'utf8'));
  const file = readdirSync(directory).find((each) => /^licen[cs]e/i.test(each));
  return `${name} ${version} (${license})\n\n${file ? readFileSync(join(directory, file), 'utf8') : ''}`;
});
replace(join(DIST, 'THIRD-PARTY-LICENCES.txt'), licences.join('\n\n'));
