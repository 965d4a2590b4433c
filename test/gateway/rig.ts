import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { eventStream, responseEvents } from '../../src/demo/scripted-model.ts';
import { openAuditLog } from '../../src/gateway/audit.ts';
import { TokenCap } from '../../src/gateway/cap.ts';
import { startGateway } from '../../src/gateway/gateway.ts';
import { loadPolicy } from '../../src/policy/policy.ts';
import { scratch } from '../support/scratch.ts';

export const SSE = { 'content-type': 'text/event-stream' };

export const replyText = (usage) => eventStream(responseEvents({ text: 'hello', usage }));
export const replies = (usage) => (response) => response.writeHead(200, SSE).end(replyText(usage));
export const streams = (events) => (response) => response.writeHead(200, SSE).end(eventStream(events));
export const fails =
  (status, error = {}, headers = {}) =>
  (response) =>
    response.writeHead(status, headers).end(JSON.stringify({ error }));

const TEXT = 'word'.repeat(100);
const block = (delta) => ({ type: 'content_block_delta', index: 0, delta });
const choice = (delta) => ({ choices: [{ index: 0, delta }] });

/** For each API, events that hold 100 tokens of text, of reasoning and of a tool call. */
export const DELTAS = {
  responses: ['output_text', 'reasoning_summary_text', 'function_call_arguments', 'custom_tool_call_input'].map(
    (kind) => ({ type: `response.${kind}.delta`, delta: TEXT }),
  ),
  messages: [
    block({ type: 'text_delta', text: TEXT }),
    block({ type: 'thinking_delta', thinking: TEXT }),
    block({ type: 'input_json_delta', partial_json: TEXT }),
  ],
  chat: [
    choice({ content: TEXT }),
    choice({ reasoning: TEXT, reasoning_content: TEXT }),
    choice({ tool_calls: [{ function: { arguments: TEXT } }] }),
  ],
};

/** An answer that the test gives when it likes. `arrived` resolves to the open response. */
export function held() {
  let answer;
  const arrived = new Promise((resolve) => {
    answer = resolve;
  });
  return Object.assign(answer, { arrived });
}

/** A provider that gives these answers in order, and then repeats the last. */
export async function startProvider(...answers) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const body = await buffer(request);
    requests.push({ at: Date.now(), method: request.method, url: request.url, headers: request.headers, body });
    (answers[requests.length - 1] ?? answers.at(-1))(response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => new Promise((resolve) => server.close(resolve).closeAllConnections());
  onTestFinished(close);
  return { url: `http://127.0.0.1:${server.address().port}/v1`, server, requests, close };
}

/** A request body whose items have about these numbers of tokens. Equal arguments give equal items. */
export function thread(...sizes) {
  const input = sizes.map((tokens, turn) => ({
    role: 'user',
    text: `${turn}:${tokens} `.padEnd(tokens * 4, `${tokens}.`),
  }));
  return JSON.stringify({ model: 'scripted', stream: true, input });
}

/** A real gateway with short pauses, and what it reported. */
export async function startRig(options = {}) {
  const { auditPath = join(scratch(), 'audit.jsonl') } = options;
  const audit = openAuditLog(auditPath);
  const [events, halts] = [[], []];
  const gateway = await startGateway({
    runId: 'run-1',
    cap: new TokenCap({ limit: options.maxTokens ?? Infinity, spent: options.spent }),
    audit,
    policy: loadPolicy(),
    waitForQuota: false,
    onEvent: (event) => events.push(event),
    onHalt: (halt) => halts.push(halt),
    ...options,
    timing: { firstPause: 5, longestPause: 20, ...options.timing },
  });
  onTestFinished(async () => {
    await gateway.close();
    audit.close();
  });

  function admit({ url }, { id = 'a', wire = 'responses', ...more } = {}) {
    const caller = { role: 'worker-1', assignment: id, attempt: 1 };
    const endpoint = gateway.admit({ caller, wire, upstream: () => url, ...more });
    const modelPath = wire === 'chat' ? '/chat/completions' : `/${wire}`;
    const send = (body = thread(10), { path = modelPath, ...init } = {}) =>
      fetch(endpoint.baseUrl + path, { method: 'POST', body, ...init });
    /** The status and text of the reply, with the status `cut` when it broke off. */
    const ask = (...args) =>
      send(...args)
        .then(async (reply) => ({ status: reply.status, text: await reply.text() }))
        .catch(() => ({ status: 'cut' }));
    return { ...endpoint, send, ask };
  }

  const of = (type) => events.filter((event) => event.type === type);
  const estimates = () => of('request_forwarded').map((event) => event.estimate);
  return { gateway, auditPath, events, halts, admit, of, estimates, settled: () => of('request_settled') };
}
