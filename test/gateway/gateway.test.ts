import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { connect } from 'node:net';
import { brotliCompressSync, deflateSync, gzipSync } from 'node:zlib';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { eventStream } from '../../src/demo/scripted-model.ts';
import { verifyAuditLog } from '../../src/gateway/audit.ts';
import { fails, held, replies, replyText, SSE, startProvider, startRig, streams, thread } from './rig.ts';

const ENCODINGS = [
  ['gzip', gzipSync],
  ['br', brotliCompressSync],
  ['deflate', deflateSync],
];

describe('forwarding', () => {
  test('passes the body and the login on unchanged, and says itself who asks', async () => {
    const [rig, provider] = [await startRig(), await startProvider(replies())];
    const agent = rig.admit({ url: `${provider.url}/?api-version=1` }, { id: 'résumé' });
    const body = '{ "model": "m",  "input": "é" }';
    const headers = { authorization: 'Bearer secret-key', 'x-fak-role': 'lead', 'x-fak-other': '1' };
    expect((await agent.ask(body, { headers, path: '/responses?beta=true' })).status).toBe(200);

    const [sent] = provider.requests;
    expect([sent.url, sent.body.toString()]).toEqual(['/v1/responses?api-version=1&beta=true', body]);
    expect(sent.headers).toMatchObject({ authorization: 'Bearer secret-key', 'content-length': '32' });
    expect(Object.entries(sent.headers).filter(([name]) => name.startsWith('x-fak-'))).toEqual([
      ['x-fak-run', 'run-1'],
      ['x-fak-role', 'worker-1'],
      ['x-fak-assignment', 'r%C3%A9sum%C3%A9'],
      ['x-fak-attempt', '1'],
    ]);
    expect(rig.events).toMatchObject([
      { type: 'request_forwarded', request: 1, model: 'm', estimate: 8 },
      { type: 'request_settled', request: 1, usage: { input: 100, cached: 0, output: 10 }, estimated: false },
    ]);
    expect(verifyAuditLog(rig.auditPath)).toMatchObject({ intact: true, rows: 2 });
    expect(readFileSync(rig.auditPath, 'utf8')).not.toContain('secret-key');
  });

  test('passes text on as it comes, and finishes before the last event', async () => {
    const answer = held();
    const rig = await startRig();
    const sent = rig.admit(await startProvider(answer)).send();
    const delta = eventStream([{ type: 'response.output_text.delta', delta: 'early' }]);
    const open = await answer.arrived;
    open.writeHead(200, SSE).write(delta);
    const reader = (await sent).body.pipeThrough(new TextDecoderStream()).getReader();
    expect([(await reader.read()).value, rig.settled().length]).toEqual([delta, 0]);
    open.write(replyText());
    expect((await reader.read()).value).toContain('response.completed');
    expect(rig.settled()).toHaveLength(1);
    await rig.gateway.close();
    expect(rig.settled()).toMatchObject([{ estimated: false }]);
  });

  test('serves nothing without a live secret, outside the base URL or over a websocket', async () => {
    const [rig, provider] = [await startRig(), await startProvider(replies())];
    const agent = rig.admit(provider);
    const { port, pathname } = new URL(agent.baseUrl);
    const statusOf = async (path, headers) =>
      (await once(request({ host: '127.0.0.1', port, path, headers }).end(), 'response'))[0].resume().statusCode;
    expect(await statusOf('/v1/responses')).toBe(404);
    expect(await statusOf(`${pathname}/%2e%2e/admin`)).toBe(404);
    expect(await statusOf(`${pathname}/responses`, { connection: 'upgrade', upgrade: 'websocket' })).toBe(426);
    await agent.close();
    expect((await agent.ask()).status).toBe(404);
    expect(provider.requests).toEqual([]);
  });

  test('lets lookups through for nothing, and takes no fright when they fail', async () => {
    const [rig, provider] = [await startRig({ maxTokens: 1 }), await startProvider(fails(401), fails(500))];
    const agent = rig.admit(provider);
    expect((await agent.ask(null, { method: 'GET', path: '/models?client_version=1' })).status).toBe(401);
    expect((await agent.ask(thread(500), { path: '/messages/count_tokens' })).status).toBe(500);
    expect([rig.events, rig.halts]).toEqual([[], []]);
  });

  test('relays only GET requests to a second service, below its base URL and until the turn ends', async () => {
    const [rig, service] = [await startRig(), await startProvider(replies())];
    const agent = rig.admit(service);
    const url = agent.relayLookups(`${service.url}/`);
    const statusOf = async (path, method) => (await fetch(new URL(path, url), { method })).status;
    const statuses = [await statusOf('settings?a=1'), await statusOf('settings', 'POST'), await statusOf('../other')];
    await agent.close();
    expect([...statuses, await statusOf('settings')]).toEqual([200, 404, 404, 404]);
    expect(service.requests).toMatchObject([{ url: '/v1/settings?a=1' }]);
  });

  const full = () => {
    throw new Error('ENOSPC: no space left on device');
  };
  test.each([
    ['the journal', { onEvent: full }],
    ['the audit log', { audit: { append: full, recent: () => [] } }],
  ])('forwards nothing when %s cannot be written', async (_name, options) => {
    const onFailure = vi.fn();
    const [rig, provider] = [await startRig({ ...options, onFailure }), await startProvider(replies())];
    expect(await rig.admit(provider).ask()).toMatchObject({ status: 400, text: expect.stringContaining('ENOSPC') });
    expect([provider.requests, rig.events, onFailure.mock.calls.length]).toEqual([[], [], 1]);
  });
});

