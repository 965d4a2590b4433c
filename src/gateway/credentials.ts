import type { IncomingHttpHeaders } from 'node:http';

const CREDENTIAL_HEADER = /auth|key|token|secret|cookie|account-id/;
/** Providers also echo a key with its middle starred out. */
const KEY_SHAPED = /\b(?:sk-|eyJ)[\w*.-]{4,}|(?<![\w-])[\w-]+\*{3,}[\w-]*/g;
const HIDDEN = '[redacted]';

/** The headers in which agents send a key or a login. */
const SIGNING_HEADERS = ['authorization', 'x-api-key'];

export type CredentialKind = 'login' | 'key' | 'none';

/** A `login` is that of a ChatGPT or Claude subscription, whose token can be renewed. */
export function credentialKind(headers: IncomingHttpHeaders): CredentialKind {
  if (!Object.keys(headers).some((name) => CREDENTIAL_HEADER.test(name))) return 'none';
  const claudeLogin =
    String(headers['anthropic-beta']).includes('oauth-') ||
    String(headers.authorization).startsWith('Bearer sk-ant-oat');
  return claudeLogin || 'chatgpt-account-id' in headers ? 'login' : 'key';
}

/** A header's value without its scheme, such as `Bearer`. */
export function tokenIn(value: unknown): string {
  return String(value).replace(/^(?:Bearer|Basic) +/i, '');
}

/** The headers without any key or login that is not in one of the `allowed` texts. */
export function withOnlyKeys(
  headers: IncomingHttpHeaders,
  allowed: readonly (string | undefined)[],
): IncomingHttpHeaders {
  const { 'chatgpt-account-id': _, ...kept } = headers;
  for (const name of SIGNING_HEADERS) {
    if (!allowed.some((text) => text?.includes(tokenIn(headers[name])))) delete kept[name];
  }
  return kept;
}

/** The text without the request's credentials, or anything shaped like a key. */
export function withoutCredentials(text: string, headers: IncomingHttpHeaders): string {
  const credentials = Object.entries(headers)
    .filter(([name]) => CREDENTIAL_HEADER.test(name))
    .map(([, value]) => tokenIn(value))
    .filter((value) => value.length >= 4);
  return credentials.reduce((rest, value) => rest.replaceAll(value, HIDDEN), text).replace(KEY_SHAPED, HIDDEN);
}
