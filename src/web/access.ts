import { randomBytes, timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';

/** The page runs its own script and nothing else, and tells nobody its address. */
export const SAFETY_HEADERS = {
  'content-security-policy': [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "connect-src 'self'",
    "img-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
    'trusted-types markup',
  ].join('; '),
  'referrer-policy': 'no-referrer',
  'x-content-type-options': 'nosniff',
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  'cache-control': 'no-store',
};

/** It is the first part of every path. A cookie would not do: browsers send it to every port of the host. */
export const newSecret = (): string => randomBytes(24).toString('hex');

/** What the request asks for after the secret. Undefined if it lacks the secret, or was sent to or from another site. */
export function admittedPath({ url = '', headers, socket }: IncomingMessage, secret: string): string | undefined {
  const { host = '', origin } = headers;
  // Browsers leave out the port 80.
  const hosts = ['127.0.0.1', 'localhost'].map((name) => new URL(`http://${name}:${socket.localPort}`).host);
  if (!hosts.includes(host) || (origin !== undefined && origin !== `http://${host}`)) return undefined;
  const wanted = Buffer.from(`/${secret}`);
  const given = Buffer.from(url).subarray(0, wanted.length);
  return given.length === wanted.length && timingSafeEqual(given, wanted) ? url.slice(wanted.length) : undefined;
}
