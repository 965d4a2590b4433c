/** An agent may need the user's proxy to renew its login, but it must reach the gateway directly. */
export function noProxyForLoopback(): Record<string, string> {
  const hosts = [process.env.no_proxy || process.env.NO_PROXY, '127.0.0.1'].filter(Boolean).join(',');
  return { NO_PROXY: hosts, no_proxy: hosts };
}
