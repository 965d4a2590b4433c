import { once } from 'node:events';
import type { OutgoingHttpHeaders, ServerResponse } from 'node:http';
import type { Wire } from './contract.ts';

/** What makes each agent end at once and show our message. On another type, Claude Code tries other models first. */
const REFUSALS = {
  responses: { status: 400, type: 'invalid_request_error' },
  messages: { status: 402, type: 'billing_error' },
};
const PING = 'event: ping\ndata: {"type":"ping"}\n\n';

/** The agent's side of one request. */
export class Answer {
  readonly #response: ServerResponse;
  readonly #wire: Wire;
  readonly #left = new AbortController();
  #begun = false;

  constructor(response: ServerResponse, wire: Wire) {
    this.#response = response;
    this.#wire = wire;
    response.on('close', () => {
      if (!response.writableFinished) this.#left.abort();
    });
  }

  /** Fires when the agent leaves or is cut off. */
  get signal(): AbortSignal {
    return this.#left.signal;
  }

  /** Whether some of a provider's reply has gone out. From then on, only the agent can ask again. */
  get begun(): boolean {
    return this.#begun;
  }

  /** Claude Code drops a request after 300 s without a byte, whatever its settings, so a long wait is filled. */
  keepAlive(intervalMs: number): void {
    if (this.#wire !== 'messages' || this.signal.aborted) return;
    const timer = setInterval(() => {
      if (this.#begun || this.#response.writableEnded) return;
      if (!this.#response.headersSent) this.#response.writeHead(200, { 'content-type': 'text/event-stream' });
      this.#response.write(PING);
    }, intervalMs);
    this.#response.on('close', () => clearInterval(timer));
  }

  /** Passes on a part of a reply, and waits while the agent lags behind. */
  async stream(status: number, headers: OutgoingHttpHeaders, chunk: Buffer | undefined, last: boolean): Promise<void> {
    this.#begun = true;
    if (!this.#response.headersSent) this.#response.writeHead(status, headers);
    if (last) this.#response.end(chunk);
    // The wait fails when the agent leaves, which also ends the provider's reply.
    else if (!this.#response.write(chunk)) await once(this.#response, 'drain', { signal: this.signal }).catch(() => {});
  }

  /** When it is too late for a status, the agent is cut off, asks again and gets the status then. */
  send(status: number, headers: OutgoingHttpHeaders = {}, body?: string | Buffer): void {
    if (this.#response.headersSent) this.cut();
    else this.#response.writeHead(status, headers).end(body);
  }

  refuse(detail: string): void {
    const { status, type } = REFUSALS[this.#wire];
    const body = JSON.stringify({ type: 'error', error: { type, message: `fak: ${detail}` } });
    this.send(status, { 'content-type': 'application/json', 'x-should-retry': 'false' }, body);
  }

  cut(): void {
    this.#left.abort();
    this.#response.destroy();
  }
}
