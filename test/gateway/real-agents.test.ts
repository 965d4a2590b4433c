import { writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { startModel } from '../support/model.ts';
import { scratch } from '../support/scratch.ts';
import { fails, startProvider, startRig } from './rig.ts';

const CLAIMS = { exp: 4e9, 'https://api.openai.com/auth': { chatgpt_user_id: 'user', chatgpt_account_id: 'account' } };
const token = (name) => `e30.${Buffer.from(JSON.stringify({ name, ...CLAIMS })).toString('base64url')}.x`;
const UNAUTHORIZED = { status: 401, error: { type: 'authentication_error' } };

/** Each agent with a dummy login. All that it may want from its vendor goes to `loginServer`, a mock. */
const AGENTS = {
  codex(home, baseUrl, loginServer) {
    const tokens = { id_token: token('id'), access_token: token('old'), refresh_token: 'r', account_id: 'account' };
    writeFileSync(join(home, 'auth.json'), JSON.stringify({ auth_mode: 'chatgpt', tokens, last_refresh: new Date() }));
    const settings = [
      'model_provider="fak"',
      `model_providers.fak={name="fak",base_url="${baseUrl}",requires_openai_auth=true}`,
      `chatgpt_base_url="${loginServer}"`,
      'analytics.enabled=false',
      'features={plugins=false,apps=false}',
    ];
    const args = [
      'exec',
      '--ephemeral',
      '--skip-git-repo-check',
      ...settings.flatMap((setting) => ['-c', setting]),
      'Hi.',
    ];
    return { args, env: { CODEX_HOME: home, CODEX_REFRESH_TOKEN_URL_OVERRIDE: loginServer } };
  },
  claude: (_home, baseUrl) => ({
    args: ['-p', 'Hi.'],
    env: {
      ANTHROPIC_BASE_URL: baseUrl,
      CLAUDE_CODE_OAUTH_TOKEN: 'dummy',
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    },
  }),
};

const refreshes = (response) =>
  response.req.method === 'POST' ? response.end(JSON.stringify({ access_token: token('new') })) : fails(404)(response);

async function runAgent(name, steps, { loginServer = refreshes, ...options } = {}) {
  const [rig, model, home] = [await startRig(options), await startModel(name, { a: steps }), scratch()];
  const endpoint = rig.admit(model, { wire: name === 'codex' ? 'responses' : 'messages' });
  const { origin } = new URL((await startProvider(loginServer)).url);
  const { args, env } = AGENTS[name](home, endpoint.baseUrl, origin);
  const { exitCode, all } = await execa(resolve('node_modules/.bin', name), args, {
    cwd: home,
    env: { PATH: process.env.PATH, HOME: home, HTTPS_PROXY: origin, NO_PROXY: '127.0.0.1', ...env },
    extendEnv: false,
    stdin: 'ignore',
    all: true,
    reject: false,
  });
  await endpoint.close();
  model.close();
  return { ...rig, exitCode, all, requests: model.requests };
}

describe.each(['codex', 'claude'])('the real %s', (name) => {
  test('ends at once on a refusal, and shows it', async () => {
    const run = await runAgent(name, [{ text: 'Hello.' }], { maxTokens: 100 });
    expect([run.exitCode, run.requests.length, run.of('request_refused').length]).toEqual([1, 0, 1]);
    expect(run.all).toContain('The cap of 100 tokens is reached');
  });

  test('gets past a cut stream and an overloaded provider', async () => {
    const run = await runAgent(name, [{ fault: 'cut' }, { status: 529 }, { text: 'Hello.' }]);
    expect([run.exitCode, run.settled().map(({ estimated }) => estimated)]).toEqual([0, [true, false, false]]);
  });

  test('halts as auth on a login that stays refused', async () => {
    const run = await runAgent(name, [UNAUTHORIZED], { loginServer: fails(401, { code: 'refresh_token_expired' }) });
    expect([run.exitCode, run.halts]).toEqual([1, [{ cause: 'auth', detail: expect.stringContaining('the login') }]]);
  });
});

test('the real codex refreshes a login that has expired', async () => {
  const wantsNewToken = ({ headers }) =>
    headers.authorization.endsWith(token('new')) ? { text: 'Hello.' } : UNAUTHORIZED;
  const run = await runAgent('codex', [wantsNewToken]);
  expect([run.exitCode, run.halts, run.requests.length]).toEqual([0, [], 3]);
});

test('the real claude takes a reply that comes after pings', async () => {
  const spent = { status: 429, error: { type: 'usage_limit_reached', resets_in_seconds: 0.3 } };
  const run = await runAgent('claude', [spent, { text: 'Hello.' }], { waitForQuota: true, timing: { keepAlive: 20 } });
  expect([run.exitCode, run.all, run.requests.length]).toEqual([0, expect.stringContaining('Hello.'), 2]);
});