describe('metering', () => {
  async function chargeOf(answer, wire, path) {
    const rig = await startRig();
    const { status, text } = await rig.admit(await startProvider(answer), { wire }).ask(thread(1000), { path });
    expect([status, rig.settled().length]).toEqual([200, 1]);
    return { ...rig.settled()[0], text, estimate: rig.estimates()[0] };
  }
  const json = (value) => (response) => response.end(JSON.stringify(value));
  const claudeUsage = {
    input_tokens: 5,
    cache_creation_input_tokens: 20,
    cache_read_input_tokens: 300,
    output_tokens: 1,
  };
  const claudeStream = (usage) =>
    streams([
      { type: 'message_start', message: { usage: claudeUsage } },
      { type: 'message_delta', usage },
    ]);
  const openaiUsage = { input_tokens: 325, input_tokens_details: { cached_tokens: 300 }, output_tokens: 7 };
  const chatUsage = { prompt_tokens: 325, prompt_tokens_details: { cached_tokens: 300 }, completion_tokens: 7 };
  const chatStream = (last) => (response) => {
    const chunks = [{ choices: [{ delta: { content: 'ok' }, finish_reason: 'stop' }] }, { choices: [], ...last }];
    response.end(`${eventStream(chunks)}data: [DONE]\n\n`);
  };
  const compaction = [
    { type: 'compaction', input_tokens: 0, output_tokens: 4 },
    { type: 'message', input_tokens: 5, output_tokens: 3 },
  ];

  test.each([
    ['a Responses stream', replies({ input: 325, cached: 300, output: 7 }), 'responses'],
    [
      'an incomplete response',
      streams([{ type: 'response.incomplete', response: { usage: openaiUsage } }]),
      'responses',
    ],
    ['a compaction', json({ usage: openaiUsage }), 'responses', '/responses/compact'],
    ['a Messages stream', claudeStream({ input_tokens: null, output_tokens: 7 }), 'messages'],
    ['a Messages stream that compacts', claudeStream({ output_tokens: 3, iterations: compaction }), 'messages'],
    ['a Chat Completions stream', chatStream({ usage: chatUsage }), 'chat'],
    ['a Chat Completions document', json({ usage: chatUsage }), 'chat'],
    ['Messages from an agent that mostly speaks another API', claudeStream({ output_tokens: 7 }), 'chat', '/messages'],
    ['a Messages document', json({ usage: { ...claudeUsage, output_tokens: 7 } }), 'messages'],
  ])('reads the usage of %s', async (_name, answer, wire, path) => {
    const exact = { usage: { input: 325, cached: 300, output: 7 }, estimated: false };
    expect(await chargeOf(answer, wire, path)).toMatchObject(exact);
  });

  test('reads an unlabelled stream with CRLF that comes byte by byte', async () => {
    const answer = (response) => {
      for (const byte of Buffer.from(replyText().replaceAll('\n', '\r\n'))) response.write(Buffer.of(byte));
      response.end();
    };
    expect(await chargeOf(answer)).toMatchObject({ usage: { input: 100, output: 10 }, estimated: false });
  });

  test.each(ENCODINGS)('reads a reply and a request in %s', async (name, compress) => {
    const headers = { 'content-encoding': name };
    const provider = await startProvider((response) => response.writeHead(200, headers).end(compress(replyText())));
    const [rig, body] = [await startRig(), compress(thread(1000))];
    expect((await rig.admit(provider).ask(body, { headers })).text).toContain('hello');
    expect(provider.requests[0].body).toEqual(body);
    expect(rig.events).toMatchObject([{ estimate: Math.ceil(thread(1000).length / 4) }, { estimated: false }]);
  });

  const completed = (usage) => streams([{ type: 'response.completed', response: { usage } }]);
  test.each([
    ['no usage', completed()],
    ['usage that is all zeros', completed({ input_tokens: 0, output_tokens: 0 })],
    ['usage that is nonsense', completed({ input_tokens: -5, output_tokens: 'many' })],
    ['an encoding that Node lacks', (response) => response.writeHead(200, { 'content-encoding': 'x' }).end('\x01')],
  ])('charges an estimate for a reply with %s', async (_name, answer) => {
    const { usage, estimated, estimate } = await chargeOf(answer);
    expect([usage, estimated]).toEqual([{ input: estimate, cached: 0, output: 1 }, true]);
  });

  test.each(['the agent leaves', 'its endpoint is closed'])('charges an estimate when %s in flight', async (how) => {
    const [answer, leave, rig] = [held(), new AbortController(), await startRig()];
    const agent = rig.admit(await startProvider(answer));
    const asked = agent.ask(thread(1000), { signal: leave.signal });
    const dropped = once(await answer.arrived, 'close');
    if (how === 'the agent leaves') leave.abort();
    else await agent.close();
    await Promise.all([asked, dropped]);
    expect(rig.settled()).toMatchObject([{ usage: { input: rig.estimates()[0] }, estimated: true }]);
    expect([rig.of('paused'), rig.halts]).toEqual([[], []]);
  });
});

