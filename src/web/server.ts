import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import * as z from 'zod';
import { openHome } from '../app/find-run.ts';
import { errorCode, FakError, usageError } from '../support/errors.ts';
import { describeSystemError } from '../support/system-error.ts';
import { errorText } from '../view/error-text.ts';
import { admittedPath, newSecret, SAFETY_HEADERS } from './access.ts';
import { type Asset, readAssets } from './assets.ts';
import { openBrowser } from './open-browser.ts';
import { type Route, routesFor, type Served } from './routes.ts';

const MOST_BODY_BYTES = 1024 * 1024;
const REFUSAL = 'Open the whole address that `fak ui` printed. It changes with each start.\n';

type Answer = Asset & { status?: number };

export interface PageServer {
  /** It holds the secret. */
  address: string;
  /** Returns false if no browser could be started. */
  open(address: string, env: NodeJS.ProcessEnv): Promise<boolean>;
  close(): void;
}

const asJson = (value: unknown, status?: number): Answer => ({
  status,
  type: 'application/json',
  body: JSON.stringify(value),
});

async function bodyOf(request: IncomingMessage): Promise<unknown> {
  if (!(Number(request.headers['content-length']) <= MOST_BODY_BYTES))
    throw usageError('That is more than a megabyte. Send a shorter text.');
  return json(request).catch(() => undefined);
}

async function callRoute(route: Route, request: IncomingMessage, query: string): Promise<Answer> {
  try {
    const input = request.method === 'POST' ? await bodyOf(request) : Object.fromEntries(new URLSearchParams(query));
    return asJson(await route(input));
  } catch (error) {
    if (error instanceof z.ZodError) return asJson({ error: z.prettifyError(error) }, 400);
    return asJson({ error: errorText(error) }, error instanceof FakError ? 400 : 500);
  }
}

async function listen(server: Server, port: number): Promise<number> {
  try {
    await once(server.listen(port, '127.0.0.1'), 'listening');
    return (server.address() as AddressInfo).port;
  } catch (error) {
    const cause = errorCode(error) === 'EADDRINUSE' ? 'is in use' : `cannot be used: ${describeSystemError(error)}`;
    throw new FakError(`The port ${port} ${cause}. Choose another with --port, or leave that out for a free one.`);
  }
}

/** Serves the page on loopback until it is closed. What it has started goes on. */
export async function servePage(served: Served, port = 0): Promise<PageServer> {
  const place = await openHome(served.home);
  const routes = routesFor(served, place);
  const assets = readAssets();
  const secret = newSecret();

  async function answer(request: IncomingMessage, response: ServerResponse): Promise<Answer> {
    const admitted = admittedPath(request, secret);
    if (admitted === undefined) return { status: 403, type: 'text/plain', body: REFUSAL };
    server.emit('visit');
    const [path = '', query = ''] = admitted.split('?');
    if (path === '') {
      response.setHeader('location', `/${secret}/`);
      return { status: 302, type: 'text/plain', body: '' };
    }
    const route = routes.get(`${request.method} ${path}`);
    if (route) return callRoute(route, request, query);
    return assets.get(path) ?? { status: 404, type: 'text/plain', body: 'There is no such page.\n' };
  }

  const server = createServer((request, response) => {
    void answer(request, response).then(({ status = 200, type, body }) =>
      response.writeHead(status, { ...SAFETY_HEADERS, 'content-type': `${type}; charset=utf-8` }).end(body),
    );
  });
  const done = new Promise((resolve) => server.once('visit', resolve).once('close', resolve));
  return {
    address: `http://127.0.0.1:${await listen(server, port)}/${secret}/`,
    open: async (address, env) => openBrowser(address, { directory: place.home.directory, env, done }),
    close: () => server.close().closeAllConnections(),
  };
}
