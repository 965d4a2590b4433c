// What the gateway adds to a 400 KB request with a streamed reply. Usage: node bench/gateway.js > witnesses/gateway.json
// As in a run, the agent, the gateway and the provider are three processes.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { availableParallelism, cpus, loadavg, tmpdir } from 'node:os';
import { join } from 'node:path';
import { loadSource } from './load-source.js';

const [ROUNDS, WARM_UP, DELTAS, REQUEST_BYTES] = [500, 50, 100, 400 * 1024];

/** Sends the first word, and the rest only when the agent says that it has that word: buffering would hang it. */
async function serveProvider() {
  const { eventStream, responseEvents } = await loadSource('demo/scripted-model.ts');
  const delta = eventStream([{ type: 'response.output_text.delta', delta: 'word ' }]);
  const rest = delta.repeat(DELTAS - 1) + eventStream(responseEvents({ text: 'word '.repeat(DELTAS) }));
  const server = createServer((incoming, response) => {
    incoming.resume().on('end', () => {
      process.once('message', () => response.end(rest));
      response.writeHead(200, { 'content-type': 'text/event-stream' }).write(delta);
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `http://127.0.0.1:${server.address().port}`;
}

async function serveGateway(upstream, auditPath) {
  const fak = await loadSource(
    'gateway/gateway.ts',
    'gateway/cap.ts',
    'gateway/audit.ts',
    'policy/policy.ts',
    'journal/file.ts',
  );
  const journal = new fak.JournalWriter(`${auditPath}.journal`);
  const gateway = await fak.startGateway({
    cap: new fak.TokenCap({ limit: Infinity }),
    audit: fak.openAuditLog(auditPath),
    policy: fak.loadPolicy(),
    waitForQuota: false,
    onEvent: (event) => journal.append(event),
    onHalt: console.error,
  });
  return gateway.admit({ caller: { role: 'worker-1' }, wire: 'responses', upstream: () => upstream }).baseUrl;
}

async function start(...args) {
  const child = fork(import.meta.filename, args);
  return { child, url: (await once(child, 'message'))[0] };
}

/** A long thread of tool calls and outputs, whose last turn is new in each round. */
function threadOf(round) {
  const input = [];
  for (let turn = 0; input.length * 1000 < REQUEST_BYTES; turn++) {
    const output = `const line${turn} = call("argument", { é: ${turn} });\n`.repeat(60).slice(0, 1720);
    input.push({
      type: 'function_call',
      call_id: `call_${turn}`,
      name: 'exec_command',
      arguments: '{"cmd":"cat a.js"}',
    });
    input.push({ type: 'function_call_output', call_id: `call_${turn}`, output });
  }
  return Buffer.from(
    JSON.stringify({ model: 'scripted', stream: true, input: [...input, { text: `round ${round}` }] }),
  );
}

async function timeRequest(url, body, provider) {
  const started = performance.now();
  const [reply] = await once(request(`${url}/responses`, { method: 'POST' }).end(body), 'response');
  await once(reply, 'data');
  const firstText = performance.now() - started;
  provider.child.send('go on');
  await once(reply.resume(), 'end');
  return { firstText, whole: performance.now() - started };
}

async function measure() {
  const directory = mkdtempSync(join(tmpdir(), 'fak-bench-'));
  const provider = await start('provider');
  const gateway = await start('gateway', provider.url, join(directory, 'audit.jsonl'));
  const times = { direct: [], gateway: [] };
  for (let round = -WARM_UP; round < ROUNDS; round++) {
    const body = threadOf(round);
    const routes = Object.entries({ direct: provider.url, gateway: gateway.url });
    for (const [route, url] of round % 2 ? routes : routes.toReversed()) {
      const time = await timeRequest(url, body, provider);
      if (round >= 0) times[route].push(time);
    }
  }
  for (const { child } of [provider, gateway]) child.kill();
  rmSync(directory, { recursive: true });

  const quantile = (route, part, share) =>
    times[route].map((time) => time[part]).sort((a, b) => a - b)[Math.floor(ROUNDS * share)];
  const rounded = (value) => Number(value.toFixed(2));
  const spread = (route, part) => [0.1, 0.5, 0.9].map((share) => rounded(quantile(route, part, share)));
  const compare = (part) => ({
    direct_p10_p50_p90: spread('direct', part),
    gateway_p10_p50_p90: spread('gateway', part),
    added_at_median: rounded(quantile('gateway', part, 0.5) - quantile('direct', part, 0.5)),
  });
  return {
    command: 'node bench/gateway.js > witnesses/gateway.json',
    model: 'scripted',
    note: "Includes the writes to the audit log and the journal, and the sync before the reply's end.",
    machine: {
      cpu: cpus()[0].model,
      cores: availableParallelism(),
      load: rounded(loadavg()[0]),
      node: process.version,
    },
    request_bytes: threadOf(0).length,
    rounds: ROUNDS,
    ms_to_first_text: compare('firstText'),
    ms_to_end: compare('whole'),
  };
}

const [role, ...args] = process.argv.slice(2);
if (role) {
  process.on('disconnect', () => process.exit());
  process.send(await (role === 'provider' ? serveProvider() : serveGateway(...args)));
} else console.log(JSON.stringify(await measure(), null, 2));
