import { mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { build } from 'esbuild';
import { BUNDLE, CODE_CACHE } from '../bin/bundle.js';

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

mkdirSync(dirname(BUNDLE), { recursive: true });
rmSync(CODE_CACHE, { force: true });
writeFileSync(`${BUNDLE}.${process.pid}`, outputFiles[0].contents);
renameSync(`${BUNDLE}.${process.pid}`, BUNDLE);
