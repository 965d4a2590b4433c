// An address through the proxy holds the real one, so it can be turned back without the proxy, even after a crash:
// http://127.0.0.1:PORT/fak-registry-SECRET/https/HOST/PATH

export const PROXY_PATH = 'fak-registry-';

const PLAIN = /http:\/\/127\.0\.0\.1:\d+\/fak-registry-\w+\/(https?)\//g;
/** Yarn keeps an address inside a query. */
const ENCODED = /http%3A%2F%2F127\.0\.0\.1%3A\d+%2Ffak-registry-\w+%2F(https?)%2F/g;

/** A text in which each address through the proxy is the registry's own again. */
export function withRealAddresses(text: string): string {
  return text.replace(PLAIN, '$1://').replace(ENCODED, '$1%3A%2F%2F');
}
