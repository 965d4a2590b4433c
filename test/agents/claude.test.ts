import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { configuredModel } from '../../src/agents/backends.ts';
import { oneAgent, VENDOR_BACKENDS } from '../support/one-agent.ts';

const reply = { reply: { summary: 'Done.' } };
const noKey = { env: { ANTHROPIC_API_KEY: undefined } };
const tools = (request) => request.body.tools.map(({ name }) => name);

describe.skipIf(VENDOR_BACKENDS.find(({ backend }) => backend === 'claude').skip)('Claude Code', () => {
  test('file tools reach the workspace, and neither the login nor the rest of the machine', async () => {
    const agent = oneAgent('claude', { under: '/tmp', checkout: 'my [1st] (repo)' });
    agent.write({ 'home/.claude/projects/other.jsonl': 'PRIVATE\n' });
    const read = (file_path) => ({ tool: 'Read', input: { file_path } });
    const write = (file_path) => ({ tool: 'Write', input: { file_path, content: 'new\n' } });
    const model = await agent.start([
      { run: 'ln -s ~/.claude link' },
      read(join(agent.home, '.claude/projects/other.jsonl')),
      read(join(agent.checkout, 'link/projects/other.jsonl')),
      read('/proc/self/environ'),
      write(join(agent.home, '.claude/settings.json')),
      read(join(agent.checkout, 'a.txt')),
      write(join(agent.checkout, 'src/new.txt')),
      { reply: { summary: 'Done.' } },
    ]);
    expect(await agent.turn()).toEqual({ ending: 'finished', message: '{"summary":"Done."}' });
    const history = JSON.stringify(model.requests.at(-1).body.messages);
    expect(history).toContain('todo');
    expect(history).not.toMatch(/PRIVATE|ANTHROPIC_API_KEY/);
    expect([agent.read('src/new.txt'), existsSync(join(agent.home, '.claude/settings.json'))]).toEqual([
      'new\n',
      false,
    ]);
  });

  test('ultracode gives one level of confined sub-agents, and refuses one with another model', async () => {
    const agent = oneAgent('claude');
    const delegate = (more) => ({
      tool: 'Agent',
      input: { description: 'Part', prompt: 'Do it.', subagent_type: 'general-purpose', ...more },
    });
    const inChild = [{ run: 'sudo true' }, { run: 'echo "child$ANTHROPIC_API_KEY" > a.txt' }, { text: 'Did it.' }];
    const model = await agent.start([delegate({ model: 'haiku' }), delegate(), ...inChild, reply]);
    expect(await agent.turn({ model: 'claude-opus-4-8', effort: 'ultracode' })).toMatchObject({
      message: '{"summary":"Done."}',
    });
    const [parent, , child] = model.requests;
    expect(model.requests.map(({ headers }) => 'x-claude-code-agent-id' in headers)).toEqual([
      false,
      false,
      true,
      true,
      true,
      false,
    ]);
    expect(JSON.stringify(parent.body.system)).toMatch(/## Workflow Orchestration.*## Subagents in this session/);
    expect([tools(parent), tools(child)]).toEqual([
      ['Agent', 'Bash', 'Edit', 'Read', 'Write'],
      ['Bash', 'Edit', 'Read', 'Write'],
    ]);
    expect(agent.read('a.txt')).toBe('child\n');
    expect(agent.events.filter(({ type }) => type === 'tool_denied')).toHaveLength(1);
  });

  test("the user's settings give the model, the upstream and the key, unless the run names its own", async () => {
    const agent = oneAgent('claude', noKey);
    // The run's upstream belongs to its own backend.
    const model = await agent.start([{ text: 'key-from-the-helper' }], {
      backend: 'codex',
      upstream: 'http://127.0.0.1:1',
    });
    const env = { ANTHROPIC_BASE_URL: model.url, ANTHROPIC_MODEL: 'claude-opus-4-7', CLAUDE_CODE_EFFORT_LEVEL: 'low' };
    agent.write({
      'home/.claude/settings.json': JSON.stringify({ model: 'sonnet', env, apiKeyHelper: 'cat ~/.ssh/key' }),
      'home/.ssh/key': 'key-from-the-helper\n',
    });
    expect(await configuredModel('claude')).toBe('claude-opus-4-7');
    expect(await agent.turn()).toEqual({ ending: 'finished', message: '[redacted]' });
    await agent.turn({ model: 'anthropic/claude-opus-4-8', effort: 'max' });
    expect(model.requests).toMatchObject([
      {
        headers: { 'x-api-key': 'key-from-the-helper' },
        body: { model: 'claude-opus-4-7', output_config: { effort: 'low' } },
      },
      { body: { model: 'anthropic/claude-opus-4-8', output_config: { effort: 'max' } } },
    ]);
    agent.write({ 'home/.ssh/key': '' });
    expect(await agent.turn()).toMatchObject({ ending: 'unable', cause: 'auth' });
  });

  const subscription = { accessToken: 'sk-ant-oat01-scripted', expiresAt: 4e12, scopes: ['user:inference'] };
  test.for([
    [
      'a subscription',
      '.claude/.credentials.json',
      { claudeAiOauth: subscription },
      { authorization: 'Bearer sk-ant-oat01-scripted' },
    ],
    [
      'a stored key',
      '.claude.json',
      { primaryApiKey: 'sk-ant-api03-scripted' },
      { 'x-api-key': 'sk-ant-api03-scripted' },
    ],
  ])('it logs in with %s, which stays out of the log', async ([, file, login, headers]) => {
    const agent = oneAgent('claude', noKey);
    agent.write({ [join('home', file)]: JSON.stringify(login) });
    const model = await agent.start([{ text: Object.values(headers)[0] }], { upstream: undefined });
    process.env.ANTHROPIC_BASE_URL = model.url;
    expect(await agent.turn()).toMatchObject({ ending: 'finished' });
    expect(model.requests).toMatchObject([{ headers }]);
    expect(agent.log()).not.toContain('sk-ant-');
    expect(JSON.parse(agent.read(join(agent.home, file)))).toEqual(login);
  });
});
