import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { describe, expect, test, vi } from 'vitest';
import { assertUsable } from '../../src/agents/backends.ts';
import { codex } from '../../src/agents/codex/codex.ts';
import { findProgram } from '../../src/support/installation.ts';
import { startProvider } from '../gateway/rig.ts';
import { oneAgent, VENDOR_BACKENDS } from '../support/one-agent.ts';

const NO_KEYS = { env: { CODEX_API_KEY: undefined, ANTHROPIC_API_KEY: undefined } };
const UNAUTHORIZED = { status: 401, error: { type: 'authentication_error', code: 'token_expired' } };
const LOGIN_FILES = { codex: 'home/.codex/auth.json', claude: 'home/.claude/.credentials.json' };
const [EXPIRED, VALID] = [-60, 86_400];

function accessToken(backend, name, secondsLeft, plan = 'plus') {
  if (backend === 'claude') return `sk-ant-oat01-${name}-token`;
  const account = { chatgpt_account_id: 'account', chatgpt_user_id: 'user', chatgpt_plan_type: plan };
  const claims = { name, exp: Math.floor(Date.now() / 1000) + secondsLeft, 'https://api.openai.com/auth': account };
  return `e30.${Buffer.from(JSON.stringify(claims)).toString('base64url')}.x`;
}

/** Stores a subscription login, and makes `url` the agent's own provider. Gives the access token. */
function logIn(agent, url, secondsLeft, plan) {
  const token = accessToken(agent.backend, 'old', secondsLeft, plan);
  const tokens = { id_token: token, access_token: token, refresh_token: 'refresh-old', account_id: 'account' };
  const expiresAt = Date.now() + secondsLeft * 1000;
  const login = {
    codex: { auth_mode: 'chatgpt', tokens, last_refresh: new Date() },
    claude: {
      claudeAiOauth: { accessToken: token, refreshToken: 'refresh-old', expiresAt, scopes: ['user:inference'] },
    },
  };
  agent.write({
    [LOGIN_FILES[agent.backend]]: JSON.stringify(login[agent.backend]),
    'home/.codex/config.toml': `openai_base_url = "${url}"\nchatgpt_base_url = "${url}"`,
  });
  process.env.ANTHROPIC_BASE_URL = url;
  return token;
}

/** The vendor's token service. It answers once `release` is called. Claude Code reaches it as a proxy, over TLS. */
async function startTokenService(agent, { refuses = false } = {}) {
  const service = { used: [], token: accessToken(agent.backend, 'new', VALID) };
  const released = new Promise((resolve) => {
    service.release = resolve;
  });
  async function serve(request, response) {
    if (!request.url.endsWith('/oauth/token')) return response.writeHead(404).end();
    service.used.push((await json(request)).refresh_token);
    await released;
    if (refuses) return response.writeHead(401).end('{"error":{"code":"refresh_token_expired"}}');
    const renewed = { access_token: service.token, refresh_token: 'refresh-new', expires_in: VALID };
    response.setHeader('content-type', 'application/json').end(JSON.stringify({ ...renewed, scope: 'user:inference' }));
  }
  const server = agent.closeLater(createServer(serve));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;
  process.env.CODEX_REFRESH_TOKEN_URL_OVERRIDE = `${url}/oauth/token`;
  if (agent.backend === 'codex') return service;

  const [key, cert] = ['key.pem', 'home/.claude/cert.pem'].map((name) => join(agent.root, name));
  const selfSigned = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=DNS:platform.claude.com';
  execFileSync('openssl', [...selfSigned.split(' '), '-keyout', key, '-out', cert], { stdio: 'ignore' });
  const tls = createTlsServer({ key: agent.read(key), cert: agent.read(cert) }, serve);
  server.on('connect', (_request, socket) => {
    socket.on('error', () => {}).write('HTTP/1.1 200 OK\r\n\r\n');
    tls.emit('connection', socket);
  });
  Object.assign(process.env, { HTTPS_PROXY: url, NODE_EXTRA_CA_CERTS: cert });
  return service;
}

