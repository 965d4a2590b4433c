import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { build } from 'esbuild';
import { BUNDLE, CODE_CACHE, compileBundle } from '../bin/bundle.js';

const { outputFiles, metafile } = await build({
  entryPoints: ['src/cli/main.ts'],
  bundle: true,
  platform: 'node',
  target: 'node20.19',
  format: 'cjs',
  minify: true,
  write: false,
  metafile: true,
  legalComments: 'none',
  // A script that is compiled by hand has no `import()`.
  supported: { 'dynamic-import': false },
  define: { 'import.meta.url': 'bundleUrl' },
});

function replace(path, contents) {
  writeFileSync(`${path}.${process.pid}`, contents);
  renameSync(`${path}.${process.pid}`, path);
}

mkdirSync(dirname(BUNDLE), { recursive: true });
rmSync(CODE_CACHE, { force: true });
replace(BUNDLE, outputFiles[0].contents);

// V8 compiles a function when it is first called. Compiling all of them now takes that work out of every start.
setFlagsFromString('--no-lazy');
const script = compileBundle();
setFlagsFromString('--lazy');
replace(CODE_CACHE, script.createCachedData());

const bundled = new Set(
  Object.keys(metafile.inputs).flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []),
);
const licences = [...bundled].map((directory) => {
  const { name, version, license } = JSON.parse(readFileSync(join(directory, 'package.json'), 'utf8'));
  const file = readdirSync(directory).find((each) => /^licen[cs]e/i.test(each));
  return `${name} ${version} (${license})\n\n${file ? readFileSync(join(directory, file), 'utf8') : ''}`;
});
replace(join(dirname(BUNDLE), 'THIRD-PARTY-LICENCES.txt'), licences.join('\n\n'));
