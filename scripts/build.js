import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { build } from 'esbuild';
import { codeCacheOf, compile, DIST } from '../bin/bundle.js';

/** Every start pays for each byte of the main bundle, so libraries that not every run needs get one of their own. */
const SET_APART =
  /^(yargs|yaml|execa|ndjson|log-update|string-width|slice-ansi|wrap-ansi|proper-lockfile|https-proxy-agent|smol-toml)$/;

const inputs = new Set();
const libraries = new Set();

/** A fak that starts during a build finds the old file or the new one, whole. */
function replace(path, contents) {
  writeFileSync(`${path}.${process.pid}`, contents);
  renameSync(`${path}.${process.pid}`, path);
}

async function bundle(name, options) {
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
    banner: { js: '(function (module, require, bundleUrl) {' },
    footer: { js: '})' },
    ...options,
  });
  for (const path of Object.keys(metafile.inputs)) inputs.add(path);
  const file = join(DIST, `${name}.cjs`);
  rmSync(codeCacheOf(file), { force: true });
  // As ASCII it loads without being decoded.
  const escape = (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
  replace(file, outputFiles[0].text.replace(/[\u0080-\uffff]/g, escape));

  // V8 compiles a function when it is first called. Compiling all of them now takes that work out of every start.
  setFlagsFromString('--no-lazy');
  const script = compile(file);
  setFlagsFromString('--lazy');
  replace(codeCacheOf(file), script.createCachedData());
}

const setApart = {
  name: 'set-apart',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /\.cjs$/, namespace: 'apart' }, ({ path }) => ({ path, external: true }));
    onResolve({ filter: SET_APART }, ({ path }) => ({ path, namespace: 'apart' }));
    onLoad({ filter: /./, namespace: 'apart' }, ({ path }) => {
      libraries.add(path);
      const file = `'./${path}.cjs'`;
      return { contents: `import library from ${file}; export * from ${file}; export default library;` };
    });
  },
};

mkdirSync(DIST, { recursive: true });
await bundle('fak', { entryPoints: ['src/cli/main.ts'], plugins: [setApart] });
for (const name of libraries) {
  const stdin = { contents: `module.exports = require('${name}');`, resolveDir: '.' };
  await bundle(name, { stdin, conditions: ['import'] });
}

const packages = new Set([...inputs].flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []));
const licences = [...packages].map((directory) => {
  const { name, version, license } = JSON.parse(readFileSync(join(directory, 'package.json'), 'utf8'));
  const file = readdirSync(directory).find((each) => /^licen[cs]e/i.test(each));
  return `${name} ${version} (${license})\n\n${file ? readFileSync(join(directory, file), 'utf8') : ''}`;
});
replace(join(DIST, 'THIRD-PARTY-LICENCES.txt'), licences.join('\n\n'));
