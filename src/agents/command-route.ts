import type { IncomingHttpHeaders } from 'node:http';
import type { AgentEndpoint } from '../gateway/contract.ts';
import type { Mount } from '../sandbox/contract.ts';
import { openPortBridge } from '../sandbox/port-bridge.ts';
import type { AgentContext, TurnRequest } from './contract.ts';
import { noProxyForLoopback } from './proxy.ts';

/** What the agent gets in place of the user's keys. */
const PLACEHOLDER_KEYS = {
  OPENAI_API_KEY: 'fak-placeholder-openai',
  ANTHROPIC_API_KEY: 'fak-placeholder-anthropic',
};
/** The key goes only to these. Elsewhere it would open the user's files or stored chats, or start work that is not metered. */
const MODEL_CALL =
  /^POST (?:\/v1)?\/(?:chat\/completions|responses(?:\/compact|\/input_tokens)?|messages(?:\/count_tokens)?)$/;
const MODEL_LIST = /^GET (?:\/v1)?\/models$/;

/** A `command` agent's way to its model. */
export interface CommandRoute {
  endpoint: AgentEndpoint;
  env: Record<string, string>;
  mounts: Mount[];
  /** Goes before the command, inside the sandbox. */
  prefix: string[];
  close(): Promise<void>;
}

/** Puts the user's key in the place of a placeholder. If there is no key to send, the header is dropped. */
function withUserKeys(headers: IncomingHttpHeaders, call: string): IncomingHttpHeaders {
  const edited = { ...headers };
  for (const [variable, placeholder] of Object.entries(PLACEHOLDER_KEYS)) {
    const key = MODEL_CALL.test(call) || MODEL_LIST.test(call) ? process.env[variable] : undefined;
    for (const name of ['authorization', 'x-api-key', 'api-key']) {
      const value = headers[name];
      if (typeof value !== 'string' || !value.includes(placeholder)) continue;
      if (key) edited[name] = value.replace(placeholder, () => key);
      else delete edited[name];
    }
  }
  return edited;
}

export async function openCommandRoute(
  context: AgentContext,
  turn: TurnRequest,
  upstream: string,
): Promise<CommandRoute> {
  const { caller, allowance } = turn;
  const gateway = await context.gateway();
  const endpoint = gateway.admit({
    caller,
    allowance,
    wire: 'chat',
    upstream: () => upstream,
    editHeaders: (headers, path, _body, method) => withUserKeys(headers, `${method} ${path}`),
  });
  const hasOwnLoopback = context.sandbox.kind === 'bubblewrap' && context.settings.network !== 'all';
  const bridge = hasOwnLoopback ? await openPortBridge([endpoint.port]) : undefined;
  const urls = { OPENAI_BASE_URL: endpoint.baseUrl, ANTHROPIC_BASE_URL: endpoint.baseUrl };
  return {
    endpoint,
    env: { ...PLACEHOLDER_KEYS, ...urls, ...noProxyForLoopback() },
    mounts: bridge?.mounts ?? [],
    prefix: bridge?.prefix ?? [],
    async close() {
      bridge?.close();
      await endpoint.close();
    },
  };
}
