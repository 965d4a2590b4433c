import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { describe, expect } from 'vitest';
import { ownCommand } from '../../src/support/installation.ts';
import { attempts, says } from '../support/judged.ts';
import { complete, eventually, PARTS, test } from '../support/world.ts';
import { BREAK, CALC, FIX } from '../verify/tests/calc.ts';

async function connect(world, onTestFinished, ...flags) {
  const [command, args] = ownCommand('mcp', ...flags);
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(new StdioClientTransport({ command, args, cwd: world.repo, env: world.env }));
  onTestFinished(() => client.close());
  const call = async (name, input = {}) => {
    const { content, isError } = await client.callTool({ name, arguments: input }, { timeout: 120_000 });
    return (isError ? 'Error: ' : '') + content[0].text;
  };
  return { call, close: () => client.close() };
}

describe.concurrent('fak mcp', () => {
  test('a run outlives the server, and no call raises its limits', async ({ world, onTestFinished }) => {
    const asks = says({ status: 'blocked', summary: 'Which word?' });
    const flags = [
      '--max-tokens',
      '100k',
      '--agent-command',
      attempts(`echo half > parts/a; ${asks}`, `grep -q Ready && ${complete('a')}`),
    ];
    const first = await connect(world.init(), onTestFinished, ...flags);
    const task = { task: 'Complete a.', checks: ['sh check.sh a'] };
    expect(await first.call('status')).toMatch(/^Error: /);
    expect(await first.call('run', { ...task, max_tokens: 100_001 })).toMatch(/^Error: The cap is 100,000 tokens/);
    expect(await first.call('run', { ...task, sandbox: false })).toMatch(/^Error: .*sandbox/s);
    expect(await first.call('run', { ...task, max_tokens: 90_000 })).toMatch(
      /^Run orch-\w+ is still going.*90,000 tokens/,
    );
    await first.close();

    const { call } = await connect(world, onTestFinished);
    expect(await call('wait')).toContain('single asks (answer with the message tool): “Which word?”');
    expect(await call('diff')).toMatch(/^There is no result. This is the unproven work of single.\n.*\+half/s);
    expect(await call('diff', { page: 2 })).toBe('Error: This diff has 1 page.');
    expect(await call('message', { text: 'Ready.', assignment: 'single' })).toMatch(/^Sent/);
    const verdict = await call('wait');
    expect([verdict, verdict.length < 600]).toEqual([expect.stringContaining('is verified (proof: check)'), true]);
    expect(await call('diff')).toContain('+ready');
    expect([await call('land'), world.read('parts/a')]).toEqual([
      expect.stringContaining('Landing: landed'),
      'ready\n',
    ]);
  });

  test("verify goes on between calls, follows an edit, and keeps the project's checks", async ({
    world,
    onTestFinished,
  }) => {
    world.init(CALC).sh(FIX);
    const { call } = await connect(world, onTestFinished);
    const input = { checks: ['grep -q "a + b" src/calc.js'] };
    expect(await call('verify', { ...input, seconds: 0 })).toMatch(/still running/);
    world.sh(BREAK);
    const answers = await Promise.all([call('verify', input), call('verify')]);
    for (const answer of answers) expect(answer).toMatch(/^refuted.*broken: \S+ doubles/s);
  });

  test("the user's wave is shown and answered, and stopped only by its id", async ({ world, onTestFinished }) => {
    world.init({ ...PARTS, 'TODO.md': '- [ ] First\n- [ ] Second\n' });
    const asks = says({ status: 'blocked', summary: 'Which word?' });
    const agent = `[ $FAK_ITEM = 2 ] || sleep 100; ${asks}`;
    const { wave_id } = (
      await world.fak(['wave', 'TODO.md', '--launch', '--json', '--agent-command', agent, '--check', 'true'])
    ).json;
    const { call } = await connect(world, onTestFinished);
    await eventually(async () => (await call('wait', { seconds: 0.2 })).includes('asking'));
    expect(await call('status')).toMatch(/^Wave \S+ is still going.*\nItem 2 .*“Which word\?”\nItem 1 .*working/);
    expect(await call('message', { item: '2', text: 'Ready.' })).toMatch(/^Sent/);
    expect(await call('cancel')).toMatch(/^Error: The newest is the user's wave/);
    expect(await call('cancel', { run: wave_id })).toContain('The wave was cancelled.');
  });
});
