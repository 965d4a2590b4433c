import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { eventStream } from '../../src/demo/scripted-model.ts';
import { countedTokens } from '../../src/gateway/events.ts';
import { faultOfEvent, faultOfStatus } from '../../src/gateway/faults.ts';
import { isLocalUrl } from '../../src/gateway/upstream.ts';
import { fails, held, replies, SSE, startProvider, startRig, streams, thread } from './rig.ts';

const failsInStream = (error) =>
  streams([{ type: 'response.created' }, { type: 'response.failed', response: { error } }]);
const OPENING = eventStream([{ type: 'response.output_text.delta', delta: 'x'.repeat(400) }]);
const spentBy = (rig) => rig.settled().reduce((sum, { usage }) => sum + countedTokens(usage), 0);

test.each([
  [429, { type: 'usage_limit_reached' }, 'quota'],
  [429, { type: 'insufficient_quota', code: 'project_spend_limit_exceeded' }, 'quota'],
  [429, { type: 'rate_limit_error', details: { error_code: 'enforced_spend_limit_reached' } }, 'quota'],
  [400, { type: 'invalid_request_error', message: 'Your credit balance is too low to access the API.' }, 'quota'],
  [400, { type: 'invalid_request_error', message: 'You have reached your specified API usage limits.' }, 'quota'],
  [402, { type: 'billing_error' }, 'quota'],
  [401, { type: 'invalid_request_error', code: 'invalid_api_key' }, 'auth'],
  [403, { type: 'permission_error' }, 'auth'],
  [403, { code: 'invalid_workspace_selected' }, 'auth'],
  [403, { code: 'unsupported_country_region_territory' }, 'auth'],
  [403, { code: 'misalignment_policy_violation' }, undefined],
  [429, { type: 'tokens', code: 'rate_limit_exceeded' }, 'provider'],
  [529, { type: 'overloaded_error' }, 'provider'],
  [408, 'timed out', 'provider'],
  [307, null, 'provider'],
  [400, { code: 'context_length_exceeded' }, undefined],
  [404, { type: 'not_found_error' }, undefined],
])('HTTP %i with %j is %s', (status, error, cause) => {
  expect(faultOfStatus(status, {}, JSON.stringify({ error }))?.cause).toBe(cause);
});

test.each([
  [{ code: 'insufficient_quota' }, 'quota'],
  [{ type: 'authentication_error' }, 'auth'],
  [{ code: 'server_is_overloaded' }, 'provider'],
  [{ type: 'overloaded_error' }, 'provider'],
  [undefined, 'provider'],
  [{ code: 'context_length_exceeded' }, undefined],
  [{ code: 'invalid_prompt' }, undefined],
])('the event %j is %s', (error, cause) => {
  expect(faultOfEvent(error)?.cause).toBe(cause);
});

const NOW = Date.UTC(2030, 0, 1);
const RESET = { 'anthropic-ratelimit-unified-reset': String(NOW / 1000 + 900) };
test.each([
  [{}, { 'retry-after': '2' }, 2000],
  [{}, { 'retry-after': '2', 'retry-after-ms': '1500' }, 1500],
  [{}, { 'retry-after': new Date(NOW + 5000).toUTCString() }, 5000],
  [{ message: 'Please try again in 1.5s.' }, {}, 1500],
  [{ type: 'usage_limit_reached', resets_at: NOW / 1000 + 60 }, {}, 60_000],
  [{ type: 'usage_limit_reached', resets_at: null, resets_in_seconds: 70 }, {}, 70_000],
  [{ type: 'billing_error', message: 'You will regain access on 2030-01-01 at 00:02 UTC.' }, {}, 120_000],
  [{}, { ...RESET, 'anthropic-ratelimit-unified-status': 'rejected' }, 900_000],
  [{}, { ...RESET, 'anthropic-ratelimit-unified-status': 'allowed' }, undefined],
  [{}, { 'retry-after': 'soon' }, undefined],
])('a 429 with %j and %j asks for %s ms', (error, headers, wait) => {
  vi.setSystemTime(NOW);
  onTestFinished(() => vi.useRealTimers());
  expect(faultOfStatus(429, headers, JSON.stringify({ error })).retryAt).toBe(wait && NOW + wait);
});

