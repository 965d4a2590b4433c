import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CAN_RUN_CLAUDE } from '../support/confined.ts';
import { oneAgent } from '../support/one-agent.ts';

const onLinux = test.runIf(process.platform === 'linux');
const SERVER = `const { createServer } = require('http');
for (const address of [8123, process.env.TMPDIR + '/own.sock']) createServer((_, r) => r.end('own')).listen(address);`;
const fetches = (target) => `{ curl -s ${target} || printf closed; echo; } >> seen`;

async function hostServer(agent, ...address) {
  const server = agent.closeLater(createServer((_, response) => response.end('host')));
  await once(server.listen(...address), 'listening');
  return server.address();
}

onLinux("Codex's commands reach their own servers and the allowed port, and nothing else of the host", async () => {
  const agent = oneAgent('codex', { env: { CODEX_API_KEY: undefined } });
  // Codex itself may use the keyring's socket. This one refuses it, so Codex reads auth.json.
  const bus = join(agent.root, 'bus');
  await hostServer(agent, bus);
  process.env.DBUS_SESSION_BUS_ADDRESS = `unix:path=${bus}`;
  const [allowed, other] = [await hostServer(agent, 0, '127.0.0.1'), await hostServer(agent, 0, '127.0.0.1')];
  const hostSocket = await hostServer(agent, join(agent.root, 'host.sock'));
  const targets = [
    '--retry 50 --retry-delay 1 --retry-all-errors --unix-socket $TMPDIR/own.sock http://own',
    'localhost:8123',
    `localhost:${allowed.port}`,
    `localhost:${other.port}`,
    `--unix-socket ${hostSocket} http://host`,
    `--unix-socket ${bus} http://host`,
  ];
  const command = (cmd, yield_time_ms) => ({ tool: 'exec_command', input: { cmd, yield_time_ms } });
  const steps = [
    command('node serve.js', 250),
    command(targets.map(fetches).join('\n'), 30_000),
    command('grep CapEff /proc/self/status > rights', 30_000),
    { text: 'Done.' },
  ];
  const model = await agent.start(steps, { ports: [allowed.port], upstream: undefined });
  agent.write({
    'pool/workspace/serve.js': SERVER,
    'home/.codex/auth.json': '{"OPENAI_API_KEY":"the-key"}',
    'home/.codex/config.toml': `cli_auth_credentials_store = "auto"\nopenai_base_url = "${model.url}"`,
  });
  expect(await agent.turn()).toMatchObject({ ending: 'finished' });
  // With a capability, a command could read Codex's key from the traffic on the loopback that they share.
  expect(agent.read('rights')).toMatch(/\s0+\n/);
  expect(agent.read('seen')).toBe('own\nown\nhost\nclosed\nclosed\nclosed\n');
  expect(JSON.stringify(model.requests[0].body)).toContain('it lasts the turn');
});

onLinux("NODE_OPTIONS applies to Codex's commands, and not to what starts Codex", async () => {
  const agent = oneAgent('codex', { env: { NODE_OPTIONS: '--require ./preload.cjs' } });
  const preload = "require('fs').writeFileSync(process.env.FAK_PROVIDER_KEY ? 'with-key' : 'without-key', '')";
  agent.write({ 'pool/workspace/preload.cjs': preload });
  await agent.start([{ run: 'node -e 0' }, { text: 'Done.' }], { env: ['NODE_OPTIONS'] });
  await agent.turn();
  expect(['with-key', 'without-key'].map((name) => existsSync(join(agent.workspace, name)))).toEqual([false, true]);
});

test.runIf(CAN_RUN_CLAUDE)('Claude Code is told that each command has its own localhost', async () => {
  const agent = oneAgent('claude');
  const model = await agent.start([{ text: 'Done.' }]);
  await agent.turn();
  expect(JSON.stringify(model.requests[0].body.system)).toContain('a server and its client in the same command');
});
