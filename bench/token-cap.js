// Seeded fleets spend against a cap through the real gateway. Usage: node bench/token-cap.js > witnesses/token-cap.json
// The provider keeps its own books, so the check does not rest on what the gateway says that it counted.
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { setImmediate as nextTick, setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { loadSource } from './load-source.js';

const [CASES, SEED] = [200, 1];
const fak = await loadSource(
  'gateway/gateway.ts',
  'gateway/cap.ts',
  'gateway/audit.ts',
  'policy/policy.ts',
  'gateway/events.ts',
  'demo/scripted-model.ts',
);

const between = (min, max) => fc.noBias(fc.integer({ min, max }));
const turn = fc.record({
  added: between(50, 6000),
  output: between(10, 4000),
  delayMs: between(0, 8),
  failsFirst: between(1, 12).map((roll) => roll === 1),
});
const agent = fc.record({
  wire: fc.constantFrom('responses', 'messages'),
  caches: between(1, 4).map((roll) => roll > 1),
  turns: fc.array(turn, { minLength: 5, maxLength: 10 }),
});
const fleet = fc.record({ cap: between(5000, 120_000), agents: fc.array(agent, { minLength: 1, maxLength: 6 }) });

const sum = (values) => values.reduce((total, value) => total + value, 0);

const DELTA_TOKENS = 100;

/** The events that open a reply, the event for `DELTA_TOKENS` of its text, and those that end it. */
function replyEvents(wire, { input, cached, output }) {
  const text = 'word'.repeat(DELTA_TOKENS);
  if (wire === 'responses') {
    const [created, , completed] = fak.responseEvents({ text: '', usage: { input, cached, output } });
    return [[created], [{ type: 'response.output_text.delta', delta: text }], [completed]];
  }
  const usage = { cache_creation_input_tokens: input - cached, cache_read_input_tokens: cached };
  return [
    [{ type: 'message_start', message: { usage } }],
    [{ type: 'content_block_delta', delta: { text } }],
    [{ type: 'message_delta', usage: { output_tokens: output } }, { type: 'message_stop' }],
  ];
}

/** Bills a quarter of a request's bytes, less what it has cached, and the output that it sends before it is cut off. */
async function startProvider(agents) {
  const [bills, failed, cachedTokens] = [[], new Set(), agents.map(() => 0)];
  const server = createServer(async (request, response) => {
    const index = Number(request.headers['x-fak-assignment']);
    const { wire, caches, turns } = agents[index];
    const body = await json(request).catch(() => undefined);
    if (!body) return;
    const step = turns[body.input.length - 1];
    if (step.failsFirst && !failed.has(step)) {
      failed.add(step);
      return response.writeHead(503).end();
    }
    const usage = {
      input: Math.ceil(request.headers['content-length'] / 4),
      cached: cachedTokens[index],
      output: step.output,
    };
    if (caches) cachedTokens[index] = usage.input;
    bills.push(usage.input - usage.cached);
    await sleep(step.delayMs);
    const [start, delta, end] = replyEvents(wire, usage).map(fak.eventStream);
    response.write(start);
    for (let left = step.output; left > 0 && !response.destroyed; left -= DELTA_TOKENS) {
      bills.push(Math.min(left, DELTA_TOKENS));
      if (left >= DELTA_TOKENS) response.write(delta);
      await nextTick();
    }
    response.end(end);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { url: `http://127.0.0.1:${server.address().port}`, bills, close: () => server.close().closeAllConnections() };
}

async function work(endpoint, turns) {
  const input = [];
  for (const [index, { added }] of turns.entries()) {
    input.push({
      text: Array.from({ length: added }, (_, word) => String((index * 7 + word) % 997).padEnd(4)).join(''),
    });
    const reply = await fetch(`${endpoint.baseUrl}/model`, {
      method: 'POST',
      body: JSON.stringify({ stream: true, input }),
    }).catch(() => undefined);
    const text = await reply?.text().catch(() => undefined);
    if (!text || !reply.ok) return;
  }
}

/** Replays the events: did any request leave without room, and what did those in flight at the last one cost? */
function replay(events, cap) {
  const [inFlight, costs] = [new Map(), new Map()];
  let [spent, withoutRoom, lastInFlight] = [0, 0, []];
  for (const { type, request, estimate, usage } of events) {
    if (type === 'request_forwarded') {
      inFlight.set(request, estimate);
      if (spent + sum([...inFlight.values()]) > cap) withoutRoom++;
      lastInFlight = [...inFlight];
    } else if (type === 'request_settled') {
      inFlight.delete(request);
      costs.set(request, fak.countedTokens(usage));
      spent += costs.get(request);
    }
  }
  const bound = sum(lastInFlight.map(([request, estimate]) => Math.max(0, costs.get(request) - estimate)));
  return { spent, withoutRoom, bound, requests: costs.size };
}

async function runCase({ cap, agents }, auditPath) {
  const [events, halts, provider, audit] = [[], [], await startProvider(agents), fak.openAuditLog(auditPath)];
  const gateway = await fak.startGateway({
    cap: new fak.TokenCap({ limit: cap }),
    audit,
    policy: fak.loadPolicy(),
    waitForQuota: false,
    timing: { firstPause: 2 },
    onEvent: (event) => events.push(event),
    onHalt: (halt) => halts.push(halt.cause),
  });
  const admit = (wire, index) =>
    gateway.admit({ caller: { role: 'worker', assignment: String(index) }, wire, upstream: () => provider.url });
  await Promise.all(agents.map(({ wire, turns }, index) => work(admit(wire, index), turns)));
  await gateway.close();
  audit.close();
  provider.close();
  const billed = sum(provider.bills);
  return {
    ...replay(events, cap),
    billed,
    overshoot: Math.max(0, billed - cap),
    cap,
    cut: events.some(({ estimated }) => estimated),
    halts,
    audit: fak.verifyAuditLog(auditPath),
  };
}

const directory = mkdtempSync(join(tmpdir(), 'fak-bench-'));
const results = [];
for (const each of fc.sample(fleet, { seed: SEED, numRuns: CASES })) {
  results.push(await runCase(each, join(directory, `${results.length}.jsonl`)));
}
rmSync(directory, { recursive: true });

const count = (holds) => results.filter(holds).length;
const overshoots = results
  .map(({ overshoot }) => overshoot)
  .filter(Boolean)
  .sort((a, b) => a - b);
const shares = results
  .filter(({ overshoot }) => overshoot > 0)
  .map(({ overshoot, cap }) => Math.round((100 * overshoot) / cap))
  .sort((a, b) => a - b);
const violations = {
  overshoot_past_replies_in_flight: count(({ spent, cap, bound }) => spent - cap > bound),
  forwarded_without_room: count(({ withoutRoom }) => withoutRoom > 0),
  count_differs_from_bill: count(({ spent, billed, cut }) => !cut && spent !== billed),
  halted_twice_or_for_another_cause: count(({ halts }) => !['', 'token_cap'].includes(halts.join())),
  audit_log_broken: count(({ audit }) => !audit.intact),
};
const report = {
  command: 'node bench/token-cap.js > witnesses/token-cap.json',
  model: 'scripted',
  cases: CASES,
  seed: SEED,
  requests: sum(results.map(({ requests }) => requests)),
  stopped_by_cap: count(({ halts }) => halts.length > 0),
  replies_cut: count(({ cut }) => cut),
  overshot: overshoots.length,
  overshoot_tokens: { median: overshoots[overshoots.length >> 1], most: overshoots.at(-1) },
  overshoot_percent: { median: shares[shares.length >> 1], most: shares.at(-1) },
  violations,
};
console.log(JSON.stringify(report, null, 2));
process.exitCode = sum(Object.values(violations)) > 0 ? 1 : 0;
