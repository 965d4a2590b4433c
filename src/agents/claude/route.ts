import type { AgentEndpoint } from '../../gateway/contract.ts';
import { usageError } from '../../support/errors.ts';
import { HOOK_TIMEOUT_S, LONGEST_WAIT_MS, STREAM_RETRIES } from '../timeouts.ts';

export interface Settings {
  [key: string]: unknown;
  model?: string;
  apiKeyHelper?: string;
  env?: Record<string, string>;
  hooks?: { [event: string]: object[] | undefined };
}

/** Each sends requests to a service by another way than ANTHROPIC_BASE_URL. */
const OTHER_ROUTES = [
  ...'BEDROCK VERTEX FOUNDRY MANTLE GATEWAY ANTHROPIC_AWS ANTHROPIC_GOOGLE_CLOUD'
    .split(' ')
    .map((service) => `CLAUDE_CODE_USE_${service}`),
  'ANTHROPIC_UNIX_SOCKET',
];

export function refuseOtherRoutes(env: NodeJS.ProcessEnv, managed: Settings): void {
  const route = OTHER_ROUTES.find((name) => !/^(0|false|no|off|)$/i.test(env[name] ?? ''));
  if (route) {
    throw usageError(
      `${route} would take Claude Code round fak's gateway and its token cap. Unset it, in the environment or in Claude Code's settings.`,
    );
  }
  if (managed.env?.ANTHROPIC_BASE_URL) {
    throw usageError(
      "Claude Code's managed settings fix ANTHROPIC_BASE_URL, which would take it round fak's gateway and its token cap. Use another backend.",
    );
  }
}

export function gatewayVariables({ baseUrl }: AgentEndpoint): Record<string, string> {
  const wait = String(LONGEST_WAIT_MS);
  return {
    ANTHROPIC_BASE_URL: baseUrl,
    API_TIMEOUT_MS: wait,
    CLAUDE_STREAM_FIRST_BYTE_TIMEOUT_MS: wait,
    CLAUDE_CODE_MAX_RETRIES: String(STREAM_RETRIES),
    CLAUDE_CODE_GZIP_REQUEST_BODIES: '0',
    CLAUDE_CODE_ZSTD_REQUEST_BODIES: '0',
  };
}

/** Without `onFailure`, a hook that cannot answer lets the call run. */
export function toolCallHook({ hookCommand }: AgentEndpoint): object {
  const hook = { type: 'command', command: hookCommand, timeout: HOOK_TIMEOUT_S, onFailure: 'block' };
  return { matcher: '*', hooks: [hook] };
}
