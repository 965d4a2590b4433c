import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { findDenial } from '../policy/policy.ts';
import { errorMessage } from '../support/errors.ts';
import { oneLine } from '../support/text.ts';
import { AgentProxy, type AgentRequest, type SharedParts } from './agent-proxy.ts';
import { AgentResponse } from './agent-response.ts';
import { readBody } from './body.ts';
import {
  type AgentEndpoint,
  type EndpointOptions,
  type Gateway,
  type GatewayOptions,
  type Ledger,
  SECRET_HEADER,
  type ServerOptions,
  type Timing,
} from './contract.ts';
import { formatOf } from './formats/formats.ts';
import { serveHook } from './hook.ts';
import { Limiter } from './limiter.ts';
import { MESSAGES_PATH, serveMessages } from './message-hook.ts';
import { Recorder } from './recorder.ts';
import { Upstream } from './upstream.ts';

const TIMING: Timing = {
  patience: 30_000,
  firstPause: 500,
  longestPause: 8000,
  // A model may reason for minutes without a byte. Both agents give up at 300 s, and we have to notice first.
  silence: 290_000,
  // It sends nothing while it reads a prompt or serves other agents first, and on a CPU each prompt takes minutes.
  localSilence: 30 * 60_000,
  keepAlive: 60_000,
};

type Handler = (call: AgentRequest) => Promise<void> | void;
type Route = (request: IncomingMessage, http: ServerResponse, path: string, search: string) => void;

/**
 * Starts the loopback server through which agents reach their models and have their tool calls judged. The agents
 * report their usage only when a turn ends, so this is the only place at which the cap can hold within a turn. It sees
 * sub-agents too, and it ends with the supervisor, after which no agent can spend.
 */
export async function startGateway(options: GatewayOptions): Promise<Gateway> {
  const recorder = new Recorder(options);
  const limiter = new Limiter(options, recorder);
  const judge: Ledger['judge'] = async (caller, call, denial = findDenial(options.policy, call)) => {
    recorder.toolCall(caller, call, denial);
    return denial;
  };
  const gateway = await serveAgents(options, { limiter, recorder, judge });
  return { ...gateway, close: () => gateway.close().finally(() => limiter.close()) };
}

/** The same server, with the cap, the policy and the records kept elsewhere. */
export async function serveAgents(options: ServerOptions, ledger: Ledger): Promise<Gateway> {
  const shared = { ...ledger, options, timing: { ...TIMING, ...options.timing }, upstream: new Upstream() };
  const routes = new Map<string, Route>();
  const endpoints = new Set<AgentEndpoint>();

  // Idle connections stay open: closing one just as an agent uses it would cost the agent a retry.
  const server = createServer({ keepAliveTimeout: 0, maxHeaderSize: 256 * 1024 }, (request, http) => {
    const [, firstSegment, path = '', search = ''] = /^\/([^/?]*)([^?]*)(.*)$/.exec(request.url ?? '') ?? [];
    const route = routes.get(String(request.headers[SECRET_HEADER] ?? firstSegment));
    if (!route || hasParentSegment(path)) http.writeHead(404).end();
    else route(request, http, path, search);
  });
  // A request that was half read when the run was suspended must not time out.
  server.requestTimeout = server.headersTimeout = 0;
  // A websocket could not be metered. This answer makes Codex use HTTP at once.
  server.on('upgrade', (_request, socket) => {
    socket
      .on('error', () => {})
      .end('HTTP/1.1 426 Upgrade Required\r\nconnection: close\r\ncontent-length: 0\r\n\r\n', () => socket.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;

  return {
    ledger,
    admit(request) {
      const endpoint = admit(shared, request, port, routes, () => endpoints.delete(endpoint));
      endpoints.add(endpoint);
      return endpoint;
    },
    async close() {
      await Promise.all([...endpoints].map((endpoint) => endpoint.close()));
      await new Promise((resolve) => server.close(resolve).closeAllConnections());
      await shared.upstream.close();
    },
  };
}

/** Whether a path would lead out of the upstream's base URL. */
function hasParentSegment(path: string): boolean {
  return /[/\\](?:\.|%2e){2}(?:[/\\]|$)/i.test(path);
}

function admit(
  shared: SharedParts,
  agent: EndpointOptions,
  port: number,
  routes: Map<string, Route>,
  onClosed: () => void,
): AgentEndpoint {
  const origin = `http://127.0.0.1:${port}`;
  const proxy = new AgentProxy(shared, agent);
  const secrets: string[] = [];
  const open = new Map<AgentResponse, Promise<void>>();

  /** Serves a handler under a new secret, which it returns. */
  function mount(handle: Handler): string {
    const secret = randomBytes(16).toString('hex');
    secrets.push(secret);
    routes.set(secret, (request, http, path, search) => {
      const response = new AgentResponse(http, formatOf(path, agent.wire));
      const served = serve({ request, response, path, search }, handle).finally(() => open.delete(response));
      open.set(response, served);
    });
    return secret;
  }

  async function serve(call: Omit<AgentRequest, 'body'>, handle: Handler): Promise<void> {
    // Reading fails only when the agent has left.
    const body = await readBody(call.request).catch(() => undefined);
    if (!body) return call.response.refuse('The request is larger than 128 MB.');
    try {
      await handle({ ...call, body });
    } catch (error) {
      shared.options.onFailure?.(error);
      call.response.refuse(`The gateway could not go on: ${oneLine(errorMessage(error))}`);
    }
  }

  const bypass = new AbortController();
  function noteWork(): void {
    if (!proxy.sawModelRequest) bypass.abort();
  }

  async function judgeToolCall(call: AgentRequest): Promise<void> {
    noteWork();
    if (bypass.signal.aborted)
      call.response.send(403, {}, "fak denied this call: the model's requests do not pass its gateway.\n");
    else await serveHook(call, agent.caller, shared);
  }

  async function answerHook(call: AgentRequest): Promise<void> {
    if (call.path === MESSAGES_PATH) serveMessages(call, agent.mail);
    else await judgeToolCall(call);
  }

  const secret = mount((call) => {
    agent.mail?.noteRequest(call.body);
    return proxy.serve(call);
  });
  return {
    baseUrl: `${origin}/${secret}`,
    publicUrl: `${origin}/api`,
    secret,
    port,
    hookUrl: `${origin}/${mount(answerHook)}`,
    relayLookups(baseUrl) {
      const base = new URL(baseUrl);
      // The path stays in the address, since Codex tells the kind of service by it.
      return `${origin}/${mount((call) => proxy.lookUp(call, base))}${base.pathname}`;
    },
    noteWork,
    bypassed: bypass.signal,
    replyCount: () => proxy.replyCount,
    dismiss: () => proxy.dismiss(),
    refusal: () => proxy.refusal(),
    async close() {
      for (const each of secrets) routes.delete(each);
      for (const response of open.keys()) response.cut();
      await Promise.all(open.values());
      proxy.close();
      onClosed();
    },
  };
}
