import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { findProgram, packageFile } from '../../src/support/installation.ts';

export const hasRedis = process.platform === 'linux' && findProgram('redis-server') !== undefined;
export const PASSWORD = 'sesame-7f3a';

/** Adds `said(pattern)` to a started program, which resolves once its output has matched. */
export function watched(started) {
  let output = '';
  const streams = [started.child.stdout, started.child.stderr];
  for (const stream of streams) stream.on('data', (text) => (output += text));
  const said = (pattern) =>
    new Promise((resolve, reject) => {
      const look = () => pattern.test(output) && resolve(pattern.exec(output));
      for (const stream of streams) stream.on('data', look);
      look();
      void started.then(() => reject(new Error(`It ended without saying ${pattern}:\n${output}`)));
    });
  return Object.assign(started, { said });
}

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return port;
}

/** `on` is a command prefix that leads to another host. `tls` has the paths of a certificate and its key. */
export async function startRedis(world, { host = '127.0.0.1', port, password = PASSWORD, on = [], tls } = {}) {
  const chosen = port ?? (await freePort());
  const identity = tls && ['--tls-cert-file', tls.cert, '--tls-key-file', tls.key, '--tls-auth-clients', 'no'];
  const listening = tls ? ['--port', '0', '--tls-port', String(chosen), ...identity] : ['--port', String(chosen)];
  const flags = ['--bind', host, ...listening, '--save', '', '--protected-mode', 'no'];
  const [file, ...args] = [...on, 'redis-server', ...flags, '--requirepass', password];
  const server = watched(world.start(file, args, { cwd: world.root }));
  const [answer] = await server.said(/Ready to accept|already in use/);
  if (answer !== 'Ready to accept') return startRedis(world, { host, password, on, tls });
  world.env.FAK_QUEUE_PASSWORD = PASSWORD;
  const url = `${tls ? 'rediss' : 'redis'}://${host}:${chosen}`;
  return { server, url, port: chosen, flags: ['--queue', url] };
}

export function fakOn(world, on, args, options) {
  const [file, ...rest] = [...on, process.execPath, packageFile('bin/fak.js'), ...args.flat()];
  return watched(world.start(file, rest, options));
}

/** A worker with a home of its own, once it is ready. `worker.process` resolves when it has ended. */
export async function startWorker(world, redis, name, { flags = [], env = {}, on = [] } = {}) {
  const home = join(world.root, name);
  mkdirSync(home, { recursive: true });
  const args = ['worker', redis.flags, '--name', name, flags];
  const started = fakOn(world, on, args, { cwd: home, env: { HOME: home, ...env } });
  await started.said(/is ready for jobs/);
  return { name, home, process: started, said: started.said, kill: (signal) => started.child.kill(signal) };
}
