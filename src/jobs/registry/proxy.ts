import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { unescape } from 'node:querystring';
import { pipeline } from 'node:stream/promises';
import { decoded, readBody } from '../../gateway/body.ts';
import { Upstream } from '../../gateway/upstream.ts';
import { withoutUrlLogins } from '../../sandbox/credentials.ts';
import { literalPattern } from '../../support/text.ts';
import { PROXY_PATH } from './addresses.ts';
import { PROTOCOLS } from './protocols.ts';
import type { Registry } from './user-registries.ts';

const MOST_REDIRECTS = 5;
const SILENCE_MS = 60_000;
const FILE_HEADERS = ['content-type', 'content-length', 'content-encoding'];

interface Route {
  registry: Registry;
  url: URL;
  isListing: boolean;
}

const withSlash = (url: string): string => new URL(url.replace(/\/?$/, '/')).href;

/** Cargo names its downloads by a pattern, such as `https://host/{crate}/{version}`. */
function patternOf(template: string): RegExp {
  const parts = template.split(/(\{[\w-]+\})/).map((part, at) => {
    if (at % 2 === 0) return literalPattern(part);
    return part.includes('prefix') ? '[\\w-]+(/[\\w-]+)?' : '\\w[\\w.+-]*';
  });
  return new RegExp(`^${parts.join('')}$`);
}

function refuse(response: ServerResponse, status: number, why: string): void {
  if (response.headersSent) response.destroy();
  else response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify({ error: why }));
}

/**
 * Lets a confined command download packages, and do nothing else. It forwards only what an install asks of the user's
 * registries, and the downloads that their listings name. The user's login is added here, outside the sandbox.
 * With the network itself, the command could send the user's code anywhere, and would need that login.
 */
