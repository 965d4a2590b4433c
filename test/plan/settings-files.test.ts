import { dirname, join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { projectFilePath, readProjectFile, readUserConfig, userConfigPath } from '../../src/plan/settings-files.ts';
import { scratch, scratchFile } from '../support/scratch.ts';

test('fak.yaml is at the top of the nearest working tree', () => {
  const root = scratch({ '.git/HEAD': '', 'linked/.git': 'gitdir: elsewhere' });
  expect(projectFilePath(join(root, 'src/deep'))).toBe(join(root, 'fak.yaml'));
  expect(projectFilePath(join(root, 'linked/src'))).toBe(join(root, 'linked/fak.yaml'));
});

test('a relative XDG_CONFIG_HOME is ignored, since a repository could supply that file', () => {
  onTestFinished(() => vi.unstubAllEnvs());
  const pathWith = (value) => {
    vi.stubEnv('XDG_CONFIG_HOME', value);
    return userConfigPath();
  };
  expect(pathWith('/etc/me')).toBe('/etc/me/fak/config.yaml');
  expect(pathWith('.')).toBe(pathWith(undefined));
});

test('fak.yaml gives checks, setup and limits, or nothing at all', async () => {
  const layer = await readProjectFile(scratchFile('fak.yaml', 'checks: npm test\nsetup: npm ci\ncheck_timeout: 2m\n'));
  expect(layer).toEqual({ project_checks: ['npm test'], setup: 'npm ci', check_timeout_ms: 120_000 });
  expect(await readProjectFile(scratchFile('fak.yaml', '# nothing yet\n'))).toEqual({});
});

test.each(['upstream', 'backend', 'model', 'agent_command', 'env', 'network', 'sandbox', 'no-review', 'edits_checks'])(
  'fak.yaml cannot give %s',
  async (key) => {
    await expect(readProjectFile(scratchFile('fak.yaml', `${key}: x`))).rejects.toThrow(`:1: "${key}" is not allowed`);
  },
);

test("the config's policy is found beside it, and prices keep their models' names", async () => {
  const text = 'policy: rules.json\nmax_tokens: 2M\nprices:\n  GPT-5.5: {input: 1.25, cached_input: 0.1, output: 10}\n';
  const path = scratchFile('config.yaml', text);
  expect(await readUserConfig(path)).toEqual({
    policy: join(dirname(path), 'rules.json'),
    max_tokens: 2_000_000,
    prices: { 'GPT-5.5': { input: 1.25, cached_input: 0.1, output: 10 } },
  });
});

test('an address in the config needs its backend', async () => {
  await expect(readUserConfig(scratchFile('config.yaml', 'upstream: http://127.0.0.1/v1'))).rejects.toThrow(
    /one backend/,
  );
});
