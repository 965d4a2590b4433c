import { once } from 'node:events';
import type { OutgoingHttpHeaders, ServerResponse } from 'node:http';
import type { Format } from './formats/format.ts';

/** The HTTP response to one request of an agent. */
export class AgentResponse {
  readonly format: Format;
  readonly #http: ServerResponse;
  readonly #aborter = new AbortController();
  #started = false;

  constructor(http: ServerResponse, format: Format) {
    this.#http = http;
    this.format = format;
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

  /** Sends pings until the reply starts, if the format has them. */
  keepAlive(intervalMs: number): void {
    const { ping } = this.format;
    if (!ping || this.signal.aborted) return;
    const timer = setInterval(() => {
      if (this.#started || this.#http.writableEnded) return;
      if (!this.#http.headersSent) this.#http.writeHead(200, { 'content-type': 'text/event-stream' });
      this.#http.write(ping);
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

  /** Answers with the error at which the agent ends at once. */
  refuse(detail: string): void {
    this.sendError(this.format.refusal, `fak: ${detail}`);
  }

  sendError({ status, type }: Format['refusal'], message: string): void {
    const body = JSON.stringify({ type: 'error', error: { type, message } });
    this.send(status, { 'content-type': 'application/json', 'x-should-retry': 'false' }, body);
  }

  cut(): void {
    this.#aborter.abort();
    this.#http.destroy();
  }
}