export class RegistryProxy {
  readonly #registries: readonly Registry[];
  readonly #upstream = new Upstream();
  readonly #server = createServer((request, response) => {
    this.#answer(request, response).catch(() => refuse(response, 502, 'The registry gave no usable answer.'));
  });
  /** Keeps other programs on this machine from using the login. */
  readonly #prefix = `/${PROXY_PATH}${randomBytes(12).toString('hex')}/`;
  /** By the unescaped address, since each client escapes it in its own way. */
  readonly #offered = new Map<string, { registry: Registry; address: string }>();
  readonly #offeredPatterns = new Map<Registry, RegExp>();

  private constructor(registries: readonly Registry[]) {
    this.#registries = registries;
  }

  static async start(registries: readonly Registry[]): Promise<RegistryProxy> {
    const proxy = new RegistryProxy(registries);
    await once(proxy.#server.listen(0, '127.0.0.1').unref(), 'listening');
    return proxy;
  }

  get port(): number {
    return (this.#server.address() as AddressInfo).port;
  }

  /** The address by which a command reaches a real one. */
  addressOf(url: string): string {
    return `http://127.0.0.1:${this.port}${this.#prefix}${url.replace('://', '/')}`;
  }

  async close(): Promise<void> {
    this.#server.close().closeAllConnections();
    await this.#upstream.close();
  }

  #routeOf(path: string): Route | undefined {
    // npm may put the registry's address before one that already has it.
    const address = (path.split(this.#prefix).at(-1) ?? '').replace(/^(https?)\//, '$1://');
    if (!path.startsWith(this.#prefix)) return undefined;
    // Python's installers first ask for a wheel's metadata, at the wheel's address with this ending.
    const [ending = ''] = /\.metadata$/.exec(address) ?? [];
    const offered = this.#offered.get(unescape(address.slice(0, address.length - ending.length)));
    if (offered) return { registry: offered.registry, url: new URL(offered.address + ending), isListing: false };
    if (!URL.canParse(address)) return undefined;
    const url = new URL(address);
    const [offeredBy] = [...this.#offeredPatterns].find(([, pattern]) => pattern.test(url.href)) ?? [];
    if (offeredBy) return { registry: offeredBy, url, isListing: false };

    for (const asked of this.#registries.filter((each) => url.href.startsWith(withSlash(each.url)))) {
      const below = url.href.slice(withSlash(asked.url).length);
      // For an address from a lock file, npm repeats the registry's path.
      const ownPath = new URL(withSlash(asked.url)).pathname.slice(1);
      const isRepeated = below.startsWith(ownPath) && below.slice(ownPath.length).search(/.\/-\//) >= 0;
      const rest = isRepeated ? below.slice(ownPath.length) : below;
      const { listings, files } = PROTOCOLS[asked.protocol];
      const isListing = listings?.test(rest) ?? false;
      if (!isListing && !files?.test(rest)) continue;
      // Commands know of one npm registry, so a scope that the user has elsewhere is sent there from here.
      const scope = /^@[^/%]+/.exec(rest)?.[0];
      const registry = this.#registries.find((each) => scope && each.scope === scope) ?? asked;
      return { registry, url: new URL(withSlash(registry.url) + rest), isListing };
    }
    return undefined;
  }

  /** Follows redirects. The login goes to the registry's own origin alone. */
  async #get({ registry, url: first, isListing }: Route, accept: string, signal: AbortSignal) {
    let url = first;
    for (let redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
      const login = url.origin === new URL(registry.url).origin ? registry.login : undefined;
      const encoding = isListing ? 'gzip' : 'identity';
      const headers = {
        accept,
        'accept-encoding': encoding,
        'user-agent': 'fak',
        ...(login && { authorization: login }),
      };
      const outgoing = { url, method: 'GET', headers, body: Buffer.alloc(0), silenceMs: SILENCE_MS, signal };
      const result = await this.#upstream.send(outgoing);
      if ('error' in result) throw result.error;
      const { reply } = result;
      if (reply.statusCode === 200 || !reply.headers.location) return { reply, url };
      reply.resume();
      url = new URL(reply.headers.location, url);
    }
    throw new Error('Too many redirects');
  }

  #offer(registry: Registry, listing: URL, named: string): string {
    if (!URL.canParse(named, listing.href)) return named;
    const { href, hash } = new URL(withoutUrlLogins(named), listing);
    const address = href.slice(0, href.length - hash.length);
    if (registry.protocol !== 'cargo') {
      this.#offered.set(unescape(address), { registry, address });
      return this.addressOf(href);
    }
    const template = address.replaceAll('%7B', '{').replaceAll('%7D', '}');
    this.#offeredPatterns.set(registry, patternOf(template));
    return this.addressOf(template);
  }

  async #answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (request.method !== 'GET' && request.method !== 'HEAD')
      return refuse(response, 405, 'fak lets a worker download packages, and nothing else.');
    const route = this.#routeOf(request.url ?? '');
    if (!route) return refuse(response, 404, "This is no package of the user's registry.");
    const left = new AbortController();
    response.on('close', () => response.writableFinished || left.abort());
    const { reply, url } = await this.#get(route, request.headers.accept ?? '*/*', left.signal);
    if (reply.statusCode !== 200) {
      // An error page may repeat the request, and with it the login.
      reply.resume();
      return refuse(response, reply.statusCode ?? 502, `The registry answered ${reply.statusCode}.`);
    }
    if (!route.isListing) {
      response.writeHead(
        200,
        Object.fromEntries(Object.entries(reply.headers).filter(([name]) => FILE_HEADERS.includes(name))),
      );
      return pipeline(reply, response);
    }
    const stream = await decoded(reply, reply.headers['content-encoding']);
    const body = stream && (await readBody(stream));
    if (!body) throw new Error('The listing is too large');
    const { registry } = route;
    const listing = PROTOCOLS[registry.protocol].rewrite(body.toString(), (named) => this.#offer(registry, url, named));
    response.writeHead(200, { 'content-type': reply.headers['content-type'] ?? 'application/json' }).end(listing);
  }
}
