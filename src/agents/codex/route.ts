import { type AgentEndpoint, SECRET_HEADER } from '../../gateway/contract.ts';
import { HOOK_COMMAND, HOOK_URL_VARIABLE } from '../../gateway/hook.ts';
import { MESSAGE_FLAG_VARIABLE, MESSAGE_HOOK_COMMAND } from '../../gateway/message-hook.ts';
import { digest } from '../../support/digest.ts';
import { HOOK_TIMEOUT_S, LONGEST_WAIT_MS, STREAM_RETRIES } from '../timeouts.ts';
import { isAzure, type Provider } from './config.ts';
import type { Login } from './login.ts';

export interface Route {
  settings: Record<string, unknown>;
  env: Record<string, string>;
}

/** Each hook's event, as Codex's settings and its record of trusted hooks spell it. */
const BEFORE_CALL = { event: 'PreToolUse', name: 'pre_tool_use', command: HOOK_COMMAND };
const AFTER_CALL = { event: 'PostToolUse', name: 'post_tool_use', command: MESSAGE_HOOK_COMMAND };

/** Codex skips a hook silently unless it is told the hash of exactly this text. */
function trustedHooks(wanted: (typeof BEFORE_CALL)[]): Route['settings'] {
  const settings: Route['settings'] = { 'features.hooks': true };
  const trusted: Record<string, object> = {};
  for (const { event, name, command } of wanted) {
    const hooks = [{ async: false, command, timeout: HOOK_TIMEOUT_S, type: 'command' }];
    const hash = digest(JSON.stringify({ event_name: name, hooks }));
    settings[`hooks.${event}`] = [{ hooks }];
    trusted[`/<session-flags>/config.toml:${name}:0:0`] = { trusted_hash: `sha256:${hash}` };
  }
  return { ...settings, 'hooks.state': trusted };
}

/** Leads Codex's requests and tool calls through the gateway. Keys, headers and secrets go in variables, which `ps` does not show. */
export async function throughGateway(
  provider: Provider,
  login: Login,
  endpoint: AgentEndpoint,
  messageFlag?: string,
): Promise<Route> {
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
      ...trustedHooks(messageFlag ? [BEFORE_CALL, AFTER_CALL] : [BEFORE_CALL]),
    },
    env: {
      [HOOK_URL_VARIABLE]: endpoint.hookUrl,
      ...(messageFlag && { [MESSAGE_FLAG_VARIABLE]: messageFlag }),
      // The gateway answers 404 here. Codex takes no lock to renew a login, even one that it does not use, so fak does it.
      CODEX_REFRESH_TOKEN_URL_OVERRIDE: `${endpoint.publicUrl}/oauth/token`,
      ...(key && { FAK_PROVIDER_KEY: key }),
      ...Object.fromEntries(headers.map(([, value], index) => [variable(index), value])),
    },
  };
}
