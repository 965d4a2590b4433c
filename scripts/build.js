import { mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { build } from 'esbuild';
import { BUNDLE, CODE_CACHE, compileBundle } from '../bin/bundle.js';

const { outputFiles } = await build({
  entryPoints: ['src/cli/main.ts'],
  bundle: true,
  platform: 'node',
  target: 'node20.19',
  format: 'cjs',
  minify: true,
  write: false,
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
