import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, statSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { build } from 'esbuild';
import { execa } from 'execa';
import { expect, onTestFinished, test, vi } from 'vitest';
import { ownCommand, packageFile } from '../../src/support/installation.ts';
import { AGENT_PROGRAMS, Confined, copyBubblewrap, KEY } from '../support/confined.ts';
import { sleepers } from '../support/processes.ts';

const seconds = 8000 + (process.pid % 1000);
const connectTo = (address) =>
  `node -e 'require("net").connect(${JSON.stringify(address)}).on("error", () => console.log("closed")).pipe(process.stdout)'`;

async function confined(options, sandboxOptions) {
  const world = new Confined(options);
  onTestFinished(() => world.close());
  await world.openSandbox(sandboxOptions);
  return world;
}

async function listen(world, ...address) {
  const server = world.closeLater(createServer((socket) => socket.on('error', () => {}).end('open\n')));
  await once(server.listen(...address), 'listening');
  return server.address();
}

/** Starts a process that runs `script` in a sandbox, as a supervisor does. */
async function supervisor(world, script, { enabled = true, ...options } = {}) {
  const outfile = join(world.root, 'supervisor.mjs');
  const contents = `import { Confined } from './test/support/confined.js';
    const world = new Confined({ under: process.cwd() });
    await world.openSandbox({ enabled: ${enabled} });
    console.log((await world.sh(process.argv[2])).output);`;
  const banner = { js: "import { createRequire } from 'node:module'; const require = createRequire(import.meta.url);" };
  await build({
    stdin: { contents, resolveDir: packageFile() },
    bundle: true,
    platform: 'node',
    format: 'esm',
    banner,
    outfile,
  });
  world.write({ 'package.json': '{}' });
  copyBubblewrap(join(world.root, 'node_modules/.bin/bwrap'));
  symlinkSync(packageFile('bin'), join(world.root, 'bin'));
  await execa('chmod', ['a+rwx', world.root]);
  return { child: execa(process.execPath, [outfile, script], { cwd: world.root, reject: false, ...options }) };
}

test.for(['/var/tmp', '/tmp'])('a command under %s writes only to its own places and sees no secret', async (under) => {
  const world = await confined({ under, env: { DB: 'PRIVATE', WANTED: 'yes' } }, { env: ['WANTED'] });
  // These appear only after the sandbox was opened.
  world.write({
    'home/.ssh/id': 'PRIVATE',
    'home/.codex/auth.json': 'PRIVATE',
    'vault/netrc': 'PRIVATE',
    'home/notes': 'PRIVATE',
  });
  world.write({ 'pool/other/a.txt': 'PRIVATE' });
  Object.assign(process.env, { NETRC: join(world.root, 'vault/netrc'), KUBECONFIG: '/dev/null' });
  const { output } = await world.sh(`echo $WANTED | tee a.txt $TMPDIR/x $XDG_CACHE_HOME/x ~/x > /dev/null; env; cat .env
    cd ${world.root}; touch home/x; cat home/.ssh/id home/.codex/auth.json home/notes vault/netrc pool/other/a.txt
    grep CapEff /proc/self/status`);
  expect(output).not.toMatch(/PRIVATE|API_KEY/);
  expect(output).toMatch(/CapEff:\s+0+\n/);
  expect(world.read('../home/x')).toBe('yes\n');
  expect([world.read('a.txt'), world.read('../cache/x'), existsSync(join(world.home, 'x'))]).toEqual([
    'yes\n',
    'yes\n',
    false,
  ]);
});

test('a checkout inside an agent’s home still leads to the workspace', async () => {
  const world = await confined({ checkout: 'home/.codex/worktrees/repo' });
  world.place.hidden.push(join(world.checkout, '.git'));
  mkdirSync(join(world.checkout, '.git'));
  const { code } = await world.sh('test -f .git/HEAD && test ! -e .env && touch new', {
    vendorHome: [join(world.home, '.codex')],
  });
  expect([code, existsSync(join(world.workspace, 'new')), readdirSync(world.checkout).sort()]).toEqual([
    0,
    true,
    ['.env', '.git'],
  ]);
});

test('the host’s ports and sockets are closed, but for an allowed port or an open network', async () => {
  const world = await confined();
  const [allowed, other] = [await listen(world, 0, '127.0.0.1'), await listen(world, 0, '127.0.0.1')];
  const socket = await listen(world, join(world.root, 'socket'));
  await world.openSandbox({ ports: [allowed.port] });
  const script = [allowed.port, other.port, socket].map(connectTo).join(';');
  expect(await world.sh(`${script}; exit 9`)).toMatchObject({ code: 9, output: 'open\nclosed\nclosed\n' });
  expect((await world.sh(script, { network: 'open' })).output).toBe('open\nopen\nclosed\n');
});