describe('a passing fault', () => {
  test.each([
    ['a 429', fails(429), false],
    ['a 500', fails(500), false],
    ['an error event', failsInStream({ code: 'server_is_overloaded' }), true],
    ['a dropped connection', (response) => response.destroy(), true],
    ['an empty reply', (response) => response.end(), true],
    ['silence', () => {}, true],
    ['silence after the headers', (response) => response.writeHead(200, SSE).flushHeaders(), true],
  ])('such as %s is retried behind the agent', async (name, fault, charged) => {
    const rig = await startRig({ timing: name.startsWith('silence') ? { localSilence: 1000 } : {} });
    const { status, text } = await rig.admit(await startProvider(fault, replies())).ask();
    expect([status, text.includes('response.failed'), rig.halts]).toEqual([200, false, []]);
    expect(rig.settled().map(({ estimated }) => estimated)).toEqual([charged, false]);
    expect(spentBy(rig) > 110).toBe(charged);
  });

  test.each([
    ['is cut', (open) => open.destroy()],
    ['ends early', (open) => open.end()],
    ['fails', (open) => open.end(eventStream([{ type: 'error', error: { type: 'overloaded_error' } }]))],
  ])('cuts the agent off when a stream that it has begun to read %s', async (_name, breakOff) => {
    const [answer, rig] = [held(), await startRig()];
    const sent = rig.admit(await startProvider(answer)).send();
    (await answer.arrived).writeHead(200, SSE).write(OPENING);
    const reply = await sent;
    breakOff(await answer.arrived);
    await expect(reply.text()).rejects.toThrow('terminated');
    expect(rig.events.slice(1)).toMatchObject([{ usage: { output: 100 }, estimated: true }, { type: 'paused' }]);
  });

  test('pauses every agent of that provider for as long as it asks', async () => {
    const [rig, provider] = [
      await startRig(),
      await startProvider(fails(429, {}, { 'retry-after': '0.3' }), replies()),
    ];
    const first = rig.admit(provider).ask();
    const { until } = await vi.waitUntil(() => rig.of('paused')[0], { interval: 5, timeout: 10_000 });
    await Promise.all([first, rig.admit(provider, { id: 'b' }).ask()]);
    expect(until).toBeGreaterThanOrEqual(provider.requests[0].at + 300);
    expect(provider.requests.map(({ at }) => at >= until)).toEqual([false, true, true]);
  });

  test("that is the request's own reaches the agent, and costs nothing if it is an HTTP error", async () => {
    const error = { code: 'context_length_exceeded' };
    const rig = await startRig();
    const agent = rig.admit(await startProvider(fails(400, error), failsInStream(error)));
    expect([await agent.ask(), spentBy(rig)]).toEqual([{ status: 400, text: JSON.stringify({ error }) }, 0]);
    expect(await agent.ask()).toEqual({ status: 200, text: expect.stringContaining(error.code) });
    expect([rig.of('paused'), rig.halts]).toEqual([[], []]);
  });
});

test('a wait that the provider asks for may be longer than an outage may last', async () => {
  const limited = fails(429, {}, { 'retry-after-ms': '1100' });
  const rig = await startRig({ timing: { patience: 1000 } });
  const { status } = await rig.admit(await startProvider(limited, replies())).ask();
  expect([status, rig.halts]).toEqual([200, []]);
});

test("Cloudflare's check for bots is not taken for a refused login", () => {
  expect(faultOfStatus(403, { 'cf-mitigated': 'challenge' }, '<html>').cause).toBe('provider');
});

test.each([
  ["for as long as the agent's own settings allow", { localSilence: 1 }, { silenceMs: 1e12 }],
  ['for longer on this machine than elsewhere', { silence: 1 }, {}],
])('a provider may be silent %s', async (_name, timing, route) => {
  const [rig, answer] = [await startRig({ timing }), held()];
  const provider = await startProvider(answer, replies());
  const asked = rig.admit(provider, route).ask();
  setTimeout(replies(), 50, await answer.arrived);
  expect([(await asked).status, provider.requests.length]).toEqual([200, 1]);
});

test("a server is local on the user's own machine and network alone", () => {
  const isLocal = (host) => isLocalUrl(new URL(`http://${host}:8080/v1`));
  const local = ['localhost', '[::1]', '10.0.0.2', '172.31.0.2', '192.168.1.2', 'gpu', 'mac.local', 'a.b.internal'];
  const others = ['api.openai.com', '172.32.0.2', '10.0.0.2.example.com', 'local.example.com', '[2001:db8::1]'];
  expect([...local, ...others].filter(isLocal)).toEqual(local);
});

describe('a lasting fault', () => {
  test.each([
    ['a 500', fails(500), 'HTTP 500'],
    ['a redirect', fails(307, {}, { location: '/elsewhere' }), 'HTTP 307'],
    ['a wait of an hour', fails(429, {}, { 'retry-after': '3600' }), 'takes no request until'],
    ['a refused connection', undefined, 'ECONNREFUSED'],
  ])('such as %s halts as provider and costs nothing', async (_name, fault, detail) => {
    const [rig, provider] = [await startRig({ timing: { patience: 80 } }), await startProvider(fault)];
    if (!fault) await provider.close();
    const agent = rig.admit(provider);
    expect([(await agent.ask()).status, agent.refusal(), spentBy(rig)]).toEqual([400, 'provider', 0]);
    expect(rig.halts).toEqual([{ cause: 'provider', detail: expect.stringContaining(detail) }]);
    expect(rig.settled()).toHaveLength(rig.of('request_forwarded').length);
  });

  test('in streams does not eat the cap', async () => {
    const rig = await startRig({ maxTokens: 25_000, timing: { patience: 200 } });
    await rig.admit(await startProvider(failsInStream({ code: 'server_error' }))).ask(thread(9000));
    expect(rig.halts).toMatchObject([{ cause: 'provider' }]);
    expect(Math.floor(spentBy(rig) / 1000)).toBe(9);
  });
});

