import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { expect } from 'vitest';
import { packageFile } from '../src/support/installation.ts';
import { expectOutcome, test } from './support/world.ts';
import { CALC, FIX } from './verify/tests/calc.ts';

test('the tarball holds only what it needs, and once installed it runs the demo, verify and ui', async ({ world }) => {
  const pack = ['pack', '--ignore-scripts', '--json', '--pack-destination', world.root];
  const [{ filename, files }] = JSON.parse(
    execFileSync('npm', pack, { cwd: packageFile(), encoding: 'utf8', stdio: 'pipe' }),
  );
  const probes = files.filter(({ path }) => /^src\/(runners\/probes|workspace\/builds\/programs)\//.test(path));
  const others = files.filter((file) => !probes.includes(file));
  const tops = new Set(others.map(({ path }) => path.replace(/^(fixtures\/\w+|[^/]+).*/, '$1')));
  expect([...tops].sort((a, b) => a.localeCompare(b))).toEqual([
    '.claude-plugin',
    'bin',
    'CHANGELOG.md',
    'dist',
    'fixtures/demo',
    'LICENSE',
    'package.json',
    'plugin',
    'README.md',
    'schemas',
    'skills',
  ]);

  expect(files.filter(({ path }) => /^dist\/(?!.*\.(cjs|map|json|txt|js|css|html)$)/.test(path))).toEqual([]);

  const prefix = join(world.root, 'installed');
  const install = await world.start('npm', [
    'install',
    '--global',
    '--offline',
    '--prefix',
    prefix,
    join(world.root, filename),
  ]);
  expect(install.code, install.stderr).toBe(0);
  const fak = (args, env) => world.start(join(prefix, 'bin/fak'), args, { env });
  expect((await fak(['--help'])).stdout).toContain('fak run');

  const demo = await fak(['demo', '--json'], {
    CODEX_API_KEY: undefined,
    ANTHROPIC_API_KEY: undefined,
    TMPDIR: world.root,
  });
  const status = expectOutcome(demo, 'verified', { slug: 'accepted', wrap: 'accepted', duration: 'accepted' });
  expect(demo.stderr).toContain('is scripted');
  expect(status.timeline.find(({ reason }) => reason)).toMatchObject({
    assignment: 'duration',
    reason: 'check_failed',
    claim: expect.stringContaining('All tests pass'),
  });
  expect((await world.paste(`${status.outcome.next} && npm test`)).code).toBe(0);

  // As a project's own dependency, fak lies inside the checkout that the sandbox hides.
  world.write({ 'package.json': '{}', '.gitignore': 'node_modules\n' });
  expect((await world.start('npm', ['install', '--save-dev', '--offline', join(world.root, filename)])).code).toBe(0);
  world.init(CALC).sh(FIX);
  const local = (...args) => world.start(join(world.repo, 'node_modules/.bin/fak'), args);
  const { checks } = expectOutcome(await local('verify', '--json'), 'verified');
  expect(checks[0].tests.fixed).toEqual(['test/calc.test.js: adds']);

  const [address] = await once(local('ui', '--no-open').child.stdout, 'data');
  const page = (path) => fetch(address.trim() + path).then((response) => response.text());
  expect(await page('page.js')).toBe(readFileSync(packageFile('dist/page.js'), 'utf8'));
  expect(JSON.parse(await page('api/list?find=&most=1')).isEmpty).toBe(true);

  // V8 itself tells an edited file from its compiled code only by its length.
  const dist = join(prefix, 'lib/node_modules/fak-ultracode/dist');
  expect(readdirSync(join(dist, '.cache'))).toHaveLength(1);
  world.sh(`sed -i 's/"--version"/"--VERSION"/' '${dist}'/*.cjs`);
  expect((await fak(['--VERSION'])).code).toBe(0);
});

const readJson = (...path) => JSON.parse(readFileSync(packageFile(...path), 'utf8'));
const built = (ending) => readdirSync(packageFile('dist')).filter((name) => name.endsWith(ending));

test('the bill of materials and the licences cover every library that has code in dist', () => {
  const sources = built('.map').flatMap((name) => readJson('dist', name).sources);
  const directories = new Set(
    sources.flatMap((path) => /node_modules\/(.*node_modules\/)?(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []),
  );
  expect(directories).toContain('node_modules/zod');

  const { bomFormat, components } = readJson('dist/sbom.cdx.json');
  const licences = readFileSync(packageFile('dist/THIRD-PARTY-LICENCES.txt'), 'utf8');
  expect(bomFormat).toBe('CycloneDX');
  // The page's script has no source map.
  directories.add('node_modules/preact');
  expect(components).toContainEqual(expect.objectContaining({ name: 'ajv' }));
  // The others are compiled into a library, as ajv is into the MCP SDK.
  for (const directory of [...directories].filter((each) => existsSync(packageFile(each)))) {
    const { name, version, license } = readJson(directory, 'package.json');
    expect(components).toContainEqual(expect.objectContaining({ name, version, licenses: [{ expression: license }] }));
    expect(licences).toContain(`${name} ${version} (${license})`);
  }
});

test('a plan reads no library that is imported on demand', async ({ world }) => {
  const preload = join(world.root, 'list-loaded.cjs');
  writeFileSync(preload, `process.on('exit', () => console.error(JSON.stringify(Object.keys(require.cache))));`);
  const plan = ['--require', preload, packageFile('bin/fak.js'), 'ultracode', '--task-text', 'Tidy up'];
  const loaded = JSON.parse((await world.start(process.execPath, plan)).stderr).filter((path) =>
    path.startsWith(packageFile('dist')),
  );
  const sources = loaded.flatMap((path) => JSON.parse(readFileSync(`${path}.map`, 'utf8')).sources).join('\n');
  expect(sources).toContain('src/plan/resolve.ts');
  expect(sources).not.toMatch(/node_modules\/(yaml|yargs|execa)\/|src\/run\//);
});

test('a CommonJS library that is imported on demand keeps its named exports', () => {
  const isProxyAgent = (path) => path.includes('node_modules/https-proxy-agent/');
  const chunk = built('.cjs').find((name) => readJson('dist', `${name}.map`).sources.some(isProxyAgent));
  expect(createRequire(import.meta.url)(packageFile('dist', chunk)).HttpsProxyAgent).toBeTypeOf('function');
});

test('under FAK_DEBUG, a stack names the source file and line', async ({ world }) => {
  const preload = join(world.root, 'break-output.cjs');
  writeFileSync(preload, `process.stdout.write = () => { throw new Error('broken on purpose'); };`);
  const args = ['--require', preload, packageFile('bin/fak.js'), 'completion', 'bash'];
  const { stderr } = await world.start(process.execPath, args, { env: { FAK_DEBUG: '1' } });

  const file = packageFile('src/cli/commands/completion.ts');
  const line =
    readFileSync(file, 'utf8')
      .split('\n')
      .findIndex((text) => text.includes('stdout.write')) + 1;
  expect(stderr).toContain(`${file}:${line}:`);
});