test('a sandbox that fails to start is not taken for a command that failed', async () => {
  const world = await confined();
  expect(await world.sh('exit 1')).toEqual({ code: 1, output: '' });
  const mounts = [{ kind: 'bind', source: join(world.root, 'gone'), target: world.checkout, writable: true }];
  expect(await world.sh('true', { place: { ...world.place, mounts } })).toMatchObject({ code: 126, unstarted: true });
});

test.for([true, false])(
  'nothing outlives a command, its time-out or a killed supervisor (sandbox: %s)',
  async (enabled) => {
    const world = await confined({}, { enabled });
    const leave = `setsid sleep ${seconds} > /dev/null 2>&1 & env -i sleep ${seconds} &`;
    expect([(await world.sh(leave)).code, sleepers(seconds)]).toEqual([0, 0]);
    expect([(await world.sh(`${leave} wait`, { timeoutMs: 50 })).cut, sleepers(seconds)]).toEqual(['timeout', 0]);

    const { child } = await supervisor(world, `${leave} wait`, { enabled });
    await vi.waitUntil(() => sleepers(seconds) === 2, 60_000);
    child.kill('SIGKILL');
    await vi.waitUntil(() => sleepers(seconds) === 0, 60_000);
  },
);

test.runIf(process.getuid() === 0 && !process.execPath.startsWith('/root/'))(
  'it confines an ordinary user too',
  async () => {
    const world = await confined();
    const { child } = await supervisor(
      world,
      'id -u; touch new && ls -A; touch ~/x; touch /x 2>/dev/null || echo refused',
      {
        uid: 65_534,
        gid: 65_534,
      },
    );
    expect((await child).stdout).toBe('65534\n.git\na.txt\nnew\nrefused\n');
  },
);

test('without the system’s bubblewrap it uses the one in Codex, and without either it names the remedy', async () => {
  const world = await confined();
  process.env.PATH = AGENT_PROGRAMS;
  await world.openSandbox();
  expect((await world.sh('echo *')).output).toBe('a.txt\n');
  process.env.PATH = world.home;
  await expect(world.openSandbox()).rejects.toThrow(/apt install bubblewrap.*--no-sandbox/);
});

test("where the system's bubblewrap allows no second one it uses Codex's, and else refuses only agents", async () => {
  const world = await confined();
  const bwrap = copyBubblewrap(join(world.root, 'real/bwrap'));
  // Like AppArmor's profile, it restricts only what it has started itself.
  world.write({
    'bin/bwrap': `#!/bin/sh\n[ "$RESTRICTED" ] && { echo "bwrap: not permitted" >&2; exit 1; }\nRESTRICTED=1 exec ${bwrap} "$@"\n`,
  });
  process.env.PATH = `${world.root}/bin:${process.env.PATH}`;
  await world.openSandbox();
  expect(await world.sh('true', { vendorHome: [] })).toMatchObject({ code: 0 });

  world.write({ 'bin/codex': '#!/bin/sh\n' });
  await world.openSandbox();
  expect(await world.sh('touch ran', { vendorHome: [] })).toMatchObject({
    unstarted: true,
    output: expect.stringContaining('not permitted'),
  });
  expect([(await world.sh('true')).code, existsSync(join(world.workspace, 'ran'))]).toEqual([0, false]);
  const doctor = await execa(...ownCommand('doctor', '--backend', 'codex'), { cwd: world.workspace, reject: false });
  expect(doctor).toMatchObject({ exitCode: 1, stdout: expect.stringContaining('No second sandbox starts') });
});

test('a log shows no login from a URL, and no line of a key', async () => {
  const env = {
    https_proxy: 'http://user:proxy-password@example.invalid',
    SIGNING_KEY: 'first-line-of-key\nsecond-line-of-key',
  };
  const world = await confined({ env }, { env: Object.keys(env) });
  const { output } = await world.sh('echo $https_proxy; echo "$SIGNING_KEY" | tail -n 1');
  expect(output).toBe('http://[redacted]@example.invalid\n[redacted]\n');
});

test('a log keeps its start and end, and no key or login token', async () => {
  const world = await confined({}, { enabled: false });
  world.write({ 'home/.codex/auth.json': '{"tokens": {"access_token": "stored-login-token"}}' });
  const split = `printf ${KEY.slice(0, 9)}; sleep 0.01; echo ${KEY.slice(9)}`;
  const { output } = await world.sh(
    `${split}; head -c 20000000 /dev/zero; yes | head -c 40000000; cat ~/.codex/auth.json`,
  );
  expect(output.endsWith('y\n{"tokens": {"access_token": "[redacted]"}}\n')).toBe(true);
  expect(statSync(world.logPath).size).toBeLessThan(33 * 2 ** 20);
  expect(world.log().match(/\[redacted\]|\[fak cut \w+/g)).toEqual([
    '[redacted]',
    '[fak cut this',
    expect.stringMatching(/cut \d+/),
    '[redacted]',
  ]);
});
