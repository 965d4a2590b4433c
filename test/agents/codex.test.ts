import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { configuredModel } from '../../src/agents/backends.ts';
import { SHORT_INSTRUCTIONS } from '../../src/agents/short-instructions.ts';
import { oneAgent } from '../support/one-agent.ts';

const reply = { reply: { summary: 'Done.' } };
const noKey = { env: { CODEX_API_KEY: undefined } };
const provider = (more) => `model_provider = "p"\n[model_providers.p]\nbase_url = "URL"\n${more}`;

/** A proxy that leads to the model, whichever host is asked for. Gives its URL. */
async function startTunnel(agent, model) {
  const proxy = createServer().on('connect', (_request, socket) => {
    socket.on('error', () => {}).write('HTTP/1.1 200 OK\r\n\r\n');
    socket.pipe(connect(new URL(model.url).port, '127.0.0.1').on('error', () => {})).pipe(socket);
  });
  await once(agent.closeLater(proxy).listen(0, '127.0.0.1'), 'listening');
  return `http://127.0.0.1:${proxy.address().port}`;
}

test('the first request leaves 1,000 of 9,500 tokens for the brief, and offers no sub-agents', async () => {
  const agent = oneAgent('codex');
  const model = await agent.start([reply]);
  await agent.turn({ effort: 'ultracode' });
  const [{ bytes, body, headers }] = model.requests;
  expect(bytes / 4).toBeLessThan(8500);
  expect(JSON.stringify(body)).not.toContain('spawn_agent');
  expect(headers).toMatchObject({ 'x-fak-role': 'worker-1', 'x-fak-assignment': 'a' });
});

test.for([
  ['OpenAI', 'openai_base_url = "http://api.openai.com/v1"', true, 'gpt-oss-20b'],
  ['Azure', provider('name = "Azure"'), true, 'openai/gpt-oss-20b'],
  ['OpenAI, in a thread of a lead,', 'openai_base_url = "http://api.openai.com/v1"', false, 'gpt-oss-20b', true],
  ['any other server', provider('name = "vLLM"'), false, 'openai/gpt-oss-20b'],
  ['a local server at its own address', 'model_provider = "ollama"', false, 'openai/gpt-oss-20b'],
])("the reply's schema and the model's name are as %s needs them", async ([, config, strict, name, schemaInPrompt]) => {
  const agent = oneAgent('codex');
  const model = await agent.start([reply], { upstream: undefined });
  agent.write({ 'home/.codex/config.toml': config.replace('URL', model.url) });
  Object.assign(process.env, { HTTP_PROXY: await startTunnel(agent, model), CODEX_OSS_BASE_URL: model.url });
  expect(await agent.turn({ model: 'openai/gpt-oss-20b', schemaInPrompt })).toMatchObject({ ending: 'finished' });
  const [{ body }] = model.requests;
  const inPrompt = JSON.stringify(body.input).includes('fits this JSON Schema');
  expect([body.model, body.text?.format?.type === 'json_schema', inPrompt]).toEqual([name, strict, !strict]);
});

test("the files that the user's settings name reach Codex, although the sandbox hides their home", async () => {
  const agent = oneAgent('codex');
  const model = await agent.start([reply]);
  const { models } = JSON.parse((await execa('codex', ['debug', 'models', '--bundled'])).stdout);
  const entry = { ...models.find(({ slug }) => slug === 'gpt-5.5'), slug: 'small', default_reasoning_level: 'high' };
  agent.write({
    'home/.codex/config.toml': 'model_instructions_file = "short.md"\nmodel_catalog_json = "~/models/all.json"',
    'home/models/all.json': JSON.stringify({ models: [entry] }),
  });
  await expect(configuredModel('codex')).rejects.toThrow(
    /model_instructions_file names .*short\.md, which cannot be read/,
  );

  agent.write({ 'home/.codex/short.md': 'Use the shell.' });
  await agent.turn({ model: 'small' });
  await agent.turn({ model: 'small', onlyAnswers: true });
  const instructions = model.requests.map(({ body }) => body.input[0].content[0].text);
  expect(instructions).toEqual(['Use the shell.', SHORT_INSTRUCTIONS]);
  expect(model.requests[0].body.reasoning.effort).toBe('high');
});

test("a tool call that was cut short is the model's fault, although Codex reports no work", async () => {
  const agent = oneAgent('codex');
  const item = { type: 'function_call', call_id: 'c', name: 'exec_command', arguments: '{"cmd": "echo' };
  const events = [
    { type: 'response.output_item.done', item },
    { type: 'response.completed', response: { id: 'r' } },
  ];
  await agent.start([{ events }, { status: 500, error: { message: 'Failed to parse tool call arguments as JSON' } }]);
  expect(await agent.turn()).toMatchObject({ ending: 'failed', detail: expect.stringContaining('earlier tool call') });
});

test("the user's profile and provider decide, and their secrets stay off the command line", async () => {
  const agent = oneAgent('codex', { env: { ROUTER_LOGIN: 'router-login-value' } });
  let commandLines;
  const look = async () => {
    commandLines = (await execa('ps', ['-eww', '-o', 'args'])).stdout;
    return { text: 'router-login-value' };
  };
  const model = await agent.start([look], { upstream: undefined });
  agent.write({
    'home/.codex/config.toml': `model = "gpt-5.5"
      profile = "work"
      [profiles.work]
      model_provider = "router"
      model_reasoning_effort = "high"
      [model_providers.router]
      base_url = "${model.url}"
      env_key = "ROUTER_LOGIN"
      query_params = { key = "query-value" }
      http_headers = { "x-team" = "header-value" }`,
    'home/.codex/work.config.toml': 'model = "gpt-6-sol"',
  });
  expect(await configuredModel('codex')).toBe('gpt-6-sol');
  expect(await agent.turn()).toEqual({ ending: 'finished', message: '[redacted]' });
  expect(model.requests[0]).toMatchObject({
    url: '/v1/responses?key=query-value',
    headers: { authorization: 'Bearer router-login-value', 'x-team': 'header-value' },
    body: { model: 'gpt-6-sol', reasoning: { effort: 'high' } },
  });
  expect(commandLines).toContain('model_providers.fak');
  expect(commandLines).not.toMatch(/(router-login|query|header)-value/);
});

test.for([
  ['OPENAI_API_KEY alone', { OPENAI_API_KEY: 'the-key' }, {}],
  ['a stored key, before OPENAI_API_KEY', { OPENAI_API_KEY: 'other' }, { 'auth.json': '{"OPENAI_API_KEY":"the-key"}' }],
  ["Codex's own .env", {}, { 'config.toml': provider('env_key = "P"'), '.env': 'P=the-key' }],
  ["a provider's command", {}, { 'config.toml': provider('auth = { command = "echo", args = ["the-key"] }') }],
])('it logs in with %s', async ([, env, files]) => {
  const agent = oneAgent('codex', { env: { ...noKey.env, ...env } });
  const model = await agent.start([reply], { upstream: undefined });
  for (const [name, text] of Object.entries({ 'config.toml': 'openai_base_url = "URL"', ...files })) {
    agent.write({ [`home/.codex/${name}`]: text.replace('URL', model.url) });
  }
  await agent.turn();
  expect(model.requests[0].headers.authorization).toBe('Bearer the-key');
});
