import { type AgentEndpoint, SECRET_HEADER } from '../../gateway/contract.ts';
import { HOOK_COMMAND, HOOK_URL_VARIABLE } from '../../gateway/hook.ts';
import { digest } from '../../support/digest.ts';
import { HOOK_TIMEOUT_S, LONGEST_WAIT_MS, STREAM_RETRIES } from '../timeouts.ts';
import { isAzure, type Provider } from './config.ts';
import type { Login } from './login.ts';

export interface Route {
  settings: Record<string, unknown>;
  env: Record<string, string>;
}

/** Codex skips a hook silently unless it is told the hash of exactly this text. */
function trustedHook(command: string): Route['settings'] {
  const hook = { async: false, command, timeout: HOOK_TIMEOUT_S, type: 'command' };
  const hash = digest(JSON.stringify({ event_name: 'pre_tool_use', hooks: [hook] }));
  return {
    'features.hooks': true,
    'hooks.PreToolUse': [{ hooks: [hook] }],
    'hooks.state': {
      '/<session-flags>/config.toml:pre_tool_use:0:0': { trusted_hash: `sha256:${hash}` },
    },
  };
}

/** Leads Codex's requests and tool calls through the gateway. Keys, headers and secrets go in variables, which `ps` does not show. */
export async function throughGateway(provider: Provider, login: Login, endpoint: AgentEndpoint): Promise<Route> {
  const key = await login.key();
  const inherited = Object.entries(provider.env_http_headers ?? {}).map(([header, name]) => [
    header,
    process.env[name],
  ]);
  const own = [...Object.entries(provider.http_headers ?? {}), ...inherited].filter(([, value]) => value);
  const headers = [...own, [SECRET_HEADER, endpoint.secret]];
  const variable = (index: number): string => `FAK_PROVIDER_SECRET_${index}`;
  return {
    settings: {
      model_provider: 'fak',
      'model_providers.fak': {
        // Azure stores its responses, and Codex tells it by its name or address.
        name: isAzure(provider) ? 'Azure' : 'fak',
        base_url: endpoint.publicUrl,
        wire_api: 'responses',
        env_key: key && 'FAK_PROVIDER_KEY',
        requires_openai_auth: login.stored,
        env_http_headers: Object.fromEntries(headers.map(([header], index) => [header, variable(index)])),
        supports_websockets: false,
        stream_max_retries: STREAM_RETRIES,
        stream_idle_timeout_ms: LONGEST_WAIT_MS,
      },
      'features.enable_request_compression': false,
      'features.unbounded_connection_retries': false,
      ...trustedHook(HOOK_COMMAND),
    },
    env: {
      [HOOK_URL_VARIABLE]: endpoint.hookUrl,
      // The gateway answers 404 here. Codex takes no lock to renew a login, even one that it does not use, so fak does it.
      CODEX_REFRESH_TOKEN_URL_OVERRIDE: `${endpoint.publicUrl}/oauth/token`,
      ...(key && { FAK_PROVIDER_KEY: key }),
      ...Object.fromEntries(headers.map(([, value], index) => [variable(index), value])),
    },
  };
}
