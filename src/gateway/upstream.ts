import { Agent, type ClientRequest, type IncomingHttpHeaders, type IncomingMessage, request } from 'node:http';
import type { Labels } from '../plan/labels.ts';
import { errorCode } from '../support/errors.ts';
import { jsonObject } from '../support/json.ts';
import { awakeTimeout } from '../support/suspension.ts';
import { readBody } from './body.ts';
import type { Caller } from './events.ts';

const LOOPBACK = /^(?:localhost|127(?:\.\d+){3}|\[::1\])$/;
/** A private IPv4 address, a name with no dot, or one that only a local network resolves. */
const LOCAL_NETWORK = /^(?:(?:10\.\d+|192\.168|172\.(?:1[6-9]|2\d|3[01]))\.\d+\.\d+|[\w-]+|.+\.(?:local|internal))$/;
const VENDOR_HOST = /(?:^|\.)(?:openai\.com|chatgpt\.com|anthropic\.com|claude\.(?:com|ai)|azure\.(?:com|us|cn))\.?$/;
const CONNECT_LIMIT_MS = 15_000;
/** A reused connection that is reset this soon was closed already, so the provider did not get the request. */
const STALE_WITHIN_MS = 1000;
/** Headers that describe one connection or one framing, and so are not forwarded. */
const NOT_FORWARDED =
  /^(?:connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade|expect|host|content-length|location|alt-svc|x-fak-.*)$/;

/** Whether the URL is a service of OpenAI, Anthropic or Azure. */
export function isVendorUrl(url: string): boolean {
  return URL.canParse(url) && VENDOR_HOST.test(new URL(url).hostname);
}

/** Whether the URL is on the user's own machine or network. */
export function isLocalUrl({ hostname }: URL): boolean {
  return LOOPBACK.test(hostname) || LOCAL_NETWORK.test(hostname);
}

export function forwardedHeaders(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !NOT_FORWARDED.test(name)));
}

/** The agent's headers. A server of the user's own also gets ours, which say who is asking. */
export function upstreamHeaders(
  url: URL,
  headers: IncomingHttpHeaders,
  runId: string | undefined,
  caller: Caller,
  { item, rival }: Labels = {},
): IncomingHttpHeaders {
  const who = { run: runId, role: caller.role, assignment: caller.assignment, attempt: caller.attempt, item, rival };
  const ours = Object.entries(isVendorUrl(url.href) ? {} : who)
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => [`x-fak-${name}`, String(value).replace(/[^ -~]+/g, percentEncoded)] as const);
  // The agents offer zstd, which Node 20 cannot read.
  return { ...forwardedHeaders(headers), 'accept-encoding': 'identity', ...Object.fromEntries(ours) };
}

function percentEncoded(text: string): string {
  return encodeURIComponent(Buffer.from(text).toString());
}

/** The base URL with the path and query that the agent appended to the gateway's. */
export function upstreamUrl(base: string, path: string, search: string): URL {
  const url = new URL(base);
  // OpenAI's clients expect `/v1` in the base URL and Anthropic's add it, so one base URL can serve both.
  const end = path.startsWith('/v1/') ? /(?:\/v1)?\/?$/ : /\/$/;
  url.pathname = url.pathname.replace(end, '') + path;
  url.search = [url.search, search]
    .filter(Boolean)
    .map((query) => query.slice(1))
    .join('&');
  return url;
}

export interface UpstreamRequest {
  url: URL;
  method: string;
  headers: IncomingHttpHeaders;
  body: Buffer;
  /** How long the provider may send nothing. */
  silenceMs: number;
  signal: AbortSignal;
}

/** `delivered` says whether the provider may have got the request, and so may charge for it. */
export type UpstreamResult = { reply: IncomingMessage } | { error: Error; delivered: boolean };

/** Sends requests to providers over connections that stay open, through the user's proxy if there is one. */
export class Upstream {
  readonly #agents = new Map<string, Promise<Agent>>();

  async send(outgoing: UpstreamRequest): Promise<UpstreamResult> {
    const { url, method, headers, body, silenceMs, signal } = outgoing;
    let call: ClientRequest;
    try {
      if (!this.#agents.has(url.origin)) this.#agents.set(url.origin, connectionsTo(url));
      const agent = await this.#agents.get(url.origin);
      const client = url.protocol === 'https:' ? (await import('node:https')).request : request;
      call = client(url, { method, headers, signal, agent });
    } catch (error) {
      return { error: error as Error, delivered: false };
    }
    return new Promise((resolve) => {
      let reply: IncomingMessage | undefined;
      let delivered = false;
      const fail = (error: Error): void => {
        connecting.cancel();
        // A provider may close an idle connection at the moment that it is used again.
        const stale = !reply && call.reusedSocket && /^(?:ECONNRESET|EPIPE)$/.test(errorCode(error) ?? '');
        resolve({ error, delivered: delivered && !(stale && Date.now() - started < STALE_WITHIN_MS) });
        (reply ?? call).destroy(error);
      };
      const started = Date.now();
      const connecting = awakeTimeout(() => fail(new Error('no connection could be made')), CONNECT_LIMIT_MS);
      const silence = awakeTimeout(
        () => fail(new Error(`nothing came for ${Math.round(silenceMs / 1000)} s`)),
        silenceMs,
      );
      call.on('socket', (socket) => {
        socket.on('data', silence.restart);
        call.on('close', () => socket.off('data', silence.restart));
        if (socket.connecting) socket.once('connect', () => connecting.cancel());
        else connecting.cancel();
      });
      // The library would hand on a proxy's refusal as if it were the provider's.
      call.on('proxyConnect', ({ statusCode }: { statusCode: number }) => {
        if (statusCode !== 200) fail(new Error(`the proxy answered HTTP ${statusCode}`));
      });
      call.on('close', silence.cancel);
      call.on('error', fail).on('finish', () => {
        delivered = true;
      });
      call.on('response', (response) => {
        reply = response;
        resolve({ reply });
      });
      call.end(body);
    });
  }

  /** The JSON that a GET gives, or nothing if it fails. */
  static async getJson<T extends object>(url: URL, headers: IncomingHttpHeaders): Promise<T | undefined> {
    const upstream = new Upstream();
    const limits = { silenceMs: CONNECT_LIMIT_MS, signal: AbortSignal.timeout(2 * CONNECT_LIMIT_MS) };
    const result = await upstream.send({ url, method: 'GET', headers, body: Buffer.alloc(0), ...limits });
    const reply = 'reply' in result && result.reply.statusCode === 200 ? result.reply : undefined;
    const body = reply && (await readBody(reply).catch(() => undefined));
    await upstream.close();
    return body && jsonObject<T>(body.toString());
  }

  async close(): Promise<void> {
    for (const agent of await Promise.allSettled(this.#agents.values())) {
      if (agent.status === 'fulfilled') agent.value.destroy();
    }
  }
}

async function connectionsTo(url: URL): Promise<Agent> {
  const proxy = LOOPBACK.test(url.hostname) ? '' : (await import('proxy-from-env')).getProxyForUrl(url.href);
  if (!proxy) return new (url.protocol === 'https:' ? (await import('node:https')).Agent : Agent)({ keepAlive: true });
  // The URL may hold a password, so it is not shown.
  if (!/^https?:/i.test(proxy) || !URL.canParse(proxy)) throw new Error('the proxy variable is not an http(s) URL');
  return new (await import('https-proxy-agent')).HttpsProxyAgent(proxy, { keepAlive: true });
}
