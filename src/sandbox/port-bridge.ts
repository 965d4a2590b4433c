import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { basename, join } from 'node:path';
import type { Mount } from './contract.ts';

// Runs in the sandbox: listens on each port of its own loopback, then starts the command and ends as it does.
const RELAY = `
const net = require('net'), [sockets, ports, file, ...args] = process.argv.slice(1);
const listen = (port, host) => new Promise((ready) => net.createServer({ allowHalfOpen: true }, (client) => {
  const upstream = net.connect({ path: sockets + '/' + port, allowHalfOpen: true });
  client.on('error', () => upstream.destroy()).pipe(upstream).on('error', () => client.destroy()).pipe(client);
}).on('error', ready).listen(port, host, ready));
Promise.all(ports.split(',').flatMap((port) => [listen(+port, '127.0.0.1'), listen(+port, '::1')])).then(() =>
  require('child_process').spawn(file, args, { stdio: 'inherit' })
    .on('exit', (code, signal) => process.exit(code ?? 128 + require('os').constants.signals[signal])));`;

export interface PortBridge {
  mounts: Mount[];
  /** Goes before the command, inside the sandbox. */
  prefix: string[];
  close(): void;
}

/** Forwards ports of the host into a network namespace, through one Unix socket each. */
export async function openPortBridge(ports: readonly number[]): Promise<PortBridge> {
  // A socket's path must be short, and other sandboxes do not see the host's /tmp.
  const directory = mkdtempSync('/tmp/fak-ports-');
  // A command may have several bridges.
  const target = join('/run', basename(directory));
  const servers = ports.map((port) =>
    createServer({ allowHalfOpen: true }, (client) => {
      const upstream = connect({ host: 'localhost', port, allowHalfOpen: true }).unref();
      client.unref().on('error', () => upstream.destroy());
      upstream.on('error', () => client.destroy());
      client.pipe(upstream).pipe(client);
    })
      .listen(join(directory, String(port)))
      .unref(),
  );
  await Promise.all(servers.map((server) => once(server, 'listening')));
  return {
    mounts: [{ kind: 'bind', source: directory, target, writable: false }],
    prefix: [process.execPath, '-e', RELAY, '--', target, ports.join(',')],
    close() {
      for (const server of servers) server.close();
      rmSync(directory, { recursive: true, force: true });
    },
  };
}
