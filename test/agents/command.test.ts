import { readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { expect, test } from 'vitest';
import { eventStream } from '../../src/demo/scripted-model.ts';
import { findProgram } from '../../src/support/installation.ts';
import { SSE, startProvider } from '../gateway/rig.ts';
import { oneAgent } from '../support/one-agent.ts';

async function ending(agent_command, turn) {
  const agent = oneAgent('command');
  await agent.start([], { agent_command });
  return agent.turn(turn);
}

test('it gets the brief and its variables, also as a script in /tmp', async () => {
  const agent = oneAgent('command', { under: '/tmp' });
  agent.write({ 'my agent.sh': 'echo "$(cat) $FAK_ASSIGNMENT $FAK_ATTEMPT $FAK_SLOT" > a.txt' });
  await agent.start([], { agent_command: `sh "${agent.root}/my agent.sh"` });
  expect(await agent.turn()).toEqual({ ending: 'finished', message: '' });
  expect(agent.read('a.txt')).toBe('Finish a. a 1 2\n');
});

test.for([
  [
    'its last line that is a JSON object',
    `echo '{"n":1}'; echo '{"n":2}'; echo '{"n"}'; seq 500000; echo '{"n":3}' >&2`,
    '{"n":2}',
  ],
  ['its whole output, if that is one', `printf '{"list": [\\n{"n":1}\\n]}'`, '{"list": [\n{"n":1}\n]}'],
  ['the object that ends its output', `printf 'Done.\\n{"list": [\\n{"n":1}\\n]}'`, '{"list": [\n{"n":1}\n]}'],
  ['not a line of its log', `echo '{"n":1}'; echo 'state: {"n":2}'`, '{"n":1}'],
  ['else the end of its output', 'echo All done.', 'All done.'],
])('the message is %s', async ([, command, message]) => {
  expect(await ending(command)).toEqual({ ending: 'finished', message });
});

test('any exit but 0 is its own failure', async () => {
  expect(await ending('echo oops; exit 3')).toEqual({
    ending: 'failed',
    detail: 'The agent command exited with 3.',
    tail: 'oops',
  });
});

test('a reader cannot write', async () => {
  expect(await ending('touch new', { access: 'read' })).toMatchObject({ tail: expect.stringContaining('Read-only') });
});

test('a stop is nobody’s failure', async () => {
  expect(await ending('sleep 100', { signal: AbortSignal.timeout(1) })).toEqual({ ending: 'stopped' });
});

const chatReply =
  (delta, finish_reason = 'stop') =>
  (response) => {
    const usage = { prompt_tokens: 900, completion_tokens: 100 };
    const chunks = [{ choices: [{ index: 0, delta, finish_reason }] }, { choices: [], usage }];
    response
      .writeHead(200, SSE)
      .end(`${chunks.map((chunk) => `data: ${JSON.stringify(chunk)}\n\n`).join('')}data: [DONE]\n\n`);
  };
const settled = ({ events }) => events.filter(({ type }) => type === 'request_settled');
const ask = (url, header) => `curl -s "${url}" -H "${header}" -d '{"stream":true}'`;
const ASK_OPENAI = ask('$OPENAI_BASE_URL/chat/completions', 'authorization: Bearer $OPENAI_API_KEY');

test('with --upstream it reaches its model through the gateway, and never holds a key', async () => {
  const agent = oneAgent('command', { env: { OPENAI_API_KEY: 'sk-openai-of-user', ANTHROPIC_API_KEY: undefined } });
  const messagesReply = eventStream([{ type: 'message_delta', usage: { input_tokens: 7, output_tokens: 3 } }]);
  const repeatsKey = (response) => response.writeHead(401).end(`Wrong: ${response.req.headers.authorization}`);
  const provider = await startProvider(
    chatReply({ content: 'ok' }),
    (response) => response.end(messagesReply),
    repeatsKey,
  );
  const agent_command = [
    'env > a.txt',
    ASK_OPENAI,
    ask('$ANTHROPIC_BASE_URL/v1/messages', 'x-api-key: $ANTHROPIC_API_KEY'),
    ...['files', 'chat/completions', 'models'].map(
      (path) => `curl -s "$OPENAI_BASE_URL/${path}" -H "authorization: Bearer $OPENAI_API_KEY" >> a.txt`,
    ),
    `! curl -s ${provider.url}`,
  ].join(' && ');
  await agent.start([], { agent_command, upstream: provider.url, env: ['OPENAI_API_KEY'] });
  expect(await agent.turn()).toMatchObject({ ending: 'finished' });
  expect(agent.read('a.txt')).not.toContain('of-user');
  expect(agent.read('a.txt')).toContain('Wrong: Bearer [redacted]');
  expect(provider.requests.map(({ url, headers }) => [url, headers.authorization ?? headers['x-api-key']])).toEqual([
    ['/v1/chat/completions', 'Bearer sk-openai-of-user'],
    ['/v1/messages', undefined],
    ['/v1/files', undefined],
    ['/v1/chat/completions', undefined],
    ['/v1/models', 'Bearer sk-openai-of-user'],
  ]);
  expect(settled(agent)).toMatchObject([
    { usage: { input: 900, output: 100 }, estimated: false },
    { usage: { input: 7, output: 3 }, estimated: false },
  ]);
});

test('its allowance and the cap end it, although it exits with 0', async () => {
  const [agent, provider] = [oneAgent('command'), await startProvider(chatReply({ content: 'ok' }))];
  await agent.start([], { agent_command: `for i in 1 2 3 4; do ${ASK_OPENAI}; done`, upstream: provider.url }, 3000);
  expect(await agent.turn({ allowance: 1000 })).toMatchObject({ ending: 'failed', final: true });
  expect([await agent.turn(), provider.requests.length]).toEqual([{ ending: 'stopped' }, 3]);
});

const OPENCODE = findProgram('opencode');
test.skipIf(!OPENCODE)('the recipe for OpenCode works, metered and with no network', async () => {
  const recipe = /```sh\n(#!\/bin\/sh\n[^`]*opencode run[^`]*)```/.exec(
    readFileSync('docs/local-models.md', 'utf8'),
  )[1];
  const agent = oneAgent('command', { env: { OPENAI_API_KEY: 'sk-openai-of-user' } });
  process.env.PATH += `:${dirname(OPENCODE)}`;
  const bash = { name: 'bash', arguments: JSON.stringify({ command: 'echo done > a.txt', description: 'Finish' }) };
  const toolCall = { tool_calls: [{ index: 0, id: 'call', type: 'function', function: bash }] };
  const provider = await startProvider((response) => {
    const { tools, messages } = JSON.parse(provider.requests.at(-1).body);
    const isDone = !tools || messages.some(({ role }) => role === 'tool');
    (isDone ? chatReply({ content: '{"summary":"Done."}' }) : chatReply(toolCall, 'tool_calls'))(response);
  });
  await agent.start([], { agent_command: recipe, upstream: provider.url });
  expect(await agent.turn()).toEqual({ ending: 'finished', message: '{"summary":"Done."}' });
  expect([agent.read('a.txt'), provider.requests[0].headers.authorization]).toEqual([
    'done\n',
    'Bearer sk-openai-of-user',
  ]);
  expect(settled(agent).map(({ estimated }) => estimated)).toEqual(provider.requests.map(() => false));
});
