import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { errorMessage } from '../support/errors.ts';
import { oneLine } from '../support/text.ts';
import { AgentProxy, type Call, type Shared } from './agent-proxy.ts';
import { Answer } from './answer.ts';
import { readBody } from './body.ts';
import type { Admission, AdmissionRequest, Gateway, GatewayOptions, Timing } from './contract.ts';
import { Gate } from './gate.ts';
import { answerHook, hookCommand } from './hook.ts';
import { Records } from './records.ts';
import { Upstream } from './upstream.ts';

const TIMING: Timing = {
  patience: 30_000,
  firstPause: 500,
  longestPause: 8000,
  // A model may reason for minutes without a byte. Both agents give up at 300 s, and we have to notice first.
  silence: 290_000,
  keepAlive: 60_000,
};

type Route = (request: IncomingMessage, response: ServerResponse, path: string, search: string) => void;

/** Starts the loopback server through which agents reach their models and have their tool calls judged. */
export async function startGateway(options: GatewayOptions): Promise<Gateway> {
  const records = new Records(options);
  const timing = { ...TIMING, ...options.timing };
  const shared = { options, timing, records, gate: new Gate(options, records), upstream: new Upstream() };
  const routes = new Map<string, Route>();
  const admissions = new Set<Admission>();

  // Idle connections stay open: closing one just as an agent uses it would cost the agent a retry.
  const server = createServer({ keepAliveTimeout: 0, maxHeaderSize: 256 * 1024 }, (request, response) => {
    const [, secret = '', path = '', search = ''] = /^\/([^/?]*)([^?]*)(.*)$/.exec(request.url ?? '') ?? [];
    const route = routes.get(secret);
    if (!route || climbs(path)) response.writeHead(404).end();
    else route(request, response, path, search);
  });
  // A websocket could not be metered. This answer makes Codex use HTTP at once.
  server.on('upgrade', (_request, socket) => {
    socket
      .on('error', () => {})
      .end('HTTP/1.1 426 Upgrade Required\r\nconnection: close\r\ncontent-length: 0\r\n\r\n', () => socket.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  return {
    admit(request) {
      const admission = admit(shared, request, origin, routes, () => admissions.delete(admission));
      admissions.add(admission);
      return admission;
    },
    async close() {
      await Promise.all([...admissions].map((admission) => admission.close()));
      await new Promise((resolve) => server.close(resolve).closeAllConnections());
      await shared.upstream.close();
    },
  };
}

/** Whether a path would lead out of the upstream's base URL. */
function climbs(path: string): boolean {
  return /[/\\](?:\.|%2e){2}(?:[/\\]|$)/i.test(path);
}

function admit(
  shared: Shared,
  agent: AdmissionRequest,
  origin: string,
  routes: Map<string, Route>,
  onClosed: () => void,
): Admission {
  const passage = new AgentProxy(shared, agent);
  const secrets: string[] = [];
  const open = new Map<Answer, Promise<void>>();

  /** Gives a handler a URL of its own that cannot be guessed. */
  function mount(handle: (call: Call) => Promise<void> | void): string {
    const secret = randomBytes(16).toString('hex');
    secrets.push(secret);
    routes.set(secret, (request, response, path, search) => {
      const answer = new Answer(response, agent.wire);
      open.set(
        answer,
        serve({ request, answer, path, search }, handle).finally(() => open.delete(answer)),
      );
    });
    return `${origin}/${secret}`;
  }

  async function serve(call: Omit<Call, 'body'>, handle: (call: Call) => Promise<void> | void): Promise<void> {
    // Reading fails only when the agent has left.
    const body = await readBody(call.request).catch(() => undefined);
    if (!body) return call.answer.refuse('The request is larger than 128 MB.');
    try {
      await handle({ ...call, body });
    } catch (error) {
      shared.options.onFailure?.(error);
      call.answer.refuse(`The gateway could not go on: ${oneLine(errorMessage(error))}`);
    }
  }

  return {
    baseUrl: mount((call) => passage.serve(call)),
    hookCommand: hookCommand(
      mount(({ body, answer }) => answerHook(body, answer, agent.caller, shared.options.policy, shared.records)),
    ),
    refusal: () => passage.refusal(),
    async close() {
      for (const secret of secrets) routes.delete(secret);
      for (const answer of open.keys()) answer.cut();
      await Promise.all(open.values());
      passage.close();
      onClosed();
    },
  };
}