describe('a quota', () => {
  const compressed = (response) =>
    response.writeHead(429, { 'content-encoding': 'gzip' }).end(gzipSync('{"error":{"type":"usage_limit_reached"}}'));

  test.each([
    ['an HTTP error', fails(429, { type: 'usage_limit_reached', resets_in_seconds: 60 }), false],
    ['a compressed one', compressed, false],
    ['a stream', failsInStream({ code: 'insufficient_quota' }), false],
    ['an error that states no reset to wait for', fails(429, { code: 'insufficient_quota' }), true],
  ])('in %s halts, and nothing more is forwarded', async (_name, fault, waitForQuota) => {
    const [rig, provider] = [await startRig({ waitForQuota }), await startProvider(fault, replies())];
    const agents = [rig.admit(provider), rig.admit(provider, { id: 'b' })];
    for (const agent of agents) expect([(await agent.ask()).status, agent.refusal()]).toEqual([400, 'quota']);
    expect([rig.halts.map(({ cause }) => cause), provider.requests.length]).toEqual([['quota'], 1]);
  });

  test('is waited for by the wall clock', async () => {
    const reset = Math.round(Date.now() / 1000) + 8 * 3600;
    const rig = await startRig({ waitForQuota: true });
    const provider = await startProvider(fails(429, { type: 'usage_limit_reached', resets_at: reset }), replies());
    const asked = rig.admit(provider).ask();
    const paused = await vi.waitUntil(() => rig.of('paused')[0], { interval: 5, timeout: 10_000 });
    expect([paused, provider.requests.length]).toEqual([{ type: 'paused', cause: 'quota', until: reset * 1000 }, 1]);
    vi.setSystemTime(reset * 1000);
    onTestFinished(() => vi.useRealTimers());
    expect([(await asked).status, rig.halts]).toEqual([200, []]);
  });
});

test('a Messages request that is held back gets pings, and an error that then comes on its next try', async () => {
  const [answer, rig] = [held(), await startRig({ timing: { keepAlive: 10 } })];
  const agent = rig.admit(await startProvider(answer, fails(400)), { wire: 'messages' });
  const reader = (await agent.send()).body.pipeThrough(new TextDecoderStream()).getReader();
  expect((await reader.read()).value).toContain('event: ping');
  fails(400)(await answer.arrived);
  const drain = async () => (await reader.read()).done || drain();
  await expect(drain()).rejects.toThrow('terminated');
  expect((await agent.ask('{}')).status).toBe(400);
});

describe('a 401', () => {
  const LOGINS = [
    { authorization: 'Bearer opaque-token', 'chatgpt-account-id': 'account' },
    { authorization: 'Bearer opaque-token', 'anthropic-beta': 'claude-code-20250219,oauth-2025-04-20' },
  ];
  const refused = fails(401, { message: 'Bad opaque-token, sk-proj-abcdef or opaq*****oken.' });

  test('on an API key halts at once, and the key is in no record', async () => {
    const rig = await startRig();
    const { text } = await rig
      .admit(await startProvider(refused))
      .ask(thread(1), { headers: { 'x-api-key': 'opaque-token' } });
    expect([rig.halts.map(({ cause }) => cause), rig.settled().length]).toEqual([['auth'], 1]);
    expect(JSON.stringify([text, rig.halts, rig.events, readFileSync(rig.auditPath, 'utf8')])).not.toMatch(
      /opaq|sk-proj/,
    );
  });

  test.each(LOGINS)('on a login reaches the agent, and halts only when it lasts', async (headers) => {
    const rig = await startRig();
    const agent = rig.admit(await startProvider(refused, refused, replies(), refused));
    const statuses = [];
    while (rig.halts.length === 0) statuses.push((await agent.ask(thread(1), { headers })).status);
    expect([statuses, rig.halts[0].cause]).toEqual([[401, 401, 200, 401, 401, 400], 'auth']);
  });

  test('on a login that the agent gives up on is no fault of the agent', async () => {
    const rig = await startRig();
    const agent = rig.admit(await startProvider(refused));
    expect((await agent.ask(thread(1), { headers: LOGINS[0] })).text).not.toContain('opaque-token');
    expect([agent.refusal(), rig.halts]).toEqual(['auth', []]);
    await agent.close();
    expect(rig.halts).toMatchObject([{ cause: 'auth' }]);
  });

  test('on a login halts nobody if fak ends the agent before it can ask again', async () => {
    const rig = await startRig();
    const agent = rig.admit(await startProvider(refused));
    expect((await agent.ask(thread(1), { headers: LOGINS[0] })).status).toBe(401);
    agent.dismiss();
    await agent.close();
    expect(rig.halts).toEqual([]);
  });
});
