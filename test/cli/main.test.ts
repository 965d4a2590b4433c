import { existsSync, readdirSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { preparePlan } from '../../src/app/launch-request.ts';
import { COMMANDS } from '../../src/cli/commands.ts';
import { completions } from '../../src/cli/complete.ts';
import { helpFor } from '../../src/cli/help.ts';
import { launchOptions } from '../../src/cli/launch-options.ts';
import { scratch } from '../support/scratch.ts';

const FAK = resolve('bin/fak.js');

function fak(line, { cwd = scratch(), ...more } = {}) {
  const env = { HOME: cwd, PATH: [resolve('node_modules/.bin'), process.env.PATH].join(delimiter) };
  return execa(process.execPath, [FAK, ...(line.match(/\S+/g) ?? [])], {
    cwd,
    env,
    extendEnv: false,
    reject: false,
    ...more,
  });
}

test('a plan is printed and nothing is written', async () => {
  const cwd = scratch();
  const { stdout, exitCode } = await fak('ultracode -task-text=tidy --max-tokens 500k -json', { cwd });
  expect([exitCode, JSON.parse(stdout).resolved.budget]).toEqual([0, { max_workers: 4, max_tokens: 500_000 }]);
  expect(readdirSync(cwd)).toEqual([]);
});

test('the selfcheck reads no config', async () => {
  const cwd = scratch({ '.git/HEAD': '', 'fak.yaml': '{', '.config/fak/config.yaml': '{' });
  const { stderr, exitCode } = await fak('ultracode --selfcheck', { cwd });
  expect([exitCode, stderr]).toEqual([0, 'SELFCHECK PASS schema=fak-orchestration-plan/1 offline=true launched=0']);
});

test.each([
  ['ultracode', 2, /give a command or a task/],
  ['ultracode plan', 2, /plan is implicit/],
  ['ultracode --profile=off', 2, /fixed to ultracode/],
  ['ultracode --task-text x --attended false', 2, /unexpected argument "false"/],
  ['ultracode --task-text x -h', 2, /^Usage/],
  ['ultracode --selfcheck --launch', 2, /exclude each other/],
  ['ultracode --task missing.json', 1, /^fak orchestration plan: cannot read missing.json: no such file/],
  ['ultracode --task-text x --max-workers -1', 1, /budgets must be positive/],
  ['orchestration', 2, /needs a command/],
  ['orchestration plan --selfcheck', 2, /exactly one of/],
  ['orchestration plan --task-text x --profile Off', 1, /unknown profile "Off"/],
  ['orchestration paln', 2, /did you mean "fak orchestration plan"/],
  ['stauts', 2, /did you mean "fak status"/],
  ['ultracode stauts', 2, /did you mean "fak status"/],
  ['status --jsno', 2, /^fak status: unknown flag --jsno; did you mean --json/],
  ['ultracode status --jsno', 2, /^fak ultracode status: unknown flag/],
  ['efort', 2, /did you mean "fak effort"/],
  ['effort --backend claude', 2, /--model/],
])('fak %s exits %i', async (line, code, message) => {
  const { exitCode, stdout, stderr } = await fak(line);
  expect([exitCode, stdout]).toEqual([code, '']);
  expect(stderr).toMatch(message);
  expect(stderr).not.toMatch(/\n\s+at .*:\d+/);
});

test.each(['--help', 'ultracode help', 'help effort'])('fak %s prints help with examples', async (line) => {
  expect(await fak(line)).toMatchObject({ exitCode: 0, stdout: expect.stringMatching(/^Usage: fak.*Examples:/s) });
});

test('the short and the long name of a command have one help, which shows the short', async () => {
  const helps = await Promise.all(['run -h', 'ultracode run -h', 'ultracode help run'].map((line) => fak(line)));
  for (const { stdout } of helps) expect(stdout).toBe(helps[0].stdout);
  expect(helps[0].stdout).toMatch(/^Usage: fak run /);
});

test("every command's help shows its flags and an example", async () => {
  for (const [name, , load] of COMMANDS) {
    const help = await helpFor(name);
    const flags = Object.entries((await load()).options).filter(([, { hidden }]) => !hidden);
    for (const [flag] of flags) expect(help, name).toContain(`--${flag}`);
    expect(help, name).toMatch(/Examples:.*fak /s);
  }
});

test("the help's defaults are those of a launch, and a resume shows none", async () => {
  const { settings } = await preparePlan({ text: 'Tidy up', settings: {}, skip: ['project', 'user'], onWarning() {} });
  const defaults = {
    'max-tokens': settings.max_tokens,
    'max-workers': settings.max_workers,
    'max-wall': settings.max_wall_ms,
    'max-repairs': settings.max_repairs,
    'check-timeout': settings.check_timeout_ms,
    network: settings.network,
  };
  for (const [flag, value] of Object.entries(defaults)) {
    const { describe, read } = launchOptions[flag];
    expect(read([/\(default: (.*)\)$/.exec(describe)[1]]), flag).toBe(value);
  }
  expect(await helpFor('resume')).not.toMatch(/\(default:\s+(4|30m|65,536)\)/);
});

test('the help of fak lists every command once', async () => {
  const listed = (await helpFor('')).split('Flags:')[0].match(/(?<=^ {2}fak ).+?(?= {2})/gm);
  expect(listed.toSorted()).toEqual(COMMANDS.map(([name]) => name).toSorted());
});

test('a reader that leaves early is no error', async () => {
  const run = fak('ultracode --task-text x --max-workers 5000 --json');
  run.stdout.destroy();
  expect(await run).toMatchObject({ exitCode: 0, stderr: '' });
});

test.runIf(existsSync('/dev/full'))('a full disk is one line and exit 1', async () => {
  const { exitCode, stderr } = await execa('sh', ['-c', '"$@" --version > /dev/full', '-', process.execPath, FAK], {
    reject: false,
  });
  expect([exitCode, stderr]).toEqual([1, expect.stringMatching(/^fak: .*no space left.*$/)]);
});

test('fak effort draws the dial, and asks Codex about models that only it knows', async () => {
  expect((await fak('effort --backend claude --model opus')).stdout).toMatch(/medium .* default\n.*ultracode +█{14} /s);
  const newest = JSON.parse((await fak('effort --backend codex --model gpt-6.3-astra --json')).stdout);
  expect(newest).toEqual({ supported: ['low', 'medium', 'high', 'xhigh', 'max'], default: 'low', source: 'codex-cli' });
});

test('completion offers commands, flags and values, and otherwise leaves files to the shell', async () => {
  expect(await completions(['re'])).toEqual(['report', 'resume']);
  expect(await completions(['ultracode', 're'])).toEqual(['report', 'resume']);
  expect(await completions(['status', '--wa'])).toEqual(['--watch']);
  expect(await completions(['orch'])).toEqual(['orchestration']);
  expect(await completions(['orchestration', 'p'])).toEqual(['plan']);
  expect(await completions(['effort', '--backend', ''])).toEqual(['codex', 'claude']);
  expect(await completions(['ultracode', '--task', ''])).toEqual([]);
  const script = `fak() { "$0" "$FAK" "$@"; }; eval "$(fak completion bash)"
    COMP_WORDS=(fak ultracode --max-w); COMP_CWORD=2; _fak; echo "\${COMPREPLY[@]}"`;
  expect((await execa('bash', ['-c', script, process.execPath], { env: { FAK } })).stdout).toBe(
    '--max-workers --max-wall',
  );
});