/** An agent with a login that its provider refuses until it is renewed. */
async function withSpentLogin(backend, secondsLeft, options) {
  const agent = oneAgent(backend, NO_KEYS);
  const answer = ({ headers }) => (headers.authorization.endsWith(service.token) ? { text: 'Done.' } : UNAUTHORIZED);
  logIn(agent, (await agent.start([answer], { upstream: undefined })).url, secondsLeft);
  const service = await startTokenService(agent, options);
  const renewing = () => vi.waitUntil(() => service.used.length > 0, 60_000);
  const isRenewed = () => agent.read(join(agent.root, LOGIN_FILES[backend])).includes('refresh-new');
  return { agent, service, renewing, isRenewed };
}

test("a ChatGPT login goes to Codex's own provider, with the version header, and stays out of the log", async () => {
  const agent = oneAgent('codex', NO_KEYS);
  const model = await agent.start([() => ({ text: token })], { upstream: undefined });
  const token = logIn(agent, model.url, VALID);
  expect(await agent.turn()).toEqual({ ending: 'finished', message: '[redacted]' });
  await agent.guard();
  const version = /[\d.]+/.exec(execFileSync('codex', ['--version'], { stdio: 'pipe' }))[0];
  const headers = { authorization: `Bearer ${token}`, 'chatgpt-account-id': 'account', version };
  expect(model.requests).toMatchObject([{ headers }, { headers }]);
  for (const { headers, body } of model.requests) expect(headers['x-codex-routing-hint']).toBe(`model=${body.model}`);
});

