import { once } from 'node:events';
import { createServer } from 'node:net';

/** A shell command that succeeds only the first time. Checks share no files, so it asks a server. */
export async function firstCaller() {
  let calls = 0;
  const server = createServer((socket) => socket.on('error', () => {}).end(String(calls++)));
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const { port } = server.address();
  return {
    command: `node -e 'require("net").connect(${port}, "127.0.0.1").on("data", (calls) => process.exit(+calls))'`,
    flags: ['--allow-port', String(port)],
  };
}
