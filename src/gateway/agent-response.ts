import { once } from 'node:events';
import type { OutgoingHttpHeaders, ServerResponse } from 'node:http';
import type { WireFormat } from './contract.ts';

/** The errors at which each agent ends at once and shows our message. At any other, Claude Code tries more models. */
const REFUSALS = {
  responses: { status: 400, type: 'invalid_request_error' },
  messages: { status: 402, type: 'billing_error' },
};
const PING = 'event: ping\ndata: {"type":"ping"}\n\n';

/** The HTTP response to one request of an agent. */
export class AgentResponse {
  readonly #http: ServerResponse;
  readonly #wire: WireFormat;
  readonly #aborter = new AbortController();
  #started = false;

  constructor(http: ServerResponse, wire: WireFormat) {
    this.#http = http;
    this.#wire = wire;
    http.on('close', () => {
      if (!http.writableFinished) this.#aborter.abort();
    });
  }

  /** Fires when the agent leaves or is cut off. */
  get signal(): AbortSignal {
    return this.#aborter.signal;
  }

  /** Whether some of a provider's reply has gone out. From then on, only the agent can ask again. */
  get started(): boolean {
    return this.#started;
  }

  /** Claude Code drops a request after 300 s without a byte, whatever its settings, so it is sent pings while it waits. */
  keepAlive(intervalMs: number): void {
    if (this.#wire !== 'messages' || this.signal.aborted) return;
    const timer = setInterval(() => {
      if (this.#started || this.#http.writableEnded) return;
      if (!this.#http.headersSent) this.#http.writeHead(200, { 'content-type': 'text/event-stream' });
      this.#http.write(PING);
    }, intervalMs);
    this.#http.on('close', () => clearInterval(timer));
  }

  /** Passes on a part of a reply, and waits while the agent lags behind. */
  async stream(status: number, headers: OutgoingHttpHeaders, chunk: Buffer | undefined, last: boolean): Promise<void> {
    this.#started = true;
    if (!this.#http.headersSent) this.#http.writeHead(status, headers);
    if (last) this.#http.end(chunk);
    // The wait fails when the agent leaves, which also ends the provider's reply.
    else if (!this.#http.write(chunk)) await once(this.#http, 'drain', { signal: this.signal }).catch(() => {});
  }

  /** If a status was sent already, this cuts the connection. The agent then asks again and gets this status. */
  send(status: number, headers: OutgoingHttpHeaders = {}, body?: string | Buffer): void {
    if (this.#http.headersSent) this.cut();
    else this.#http.writeHead(status, headers).end(body);
  }

  refuse(detail: string): void {
    const { status, type } = REFUSALS[this.#wire];
    const body = JSON.stringify({ type: 'error', error: { type, message: `fak: ${detail}` } });
    this.send(status, { 'content-type': 'application/json', 'x-should-retry': 'false' }, body);
  }

  cut(): void {
    this.#aborter.abort();
    this.#http.destroy();
  }
}