test("an Enterprise login fetches its workspace's settings, although Codex has no network", async () => {
  const agent = oneAgent('codex', NO_KEYS);
  const model = await agent.start([{ text: 'Done.' }], { upstream: undefined });
  const token = logIn(agent, model.url, VALID, 'enterprise');
  const accounts = [
    { id: 'account', workspace_backend_origin: 'https://us.example.invalid', account_routing_override: 'us_cr' },
  ];
  const backend = await startProvider((response) => response.end(JSON.stringify({ accounts })));
  const chatgpt = new URL('/backend-api/', backend.url);
  agent.write({ 'home/.codex/config.toml': `openai_base_url = "${model.url}"\nchatgpt_base_url = "${chatgpt}"` });
  expect(await agent.turn()).toEqual({ ending: 'finished', message: 'Done.' });
  expect(backend.requests.find(({ url }) => url.includes('bundle'))).toMatchObject({
    url: expect.stringMatching(/^\/backend-api\/wham\//),
    headers: { authorization: `Bearer ${token}` },
  });
});

test.for([
  ['no routing', 'NO_CONSTRAINT', 'NO_CONSTRAINT', 'https://chatgpt.com', undefined],
  ['data residency', 'https://us.chatgpt.com', 'us_cr', 'https://us.chatgpt.com', 'us_cr'],
  ['a route without TLS', 'http://us.chatgpt.com', 'NO_CONSTRAINT', 'https://chatgpt.com', undefined],
])('a ChatGPT workspace with %s is served where it should be', async ([, origin, override, expected, header]) => {
  const agent = oneAgent('codex', NO_KEYS);
  const accounts = [
    { id: 'other' },
    { id: 'ours', workspace_backend_origin: origin, account_routing_override: override },
  ];
  const backend = await startProvider((response) => response.end(JSON.stringify({ accounts })));
  agent.write({ 'home/.codex/config.toml': `chatgpt_base_url = "${backend.url}/"` });
  const { upstream, editHeaders } = (await codex.readConfig()).route;
  const headers = { authorization: 'Bearer token', 'chatgpt-account-id': 'ours' };
  expect([await upstream(headers), await upstream({})]).toEqual([
    `${expected}/backend-api/codex`,
    'https://api.openai.com/v1',
  ]);
  expect((await editHeaders(headers, '/models', Buffer.alloc(0)))['x-openai-account-routing-override']).toBe(header);
  expect(backend.requests).toMatchObject([{ url: '/v1/wham/accounts/check', headers }]);
});

for (const { backend, skip } of VENDOR_BACKENDS) {
  test.skipIf(skip)(`--upstream needs no login for ${backend}, and gets none that is stored`, async () => {
    const agent = oneAgent(backend, NO_KEYS);
    const model = await agent.start([{ text: 'Done.' }, { text: 'Done.' }, UNAUTHORIZED]);
    await assertUsable(backend, agent.context.settings);
    expect(await agent.turn()).toMatchObject({ ending: 'finished' });
    logIn(agent, new URL('/own', model.url).href, VALID);
    agent.write({ 'home/.claude.json': '{"primaryApiKey":"sk-ant-api03-stored"}' });
    expect(await agent.turn()).toMatchObject({ ending: 'finished' });
    expect((await agent.guard('--upstream', model.url)).exitCode).toBe(0);
    await agent.turn();
    const sent = model.requests.flatMap(({ headers }) => Object.keys(headers));
    expect([model.requests.length, sent.filter((name) => /auth|key|account/.test(name))]).toEqual([4, []]);
    expect(agent.events).toContainEqual({ cause: 'auth', detail: expect.stringContaining('wants an API key') });
  });

  describe.skipIf(skip || (backend === 'claude' && !findProgram('openssl')))(`a login of ${backend}`, () => {
    test.for([
      ['has expired', EXPIRED],
      ['the provider refuses', VALID],
    ])('that %s is renewed once for three workers, and a stop does not cut that off', async ([, secondsLeft]) => {
      const { agent, service, renewing, isRenewed } = await withSpentLogin(backend, secondsLeft);
      const stop = new AbortController();
      const first = agent.turn({ signal: stop.signal, access: 'read' });
      await renewing();
      stop.abort();
      const others = [agent.turn({ access: 'read' }), agent.turn({ access: 'read' })];
      // Only a Claude Code that renews the login itself is kept alive until it has.
      if (backend === 'codex' || secondsLeft === EXPIRED) expect(await first).toEqual({ ending: 'stopped' });
      service.release();
      expect(await Promise.all(others)).toMatchObject([{ ending: 'finished' }, { ending: 'finished' }]);
      await first;
      expect([service.used, isRenewed()]).toEqual([['refresh-old'], true]);
    });

    test('is renewed once for two processes, although the one that began it is killed', async () => {
      const { agent, service, renewing, isRenewed } = await withSpentLogin(backend, EXPIRED);
      const killed = agent.guard();
      await renewing();
      killed.kill('SIGKILL');
      await killed;
      const other = agent.guard();
      service.release();
      expect([(await other).exitCode, service.used, isRenewed()]).toEqual([0, ['refresh-old'], true]);
      await vi.waitUntil(() => !existsSync(join(agent.home, `.${backend}/fak-renewal.lock`)), 60_000);
    });
  });
}

test('a ChatGPT login that cannot be renewed is tried once, and stops the run', async () => {
  const { agent, service } = await withSpentLogin('codex', EXPIRED, { refuses: true });
  service.release();
  expect(await Promise.all([agent.turn(), agent.turn()])).toEqual([{ ending: 'stopped' }, { ending: 'stopped' }]);
  expect(agent.events).toContainEqual({ cause: 'auth', detail: expect.stringContaining('refused the login') });
  expect(service.used).toEqual(['refresh-old']);
});

test("under the guard, Codex's commands get neither the provider's key nor the gateway's secrets", async () => {
  const agent = oneAgent('codex', NO_KEYS);
  const model = await agent.start([{ run: 'env > seen' }, { text: 'Done.' }]);
  const provider = `name = "p"\nbase_url = "${model.url}"\nexperimental_bearer_token = "the-key"`;
  agent.write({ 'home/.codex/config.toml': `model_provider = "p"\n[model_providers.p]\n${provider}` });
  expect([(await agent.guard()).exitCode, model.requests[0].headers.authorization]).toEqual([0, 'Bearer the-key']);
  expect(agent.read('seen')).not.toMatch(/the-key|FAK_\w+=.|OVERRIDE=http:/);
});
