import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import type { Usage } from '../gateway/events.ts';

/** One answer of the model: a shell command, a call of any tool, or a final message as JSON or as plain text. */
export type Step = ({ run: string } | { tool: string; input: object } | { reply: object } | { text: string }) & {
  usage?: Partial<Usage>;
};

export interface ModelRequest {
  /** The assignment that asks, else the role, else `anyone`. */
  who: string;
  url: string;
  headers: IncomingHttpHeaders;
  bytes: number;
  body: Record<string, unknown>;
}

/** The answers for each assignment or role, in order. The last one repeats, and `anyone` serves all the others. */
export type Script = Record<string, (Step | ((request: ModelRequest) => Step | Promise<Step>))[]>;

export interface ScriptedModel {
  url: string;
  requests: ModelRequest[];
  asked(who: string): ModelRequest[];
  close(): void;
}

/** An API that a scripted model can speak. */
export interface ScriptedApi {
  base: string;
  endpoint: string;
  answer(step: Step, response: ServerResponse, request: ModelRequest): void;
}

export function usageOf(step: Step): Usage {
  return { input: 100, cached: 0, output: 10, ...step.usage };
}

export function eventStream(events: { type: string }[]): string {
  return events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join('');
}

function outputItem(step: Step): object {
  if ('reply' in step || 'text' in step) {
    const text = 'text' in step ? step.text : JSON.stringify(step.reply);
    return { type: 'message', role: 'assistant', content: [{ type: 'output_text', text }] };
  }
  const [name, input] =
    'run' in step ? ['exec_command', { cmd: step.run, yield_time_ms: 30_000 }] : [step.tool, step.input];
  return { type: 'function_call', call_id: `call_${randomUUID()}`, name, arguments: JSON.stringify(input) };
}

/** A step as a stream of OpenAI's Responses API. */
export function responseEvents(step: Step): { type: string; [field: string]: unknown }[] {
  const id = `resp_${randomUUID()}`;
  const { input, cached, output } = usageOf(step);
  const usage = {
    input_tokens: input,
    input_tokens_details: { cached_tokens: cached },
    output_tokens: output,
    total_tokens: input + output,
  };
  return [
    { type: 'response.created', response: { id } },
    { type: 'response.output_item.done', item: outputItem(step) },
    { type: 'response.completed', response: { id, usage } },
  ];
}

const RESPONSES: ScriptedApi = {
  base: '/v1',
  endpoint: '/responses',
  answer: (step, response) =>
    void response.writeHead(200, { 'content-type': 'text/event-stream' }).end(eventStream(responseEvents(step))),
};

/** Stands in for a model provider on loopback, so that the real agents run with no account and no network. */
export async function startScriptedModel(script: Script, api: ScriptedApi = RESPONSES): Promise<ScriptedModel> {
  const requests: ModelRequest[] = [];
  const asked = (who: string): ModelRequest[] => requests.filter((request) => request.who === who);

  async function serve(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const { url = '', headers } = incoming;
    if (!url.split('?')[0]?.endsWith(api.endpoint)) return void response.writeHead(404).end();
    // Plain Codex tries a websocket first, and uses HTTP at once after this answer.
    if (headers.upgrade) return void response.writeHead(426).end();
    const raw = await buffer(incoming);
    const who = String(headers['x-fak-assignment'] ?? headers['x-fak-role'] ?? 'anyone');
    const request = { who, url, headers, bytes: raw.length, body: JSON.parse(raw.toString()) };
    const steps = script[who] ?? script.anyone ?? [];
    const step = steps[asked(who).length] ?? steps.at(-1);
    requests.push(request);
    if (!step) throw new Error(`the script has no answer for ${who}`);
    api.answer(typeof step === 'function' ? await step(request) : step, response, request);
  }

  const server = createServer((incoming, response) => {
    serve(incoming, response).catch((error: Error) =>
      response.writeHead(400).end(JSON.stringify({ error: { message: error.message } })),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}${api.base}`,
    requests,
    asked,
    close: () => server.close().closeAllConnections(),
  };
}