describe('a proxy', () => {
  /** Tunnels every CONNECT to the provider, or refuses it when there is none. */
  async function startProxy(provider) {
    const tunnels = [];
    const proxy = createServer().on('connect', ({ url }, socket) => {
      tunnels.push(url);
      socket.on('error', () => {});
      if (!provider) return socket.end('HTTP/1.1 403 Forbidden\r\n\r\n');
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      socket.pipe(connect(new URL(provider.url).port, '127.0.0.1').on('error', () => {})).pipe(socket);
    });
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
    for (const name of ['http_proxy', 'https_proxy']) vi.stubEnv(name, `http://127.0.0.1:${proxy.address().port}`);
    vi.stubEnv('no_proxy', 'other.invalid');
    onTestFinished(() => {
      vi.unstubAllEnvs();
      proxy.close();
    });
    return tunnels;
  }

  test('carries requests to other hosts, and none to loopback', async () => {
    const [rig, provider] = [await startRig(), await startProvider(replies())];
    const tunnels = await startProxy(provider);
    expect((await rig.admit(provider).ask()).status).toBe(200);
    expect((await rig.admit({ url: 'http://models.invalid/v1' }).ask()).status).toBe(200);
    expect(tunnels).toEqual(['models.invalid:80']);
  });

  test("to a vendor's own host carries none of our headers", async () => {
    const [rig, provider] = [await startRig(), await startProvider(replies())];
    await startProxy(provider);
    const hosts = ['chatgpt.com', 'api.openai.com', 'api.anthropic.com', 'a.openai.azure.com', 'notopenai.com'];
    for (const host of hosts) await rig.admit({ url: `http://${host}/v1` }).ask();
    const withOurs = provider.requests.map(({ headers }) => Object.keys(headers).join().includes('x-fak'));
    expect(withOurs).toEqual([false, false, false, false, true]);
  });

  test('that refuses is not taken for a refused key', async () => {
    const [rig, tunnels] = [await startRig({ timing: { patience: 30 } }), await startProxy()];
    await rig.admit({ url: 'https://models.invalid/v1' }).ask();
    expect(tunnels[0]).toBe('models.invalid:443');
    expect(rig.halts).toEqual([{ cause: 'provider', detail: expect.stringContaining('the proxy answered HTTP 403') }]);
    expect(rig.settled().filter((event) => event.estimated)).toEqual([]);
  });
});
