import { randomUUID } from 'node:crypto';
import { eventStream, responseEvents, startScriptedModel, usageOf } from '../../src/demo/scripted-model.ts';

/** A worker's final message. */
export const done = (more) => ({ reply: { status: 'done', summary: 'Finished.', files: [], findings: [], ...more } });
export const accepts = { reply: { accept: true, reason: 'It does what the task asks.', rejected: [] } };

function contentBlock(step) {
  if ('reply' in step || 'text' in step) {
    return [
      { type: 'text', text: '' },
      { type: 'text_delta', text: step.text ?? JSON.stringify(step.reply) },
    ];
  }
  const [name, input] = 'run' in step ? ['Bash', { command: step.run }] : [step.tool, step.input];
  return [
    { type: 'tool_use', id: `toolu_${randomUUID()}`, name, input: {} },
    { type: 'input_json_delta', partial_json: JSON.stringify(input) },
  ];
}

/** A step as a stream of Anthropic's Messages API, where `input_tokens` leaves out what was read from the cache. */
function messageEvents(step, { body }) {
  const { input, cached, output } = usageOf(step);
  const [content_block, delta] = contentBlock(step);
  const usage = { input_tokens: input - cached, cache_read_input_tokens: cached, output_tokens: 1 };
  const message = {
    id: `msg_${randomUUID()}`,
    type: 'message',
    role: 'assistant',
    model: body.model,
    content: [],
    usage,
  };
  const stop_reason = content_block.type === 'text' ? 'end_turn' : 'tool_use';
  return [
    { type: 'message_start', message },
    { type: 'content_block_start', index: 0, content_block },
    { type: 'content_block_delta', index: 0, delta },
    { type: 'content_block_stop', index: 0 },
    { type: 'message_delta', delta: { stop_reason }, usage: { output_tokens: output } },
    { type: 'message_stop' },
  ];
}

/** Starts the reply, and repeats its text until the connection is cut. */
function streamForever(response, [start, second, third]) {
  const isMessages = start.type === 'message_start';
  const item = { type: 'message', role: 'assistant', id: 'm', content: [] };
  response.write(eventStream([start, isMessages ? second : { type: 'response.output_item.added', item }]));
  const delta = isMessages ? third : { type: 'response.output_text.delta', delta: second.item.content[0].text };
  const timer = setInterval(() => response.write(eventStream([delta])), 1);
  response.on('close', () => clearInterval(timer));
}

const withFaults = (events) => (step, response, request) => {
  if (step.fault === 'hang') return;
  if (step.status) {
    const error = { type: 'api_error', message: 'scripted fault', ...step.error };
    response.writeHead(step.status, { 'content-type': 'application/json', ...step.headers });
    response.end(JSON.stringify({ type: 'error', error }));
    return;
  }
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  if (step.fault === 'endless') return streamForever(response, events({ text: 'word'.repeat(500) }, request));
  if (step.fault !== 'cut') response.end(eventStream(step.events ?? events(step, request)));
  else response.write(eventStream(events({ text: '' }, request).slice(0, 2)), () => response.destroy());
};

const DIALECTS = {
  codex: { base: '/v1', endpoint: '/responses', answer: withFaults(responseEvents) },
  claude: { base: '', endpoint: '/v1/messages', answer: withFaults(messageEvents) },
};

/**
 * Starts a scripted model for a backend's real binary, and gives `{url, requests, asked(who), close}`.
 *
 * `script` has the answers for each assignment id, else role, else `anyone`; the last one repeats. The reviewer accepts
 * unless it has a script. An answer is one of these, or a function of the request that gives one, now or later:
 *
 *   {run: 'shell'}  {reply: {...}}  {text: '...'}  {tool: 'Read', input: {...}}
 *       each with an optional `usage: {input, cached, output}`; the default counts 110 tokens on either backend
 *   {status: 429, error: {type, code, message}, headers}   an HTTP error
 *   {fault: 'cut'}  {fault: 'hang'}                        a stream that breaks off; no answer at all
 *   {fault: 'endless'}                                     a stream of text that never ends
 *   {events: [...]}                                        a stream, event by event
 */
export function startModel(backend, script = {}) {
  return startScriptedModel({ reviewer: [accepts], ...script }, DIALECTS[backend]);
}
