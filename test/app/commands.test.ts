import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { saveCap } from '../../src/app/init.ts';
import { findProgram } from '../../src/support/installation.ts';
import { done } from '../support/model.ts';
import { complete, expectOutcome, PARTS, part, shellWorkers, taskOf, test } from '../support/world.ts';

const manifest = (scripts, more) => ({ 'package.json': JSON.stringify({ scripts, ...more }) });
const noTrace = async (world) => {
  expect(world.git('for-each-ref', 'refs/fak')).toBe('');
  expect((await world.ultracode('list', '--json')).json.runs).toEqual([]);
};

describe('init', () => {
  test('finds the build that the tests need, and writes a file that runs go by', async ({ world }) => {
    world.init({ ...PARTS, '.gitignore': 'out\n', ...manifest({ build: 'touch out', test: 'test -e out' }) });
    const init = await world.ultracode('init');
    expect(init, init.stderr).toMatchObject({ code: 0, stdout: expect.stringContaining('max_tokens: 500k') });
    expect(init.stdout).toContain('npm test passes (no tests read: only its exit code counts)');
    expect(init.stdout).toContain('so none can prove a change. Have the test runner print TAP');
    expect(world.read('fak.yaml')).toMatch(/checks:\n {2}- npm test\nsetup: npm run build\n$/);
    expect([world.exists('out'), world.exists(join(world.home, '.config'))]).toEqual([false, false]);
    await noTrace(world);
    const { checks } = expectOutcome(await world.run(taskOf([part('a')]), shellWorkers()), 'verified');
    expect(checks[0]).toMatchObject({ command: 'npm test', source: 'project', result: 'passed' });
    expect(await world.ultracode('init')).toMatchObject({ code: 1, stderr: expect.stringContaining('--force') });
  });

  test('says how many tests pass, and that a run need not mend those that fail already', async ({ world }) => {
    const testFile = (body) => `import test from 'node:test';\ntest('one', () => {${body}});\n`;
    world.init({ 'good.mjs': testFile(''), 'bad.mjs': testFile('throw new Error()') });
    const init = await world.ultracode('init', '--check', 'node --test good.mjs', '--check', 'node --test bad.mjs');
    expect(init.stdout).toContain('good.mjs passes (1 test)');
    expect(init.stdout).toContain('bad.mjs has tests that fail now. A run need not mend them');
  });

  test('writes nothing when the dependencies are missing', async ({ world }) => {
    world.init({ ...manifest({ test: 'absent-runner' }, { devDependencies: { a: '1' } }), 'package-lock.json': '{}' });
    expect(await world.ultracode('init')).toMatchObject({ code: 1, stderr: expect.stringContaining('`npm ci`') });
    expect(world.exists('fak.yaml')).toBe(false);
  });

  test('writes no check that cannot start or that runs no test', async ({ world }) => {
    world.init({ ...manifest({ test: 'node --test' }), 'tests/test_a.py': 'import absent_module\n' });
    const init = await world.ultracode('init');
    expect(init).toMatchObject({ code: 1, stderr: expect.stringContaining('No check can run') });
    expect(init.stdout).toContain('npm test runs no test');
    expect(world.exists('fak.yaml')).toBe(false);
  });

  test("adds the cap to the user's config and keeps the rest", ({ world }) => {
    world.write({ 'config.yaml': '# mine\nmodel: gpt-6-sol\n' });
    for (const name of ['config.yaml', 'new/config.yaml']) saveCap(join(world.repo, name), '500k');
    expect([world.read('config.yaml'), world.read('new/config.yaml')]).toEqual([
      '# mine\nmodel: gpt-6-sol\nmax_tokens: 500k\n',
      'max_tokens: 500k\n',
    ]);
  });
});

describe('doctor', () => {
  const states = ({ json }) => json.diagnoses.map(({ subject, state }) => `${subject} ${state}`);

  test('names the remedy for a missing agent, also outside a repository', async ({ world }) => {
    const bin = join(world.root, 'bin');
    mkdirSync(bin);
    symlinkSync(findProgram('git'), join(bin, 'git'));
    const doctor = await world.fak(['doctor'], { env: { PATH: bin } });
    expect(doctor).toMatchObject({ code: 1, stdout: expect.stringMatching(/✗ codex .*npm i -g @openai\/codex/) });
  });

  test('needs a login for the default backend only', async ({ world }) => {
    const noClaude = await world.fak(['doctor', '--json'], { env: { ANTHROPIC_API_KEY: undefined } });
    expect([noClaude.code, states(noClaude).slice(-2)]).toEqual([0, ['codex ok', 'claude note']]);
    const noCodex = await world.fak(['doctor', '--json'], { env: { CODEX_API_KEY: undefined } });
    expect([noCodex.code, states(noCodex).at(-2)]).toEqual([1, 'codex fault']);
  });

  test('tries the checks and makes one request', async ({ world }) => {
    world.init({ ...PARTS, 'fak.yaml': 'checks: [sh guard.sh, sh check.sh, absent-tool]\n' });
    const model = await world.model({ lead: [{ text: 'ready' }] });
    const doctor = await world.fak(['doctor', '--checks', '--live', '--json', model.flags]);
    expect(states(doctor).slice(-4)).toEqual(['check ok', 'check note', 'check fault', 'request ok']);
    expect([doctor.code, model.requests.length]).toEqual([1, 1]);
    await noTrace(world);
  });

  test('reports a login that the provider refuses', async ({ world }) => {
    const model = await world.model({ lead: [{ status: 401 }] });
    const doctor = await world.fak(['doctor', '--live', '--json', model.flags]);
    expect([doctor.code, states(doctor).at(-1)]).toEqual([1, 'request fault']);
  });
});

describe('bench', () => {
  test('alternates the arms on one base, and makes no branch', async ({ world }) => {
    world.init().write({ 'notes/draft': 'uncommitted\n' });
    const workers = shellWorkers({ single: ['a', 'b', 'c'].map(complete).join(';'), c: 'true' });
    const bench = await world.ultracode(
      'bench',
      '--task',
      world.taskFile(taskOf()),
      '--repeats',
      '2',
      '--json',
      workers,
    );
    expect(bench.json).toMatchObject({ verdict: 'NO_GAIN', single: { verified: 2 }, fleet: { verified: 0 } });
    expect(bench.stderr).toMatch(/^At worst this spends 262,144 tokens/);
    expect(bench.stderr.match(/^\w+(?=, \d of 2$)/gm)).toEqual(['single', 'fleet', 'fleet', 'single']);
    expect(new Set(world.git('for-each-ref', '--format=%(objectname)', 'refs/fak/*/base').split('\n')).size).toBe(1);
    expect(world.git('branch', '--list', 'fak/*')).toBe('');
  });

  test("shows money where the user's config has prices", async ({ world }) => {
    world.init().write({
      [join(world.home, '.config/fak/config.yaml')]:
        'model: gpt-6-sol\nprices:\n  gpt-6-sol: {input: 1000, cached_input: 0, output: 10000}\n',
    });
    const model = await world.model({ anyone: [{ run: complete('a') }, done()] });
    const task = world.taskFile(taskOf([part('a')]));
    const bench = await world.ultracode('bench', '--task', task, '--repeats', '1', '--no-review', model.flags);
    expect(bench.stdout).toMatch(/^fleet +1 of 1 .* 220 +0 +\$0\.40$/m);
  });
});
