import type { AgentEndpoint } from '../../gateway/contract.ts';
import { HOOK_COMMAND, HOOK_URL_VARIABLE } from '../../gateway/hook.ts';
import { MESSAGE_HOOK_COMMAND } from '../../gateway/message-hook.ts';
import { HOOK_TIMEOUT_S, LONGEST_WAIT_MS, STREAM_RETRIES } from '../timeouts.ts';

export function gatewayVariables({ baseUrl, hookUrl }: AgentEndpoint): Record<string, string> {
  const wait = String(LONGEST_WAIT_MS);
  return {
    ANTHROPIC_BASE_URL: baseUrl,
    [HOOK_URL_VARIABLE]: hookUrl,
    API_TIMEOUT_MS: wait,
    CLAUDE_STREAM_FIRST_BYTE_TIMEOUT_MS: wait,
    CLAUDE_CODE_MAX_RETRIES: String(STREAM_RETRIES),
    CLAUDE_CODE_GZIP_REQUEST_BODIES: '0',
    CLAUDE_CODE_ZSTD_REQUEST_BODIES: '0',
  };
}

export const MESSAGE_HOOK = {
  matcher: '*',
  hooks: [{ type: 'command', command: MESSAGE_HOOK_COMMAND, timeout: HOOK_TIMEOUT_S }],
};

/** Without `onFailure`, a hook that cannot answer lets the call run. */
export const TOOL_CALL_HOOK = {
  matcher: '*',
  hooks: [{ type: 'command', command: HOOK_COMMAND, timeout: HOOK_TIMEOUT_S, onFailure: 'block' }],
};
