import type { IncomingHttpHeaders } from 'node:http';
import type { ProviderRoute } from '../../gateway/contract.ts';
import { jsonObject } from '../../support/json.ts';
import type { Config, Provider } from './config.ts';
import { type WorkspaceRoute, workspaceRoute } from './workspace.ts';

const PLATFORM_API = 'https://api.openai.com/v1';

/** Codex's built-in provider sends its version in a header, and chatgpt.com hides some models without it. */
function versionHeader(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  const version = /^[^/]+\/(\d\S*)/.exec(headers['user-agent'] ?? '')?.[1];
  return version ? { version } : {};
}

/** With a ChatGPT login, the built-in provider also repeats the request's model and tier in a header. */
function routingHint(headers: IncomingHttpHeaders, body: Buffer): IncomingHttpHeaders {
  if (!headers['chatgpt-account-id']) return {};
  const { model, service_tier: tier } = jsonObject<{ model?: string; service_tier?: string }>(body.toString()) ?? {};
  const hint = tier ? `model=${model};tier=${tier}` : `model=${model}`;
  return model && /^[ -~]+$/.test(hint) ? { 'x-codex-routing-hint': hint } : {};
}

/** Where plain Codex would send its requests, and with which headers. Without `baseUrl`, that is to OpenAI. */
export function providerRoute(config: Config, provider: Provider, baseUrl: string | undefined): ProviderRoute {
  const isBuiltIn = (config.model_provider ?? 'openai') === 'openai';
  // The gateway adds the query, since it may hold a key and Codex takes it only on its command line.
  const query = provider.query_params ? `?${new URLSearchParams(provider.query_params).toString()}` : '';

  async function routeOf(headers: IncomingHttpHeaders): Promise<WorkspaceRoute> {
    if (!baseUrl && headers['chatgpt-account-id']) return workspaceRoute(headers, config.chatgpt_base_url);
    return { baseUrl: baseUrl ?? PLATFORM_API, headers: {} };
  }

  return {
    upstream: async (headers) => (await routeOf(headers)).baseUrl + query,
    async editHeaders(headers, _path, body) {
      const builtIn = isBuiltIn && { ...versionHeader(headers), ...routingHint(headers, body) };
      return { ...builtIn, ...headers, ...(await routeOf(headers)).headers };
    },
    silenceMs: provider.stream_idle_timeout_ms,
  };
}
