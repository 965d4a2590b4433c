import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { verifyAuditLog } from '../../src/gateway/audit.ts';
import { ownCommand } from '../../src/support/installation.ts';
import { shellWord } from '../../src/support/text.ts';
import { Confined } from '../support/confined.ts';
import { startModel } from '../support/model.ts';

const COMMANDS = {
  codex: [
    'codex',
    '-c',
    'model="gpt-6-sol"',
    'exec',
    '-s',
    'danger-full-access',
    '--disable',
    'plugins',
    '--',
    'Work.',
  ],
  claude: ['claude', '-p', 'Work.', '--model', 'claude-opus-4-8', '--settings', '{"permissions":{"allow":["Bash"]}}'],
};

async function start(backend, steps = []) {
  const world = new Confined({ env: { CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1' } });
  onTestFinished(() => world.close());
  const model = world.closeLater(await startModel(backend, { anyone: steps }));
  process.env.HTTPS_PROXY = new URL(model.url).origin;
  const fak = (...args) => execa(...ownCommand(...args), { cwd: world.workspace, stdin: 'ignore', reject: false });
  return { world, model, fak };
}

describe.for(['codex', 'claude'])('fak guard -- %s', (backend) => {
  test("it meters, judges and records, on the way to the user's own upstream", async () => {
    const steps = [
      { run: 'touch denied; sudo true' },
      { run: 'touch allowed', usage: { input: 1000, cached: 400 } },
      { text: 'Finished.' },
    ];
    const { world, model, fak } = await start(backend, steps);
    world.write({
      'home/.codex/config.toml': `model_provider = "own"\n[model_providers.own]\nname = "own"\nbase_url = "${model.url}"`,
      'home/.claude/settings.json': JSON.stringify({ env: { ANTHROPIC_BASE_URL: model.url }, disableAllHooks: true }),
    });
    const { exitCode, stdout, stderr } = await fak('guard', '--', ...COMMANDS[backend]);
    expect([exitCode, stdout], stderr).toEqual([0, 'Finished.']);
    expect(model.requests[0].body.model).toMatch(/^(gpt-6-sol|claude-opus-4-8)$/);
    expect(stderr).toMatch(/spent 830 counted tokens.*\n.*3 requests forwarded, 0 refused; 1 tool call denied/);
    expect(['denied', 'allowed'].map((name) => existsSync(join(world.workspace, name)))).toEqual([false, true]);
    expect(verifyAuditLog(/audit log: (.*)/.exec(stderr)[1]).intact).toBe(true);
  });

  test('the cap ends it', async () => {
    const { model, fak } = await start(backend, [{ run: 'true', usage: { output: 50_000 } }]);
    const { exitCode, stderr } = await fak(
      'guard',
      '--max-tokens',
      '50k',
      '--audit',
      'off',
      '--upstream',
      model.url,
      '--',
      ...COMMANDS[backend],
    );
    expect([exitCode, model.requests.length]).toEqual([1, 1]);
    expect(stderr).toContain('spent 50,100 of 50,000 counted tokens, 100 over');
  });
});

test('the terminal, signals, the exit code and the deadline reach the command', async () => {
  const { world, fak } = await start('codex');
  world.write({
    'bin/codex':
      '#!/bin/sh\ntest -t 0 && test -t 1 && exit 42\ntrap "exit 7" INT; trap "exit 0" TERM\ntouch ready; while :; do sleep 0.02; done\n',
  });
  const codex = join(world.root, 'bin/codex');
  const line = ownCommand('guard', '--', codex).flat().map(shellWord).join(' ');
  expect((await execa('script', ['-qec', line, '/dev/null'], { reject: false })).exitCode).toBe(42);

  const running = fak('guard', '--', codex);
  await vi.waitUntil(() => existsSync(join(world.workspace, 'ready')), 60_000);
  running.kill('SIGINT');
  expect(await running).toMatchObject({ exitCode: 7, stderr: expect.stringContaining('spent 0') });
  const late = await fak('guard', '--max-duration', '100ms', '--', codex);
  expect([late.exitCode > 0, late.stderr]).toEqual([true, expect.stringContaining('--max-duration has passed')]);
});

test.for([
  ['', 'after --'],
  ['npx codex', 'codex or claude'],
  ['codex exec -c model_provider=other x', 'model_provider'],
  ['codex --config=model_providers.fak.base_url=x', 'model_providers.fak.base_url'],
  ['codex -copenai_base_url=x', 'openai_base_url'],
  ['codex --disable hooks', 'features.hooks'],
  ['codex exec --oss x', '--oss'],
  ['claude --bare', '--bare'],
  ['claude --settings {"model":5}', 'Expected string'],
  ['claude --settings={"env":{"ANTHROPIC_BASE_URL":"x"}}', 'ANTHROPIC_BASE_URL'],
  ['claude --settings {"env":{"CLAUDE_CODE_USE_BEDROCK":"1"}}', 'CLAUDE_CODE_USE_BEDROCK'],
])('"%s" is refused', async ([command, named]) => {
  const { fak } = await start('codex');
  const refusal = await fak('guard', '--', ...command.split(' ').filter(Boolean));
  expect(refusal).toMatchObject({ exitCode: 2, stderr: expect.stringContaining(named) });
});

test('--dump-policy prints a policy that --policy reads', async () => {
  const { world, fak } = await start('codex');
  const { stdout } = await fak('guard', '--dump-policy');
  world.write({ 'policy.json': stdout });
  expect(stdout).toContain('sudo');
  expect((await fak('guard', '--policy', join(world.root, 'policy.json'), '--dump-policy')).stdout).toBe(stdout);
});

test.for([
  ['--audit=off', 'Fix it', true],
  ['--ultracode=off', 'Drain the backlog overnight', false],
  ['--ultracode=auto', 'Drain the backlog overnight', true],
  ['--ultracode=auto', 'Fix it', false],
])('fak accounts launch %s -- -p %j has ultracode: %s', async ([flag, prompt, on]) => {
  const { model, fak } = await start('claude', [{ text: 'Finished.' }]);
  const { exitCode } = await fak('accounts', 'launch', flag, '--upstream', model.url, '--', '-p', prompt);
  expect([exitCode, /ultracode is on/i.test(JSON.stringify(model.requests[0].body.messages))]).toEqual([0, on]);
});
