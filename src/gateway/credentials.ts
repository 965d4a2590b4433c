import type { IncomingHttpHeaders } from 'node:http';

const CREDENTIAL_HEADER = /auth|key|token|secret|cookie|account-id/;
/** Providers also echo a key with its middle starred out. */
const KEY_SHAPED = /\b(?:sk-|eyJ)[\w*.-]{4,}|(?<![\w-])[\w-]+\*{3,}[\w-]*/g;
const HIDDEN = '[redacted]';

/** Whether the request carries a ChatGPT or Claude login, whose token the agent can refresh. */
export function carriesLogin(headers: IncomingHttpHeaders): boolean {
  const claudeLogin =
    String(headers['anthropic-beta']).includes('oauth-') ||
    String(headers.authorization).startsWith('Bearer sk-ant-oat');
  return claudeLogin || 'chatgpt-account-id' in headers;
}

/** The text without the request's credentials, or anything shaped like a key. */
export function withoutCredentials(text: string, headers: IncomingHttpHeaders): string {
  const credentials = Object.entries(headers)
    .filter(([name]) => CREDENTIAL_HEADER.test(name))
    .map(([, value]) => String(value).replace(/^(?:Bearer|Basic) +/i, ''))
    .filter((value) => value.length >= 4);
  return credentials.reduce((rest, value) => rest.replaceAll(value, HIDDEN), text).replace(KEY_SHAPED, HIDDEN);
}
