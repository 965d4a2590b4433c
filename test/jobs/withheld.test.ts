import { once } from 'node:events';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { packageFile } from '../../src/support/installation.ts';
import { complete, eventually, expectOutcome, PARTS, part, shellWorkers, taskOf, test } from '../support/world.ts';

const needing = (condition) => taskOf([part('a', { checks: [`${condition} && sh check.sh a`] })]);
const connectsTo = (address) => `node -e 'require("net").connect(${address}).on("connect", () => process.exit(0))'`;

/** The run stopped for want of this, and nobody was blamed or paid for a repair. */
function expectStopFor(run, withheld) {
  const status = expectOutcome(run, 'unverified');
  expect(status).toMatchObject({ stopped: 'environment', withheld: [withheld] });
  expect(status.outcome.reason).toContain(withheld.name);
  expect(status.assignments[0].attempts).toBeLessThanOrEqual(1);
  return status;
}

async function listen(onTestFinished, ...address) {
  const server = createServer((socket) => socket.on('error', () => {}).end());
  await once(server.listen(...address), 'listening');
  onTestFinished(() => server.close());
  return server.address();
}

describe.concurrent('what the sandbox keeps from a check is named, and `next` lets it in', () => {
  test('one variable of several, whose value is never shown', async ({ world }) => {
    Object.assign(world.env, { DB_URL: 'postgres://hidden-value', UNUSED: '1' });
    const run = await world.init().run(needing(': "$UNUSED"; echo "$DB_URL"; test -n "$DB_URL"'), shellWorkers());
    const status = expectStopFor(run, { kind: 'variable', name: 'DB_URL' });
    expect(world.sh(`grep -rl hidden-value "${world.root}" || true`)).toBe('');
    expectOutcome(await world.paste(`${status.outcome.next} --json`), 'verified');
  });

  test('an ignored file', async ({ world }) => {
    world.init({ ...PARTS, '.gitignore': '_version\n', _version: '1\n' });
    const status = expectStopFor(await world.run(needing('cat _version'), shellWorkers()), {
      kind: 'file',
      name: '_version',
    });
    expect(status.outcome.reason).toContain('.worktreeinclude');
    world.write({ '.worktreeinclude': '_version\n' });
    expectOutcome(await world.ultracode('resume', '--json'), 'verified');
  });

  test('a file in the home', async ({ world }) => {
    const name = join(world.home, 'data/orders.csv');
    world.init().write({ [name]: '1\n' });
    const status = expectStopFor(await world.run(needing(`cat ${name}`), shellWorkers()), { kind: 'path', name });
    expectOutcome(await world.paste(`${status.outcome.next} --json`), 'verified');
  });

  test('a port', async ({ world, onTestFinished }) => {
    const { port } = await listen(onTestFinished, 0, '127.0.0.1');
    const run = await world.init().run(needing(connectsTo(`${port}, "127.0.0.1"`)), shellWorkers());
    const status = expectStopFor(run, { kind: 'port', name: String(port) });
    expectOutcome(await world.paste(`${status.outcome.next} --json`), 'verified');
  });

  test('a socket', async ({ world, onTestFinished }) => {
    const name = join(world.root, 'engine.sock');
    await listen(onTestFinished, name);
    const run = await world.init().run(needing(connectsTo(`"${name}"`)), shellWorkers());
    expect(expectStopFor(run, { kind: 'socket', name }).outcome.next).toContain('--no-sandbox');
  });

  test('on a terminal, after a question', async ({ world }) => {
    const task = world.init().taskFile(needing('test -n "$DB_URL"'));
    const line = `stty cols 200 rows 50; "${process.execPath}" "${packageFile('bin/fak.js')}" run --task ${task} --agent-command '${complete('a')}'`;
    const running = world.start('script', ['-qec', line, '/dev/null'], {
      env: { DB_URL: 'x', TERM: 'xterm' },
      stdio: 'pipe',
    });
    let screen = '';
    running.child.stdout.on('data', (text) => (screen += text));
    await eventually(() => screen.includes('and go on?') || running.child.exitCode !== null);
    running.child.stdin.write('y\n');
    expect((await running).code, screen).toBe(0);
  });
});

describe.concurrent('the sandbox is not blamed', () => {
  test('for work that is not done, although the check names a variable', async ({ world }) => {
    world.env.DB_URL = 'x';
    const run = await world.init().run(needing(': "$DB_URL"'), shellWorkers({ a: 'echo no > parts/a' }));
    expect(expectOutcome(run, 'refuted', { a: 'check_failed' }).withheld).toBeUndefined();
  });

  test('for what the user keeps out', async ({ world }) => {
    world.env.DB_URL = 'x';
    const run = await world.init().run(needing('test -n "$DB_URL"'), shellWorkers(), '--withhold', 'DB_URL');
    expectOutcome(run, 'refuted');
  });
});

test('doctor finds what the base shows a check to need', async ({ world }) => {
  world.env.DB_URL = 'x';
  world.init({ 'fak.yaml': 'checks: [sh db.sh]\n', 'db.sh': 'test -n "$DB_URL"\n' });
  expect((await world.fak(['doctor', '--checks'])).stdout).toContain('--env DB_URL');
});

test('what a check writes is dropped from the work, and any other file outside the lease is rejected', async ({
  world,
}) => {
  const check = 'echo ran > notes/last-run; echo "<x/>" > parts/report.xml; sh check.sh a';
  const task = taskOf([part('a', { write: ['parts'], checks: [check] })]);
  const worker = `${complete('a')}; ${check}`;
  const status = expectOutcome(await world.init().run(task, shellWorkers({ a: worker })), 'verified');
  expect(status.assignments[0].changed).toEqual(['parts/a']);
  const strays = shellWorkers({ a: `${worker}; echo x > notes/other` });
  expectOutcome(await world.run(task, strays, '--max-repairs', '0'), 'refuted', { a: 'outside_lease' });
});
