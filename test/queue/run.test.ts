import { spawnSync } from 'node:child_process';
import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { findProgram, packageFile } from '../../src/support/installation.ts';
import { KEY } from '../support/confined.ts';
import { accepts, done } from '../support/model.ts';
import { complete, eventually, expectOutcome, PARTS, part, shellWorkers, taskOf, test } from '../support/world.ts';
import { fakOn, freePort, hasRedis, PASSWORD, startRedis, startWorker, watched } from './rig.ts';

const redisCli = (world, { port }, ...args) =>
  watched(world.start('redis-cli', ['-p', String(port), ...args], { env: { REDISCLI_AUTH: PASSWORD } }));
const run = (world, task, ...flags) => fakOn(world, [], ['run', '--task', world.taskFile(task), '--json', ...flags]);

describe.skipIf(!hasRedis).concurrent('with a queue', () => {
  test("Codex works on a worker's login, gets its inputs and a message, and is repaired in its thread", async ({
    world,
  }) => {
    world.init();
    world.write({
      '../home/.codex/AGENTS.md': 'A rule of the launcher.',
      '../one/.codex/AGENTS.md': "A rule of the worker's owner.",
      '../sketch.bin': '\0drawn by hand',
    });
    let sending;
    const model = await world.model({
      a: [
        async () => {
          sending = world.fak(['message', 'Mind the gap.', '--assignment', 'a']);
          await running.said(/message to a/);
          return { run: 'tr -d "\\000" < /run/fak-files/1-sketch.bin > parts/a; echo "some $((1+1)) steps"' };
        },
        { run: 'git push --force' },
        done(),
        { run: 'echo " and ready" >> parts/a' },
        done(),
      ],
      reviewer: [accepts],
    });
    const redis = await startRedis(world);
    const traffic = redisCli(world, redis, 'monitor');
    await traffic.said(/OK/);
    await startWorker(world, redis, 'one', { flags: model.flags });
    const withoutLogin = { CODEX_API_KEY: undefined, ANTHROPIC_API_KEY: undefined };
    await startWorker(world, redis, 'without-login', { env: withoutLogin });

    Object.assign(world.env, withoutLogin, { FAK_QUEUE_PASSWORD: undefined });
    const queue = ['--queue', redis.url.replace('//', `//:${PASSWORD}@`)];
    const running = run(world, taskOf([part('a')]), queue, '--attach', join(world.root, 'sketch.bin'));
    const ended = await running;
    const status = expectOutcome(ended, 'verified');
    expect(world.git('show', `${status.result.commit}:parts/a`)).toBe('drawn by hand and ready');
    expect((await sending).code).toBe(0);
    expect(status.messages).toMatchObject([{ read_by: ['a'] }]);
    expect(status.assignments).toMatchObject([{ attempts: 2 }]);
    expect(status.machines.find(({ name }) => name === 'one').turns).toMatchObject([
      { assignment: 'a', attempt: 1 },
      { assignment: 'a', attempt: 2 },
      { role: 'reviewer' },
    ]);
    expect(status.guard).toMatchObject({ forwarded: model.requests.length, denied: 1, audit: 'intact' });
    expect(status.budget).toMatchObject({ counted_tokens: 110 * model.requests.length, metering: 'exact' });

    const last = JSON.stringify(model.asked('a').at(-1).body);
    for (const text of ['A rule of the launcher.', 'Mind the gap.', 'some 2 steps']) expect(last).toContain(text);
    expect(last).not.toContain("worker's owner");
    expect((await world.fak(['logs'])).stdout).toContain('some 2 steps');
    expect((await world.fak(['status'])).stdout).toMatch(/Machines .*one did /);

    const keys = (await redisCli(world, redis, 'keys', '*')).stdout.split('\n');
    expect(keys.filter((key) => /^fak:[^:]+:([\da-f-]{36}|wait|active|completed|failed)$/.test(key))).toEqual([]);
    traffic.child.kill();
    const passed = (await traffic).stdout;
    expect(passed).toContain('Mind the gap.');
    for (const secret of [PASSWORD, KEY]) {
      expect(passed + ended.stdout + ended.stderr).not.toContain(secret);
      expect(spawnSync('grep', ['-rl', secret, '.git/fak', '-D', 'skip'], { cwd: world.repo }).status).toBe(1);
    }
  });

  test('a launch waits for a worker, and a cancel keeps what was half done for another one', async ({ world }) => {
    world.init();
    const redis = await startRedis(world);
    const agent = shellWorkers({
      a: 'grep -q half parts/a || { echo half > parts/a; echo begun; sleep 600; }; echo ready >> parts/a',
    });
    const running = run(world, taskOf([part('a')]), agent, redis.flags);
    await running.said(/No worker is ready at .* `fak worker --queue /);
    const first = await startWorker(world, redis, 'one');
    await eventually(async () => (await world.status()).assignments[0].action === 'begun');
    running.child.kill('SIGINT');
    const stopped = expectOutcome(await running, 'unverified');
    expect(world.git('show', `${stopped.assignments[0].commit}:parts/a`)).toBe('half');

    first.kill('SIGINT');
    expect((await first.process).code).toBe(0);
    const second = await startWorker(world, redis, 'two');
    const { result } = expectOutcome(await world.fak(['resume', '--json']), 'verified');
    expect(world.git('show', `${result.commit}:parts/a`)).toBe('half\nready');

    redis.server.child.kill('SIGKILL');
    await second.said(/cannot be reached/);
    second.kill('SIGINT');
    expect(await second.process).toMatchObject({ code: 0, stderr: expect.not.stringContaining('Error') });
    expect((await world.fak(['resume', '--message', 'More'])).stderr).toMatch(/cannot be reached/);
    expectOutcome(await world.fak(['resume', '--json', '--queue', 'none']), 'verified');
  });

  test('replies that stream on two workers are cut at the one cap', async ({ world }) => {
    world.init();
    const bothAsked = () => eventually(() => model.requests.length === 2 && { fault: 'endless' });
    const model = await world.model({ anyone: [bothAsked] });
    const redis = await startRedis(world);
    const flags = ['--slots', '1', '--backend', 'command', '--upstream', model.url];
    await Promise.all(['one', 'two'].map((name) => startWorker(world, redis, name, { flags })));
    const agent = shellWorkers({
      '*': `while :; do curl -sf -d '{}' $OPENAI_BASE_URL/responses >/dev/null || exit; done`,
    });
    const ended = await run(world, taskOf([part('a'), part('b')]), agent, redis.flags, '--max-tokens', '200k');
    const { stopped, budget, machines } = expectOutcome(ended, 'unverified');
    expect([stopped, model.requests.length, machines.length]).toEqual(['token_cap', 2, 2]);
    // Beyond the tenth, each worker may have read one more chunk of up to 128 KB.
    expect(budget.counted_tokens).toBeGreaterThan(220_000);
    expect(budget.counted_tokens).toBeLessThan(220_000 + 2 * 33_000);
  });

  test('a wave says that it waits, and spreads its items over the workers, each on one', async ({ world }) => {
    world.init({ 'fak.yaml': 'checks: [node --test]\n', 'TODO.md': '- [ ] First\n- [ ] Second\n' });
    const redis = await startRedis(world);
    const added = `require('node:test')('$FAK_ITEM', () => { require('./part$FAK_ITEM.js'); });`;
    const agent = `touch part$FAK_ITEM.js; echo "${added}" > $FAK_ITEM.test.js`;
    const wave = () => fakOn(world, [], ['wave', 'TODO.md', '--json', '--agent-command', agent, redis.flags]);
    const waiting = wave();
    await waiting.said(/No worker is ready/);
    waiting.child.kill('SIGINT');
    await Promise.all([waiting, startWorker(world, redis, 'one'), startWorker(world, redis, 'two')]);
    expect(await world.fak(['resume', '--no-sandbox'])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('Workers confine every job'),
    });

    const { code, json, stderr } = await wave();
    expect(code, stderr).toBe(0);
    const statuses = await Promise.all(json.items.map(({ run_id }) => world.status(run_id)));
    const checkers = statuses.map(({ machines }) => machines.find(({ checks }) => checks).name);
    expect(new Set(checkers)).toEqual(new Set(['one', 'two']));
    expect(statuses.map(({ machines }) => machines.length)).toEqual([1, 1]);
  });

  test('a worker whose slot an item has taken leaves a turn for another worker', async ({ world }) => {
    world.init({ ...PARTS, 'TODO.md': '- [ ] First\n' });
    const redis = await startRedis(world);
    const busy = await startWorker(world, redis, 'busy', { flags: ['--slots', '1'] });
    // In a clone of its own, since an item leases every path.
    world.sh('git clone -q . ../other');
    const endless = ['wave', 'TODO.md', '--check', 'true', '--agent-command', 'sleep 600', redis.flags];
    const wave = fakOn(world, [], endless, { cwd: join(world.root, 'other') });
    await busy.said(/command works/);
    const running = run(world, taskOf([part('a')]), shellWorkers(), redis.flags);
    await running.said(/check failed on the base/);
    await startWorker(world, redis, 'free');
    const { machines } = expectOutcome(await running, 'verified');
    expect(machines.filter(({ turns }) => turns.length > 0)).toMatchObject([{ name: 'free' }]);
    wave.child.kill('SIGINT');
    await wave;
  });

  test("a worker whose key is refused hands its work to another, and only the last one's stops the run", async ({
    world,
  }) => {
    world.init();
    const redis = await startRedis(world);
    const lend = (name, { url }) =>
      startWorker(world, redis, name, { flags: ['--backend', 'command', '--upstream', url] });
    let refusesAtOnce = true;
    const refuse = async () => {
      if (!refusesAtOnce) await lend('good', await world.model({ anyone: [done()] }));
      return { status: 401 };
    };
    await lend('bad', await world.model({ anyone: [refuse] }));
    const agent = shellWorkers({
      a: `echo begun >> parts/a; curl -sf -d '{}' $OPENAI_BASE_URL/responses >/dev/null && echo ready >> parts/a`,
    });
    const alone = expectOutcome(await run(world, taskOf([part('a')]), agent, redis.flags), 'unverified');
    expect([alone.stopped, alone.outcome.reason]).toEqual(['auth', expect.stringContaining('On bad: ')]);

    refusesAtOnce = false;
    const { result, warnings, machines } = expectOutcome(await world.fak(['resume', '--json']), 'verified');
    expect(world.git('show', `${result.commit}:parts/a`)).toMatch(/begun\nbegun\nbegun\nready$/);
    expect(warnings).toMatchObject([{ code: 'worker_set_aside', message: expect.stringMatching(/^On bad: .*401/) }]);
    expect(machines.filter(({ turns }) => turns.length > 0)).toMatchObject([{ name: 'good' }]);
  });

  test.skipIf(!findProgram('openssl'))('rediss:// needs a certificate that is trusted', async ({ world }) => {
    world.init();
    world.sh(complete('a'));
    const tls = { cert: join(world.root, 'cert.pem'), key: join(world.root, 'key.pem') };
    world.sh(`openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost \
      -addext subjectAltName=DNS:localhost -keyout ${tls.key} -out ${tls.cert} 2>&1`);
    const byAddress = await startRedis(world, { tls });
    const byName = { flags: ['--queue', byAddress.url.replace('127.0.0.1', 'localhost')] };
    const trusting = { env: { NODE_EXTRA_CA_CERTS: tls.cert } };
    const verify = ({ flags }, options) => world.fak(['verify', '--json', '--check', 'sh check.sh a', flags], options);
    for (const refused of await Promise.all([verify(byName), verify(byAddress, trusting)]))
      expect(refused).toMatchObject({ code: 1, stderr: expect.stringMatching(/certificate of Redis .* not trusted/) });

    await startWorker(world, byName, 'one', trusting);
    expect(expectOutcome(await verify(byName, trusting), 'verified').machines).toMatchObject([{ name: 'one' }]);
  });

  test('a base that fails on one worker is no proof for a result that passes on another', async ({ world }) => {
    world.init();
    const redis = await startRedis(world);
    const first = await startWorker(world, redis, 'one');
    // It passes wherever the tool is, with or without the change. On the first worker the change's run never ends.
    const check = 'test -n "$TOOL" || { if grep -q ready parts/a; then sleep 600; fi; exit 1; }';
    const running = run(world, taskOf([part('a', { checks: [check] })]), shellWorkers(), redis.flags);
    await Promise.all([running.said(/check failed on the base/), running.said(/a: changed/)]);
    await startWorker(world, redis, 'two', { flags: ['--env', 'TOOL'], env: { TOOL: 'here' } });
    first.kill('SIGTERM');
    const { checks, machines } = expectOutcome(await running, 'unverified');
    expect(checks).toMatchObject([{ base: 'passed', result: 'passed' }]);
    expect(machines.filter((each) => each.checks)).toMatchObject([{ name: 'two' }]);
  });

  test('a program that only the launcher has stops rivals, who go on once the worker has it', async ({ world }) => {
    world.init();
    world.sh('mkdir ../bin ../lent; ln -s /usr/bin/true ../bin/tool');
    const pathWith = (name) => `${join(world.root, name)}:${world.env.PATH}`;
    const redis = await startRedis(world);
    await startWorker(world, redis, 'one', { env: { PATH: pathWith('lent') } });
    const fak = (...args) => world.fak([...args, '--json'], { env: { PATH: pathWith('bin') } });
    const flags = ['--check', 'tool && sh check.sh a', '--agent-command', `tool && ${complete('a')}`, redis.flags];
    const { stopped, outcome } = expectOutcome(await fak('run', 'Do it', '--best-of', '2', ...flags), 'unverified');
    expect([stopped, outcome.reason]).toEqual(['environment', expect.stringContaining('The worker one lacks tool.')]);

    world.sh('mv ../bin/tool ../lent');
    const { machines } = expectOutcome(await fak('resume'), 'verified');
    expect(machines).toMatchObject([{ name: 'one', turns: [{ assignment: 'rival-1' }, { assignment: 'rival-2' }] }]);
  });

  test('verify gets setup, history and held-out files to a worker, and sends each object once', async ({ world }) => {
    world.init({ ...PARTS, '.gitignore': 'node_modules\n' });
    world.sh(`head -c 2500000 /dev/urandom > big; git add big; git commit -qm Big; git tag -am Old v1
      git rm -q big; git commit -qm Small; git branch private $(git commit-tree -m Private HEAD^{tree})
      git update-ref refs/remotes/origin/main $(git commit-tree -m Ahead -p HEAD HEAD^{tree})
      mkdir node_modules; ${complete('a')}`);
    world.write({ '../held/hidden.sh': 'grep -q ready parts/a\n' });
    const redis = await startRedis(world);
    const worker = await startWorker(world, redis, 'one');
    const check = [
      `cd '${world.repo}'`,
      'test -f node_modules/installed',
      'sh check.sh a',
      'if [ -f hidden.sh ]; then sh hidden.sh; fi',
    ].join('\n');
    const verify = (...flags) => world.fak(['verify', '--json', '--check', check, redis.flags, ...flags]);

    const refused = await verify();
    expect(refused).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/not get your installed node_modules.*--setup/),
    });
    const setup = [
      '--setup',
      'git describe | grep ^v1- && ! git rev-parse private && git log -1 origin/main | grep Small && mkdir node_modules && touch node_modules/installed',
    ];
    const { checks, machines } = expectOutcome(await verify(setup, '--holdout', join(world.root, 'held')), 'verified');
    expect(checks.map(({ held_out, result }) => [Boolean(held_out), result])).toEqual([
      [false, 'passed'],
      [true, 'passed'],
    ]);
    expect(machines).toEqual([{ name: 'one', turns: [], checks: true }]);

    world.sh('git commit -qam Next; echo more >> parts/b');
    expectOutcome(
      await world.fak(['verify', '--json', '--check', 'grep more parts/b', redis.flags, setup]),
      'verified',
    );
    const objects = world.sh(`for index in ${worker.home}/.cache/fak/lent/*/*/.git/objects/pack/*.idx; do
      git verify-pack -v $index | awk '$2 == "blob" { print $1 }'; done | sort`);
    expect(objects.split('\n')).toEqual([...new Set(objects.split('\n'))]);
  });

  test('what stands in the way is one line, and nothing is launched', async ({ world }) => {
    world.init();
    const redis = await startRedis(world);
    const worker = await startWorker(world, redis, 'one', { flags: ['--env', 'TOKEN', '--network', 'all'] });
    await worker.said(/TOKEN is not set here/);
    const refusal = async (flags, env) => {
      const { code, stderr } = await world.fak(['run', 'Do it', shellWorkers(), ...flags], { env });
      expect(stderr.trim()).not.toContain('\n');
      return `${code} ${stderr}`;
    };
    const nowhere = `redis://127.0.0.1:${await freePort()}`;
    const answers = await Promise.all([
      refusal(['--queue', nowhere]),
      refusal(redis.flags, { FAK_QUEUE_PASSWORD: 'wrong' }),
      refusal([...redis.flags, '--no-sandbox']),
      refusal([...redis.flags, '--upstream', nowhere.replace('redis', 'http')]),
      refusal([...redis.flags, '--env', 'TOKEN', '--network', 'all']),
    ]);
    expect(answers).toEqual(
      [
        /^1 .*cannot be reached \(ECONNREFUSED\)/,
        /^1 .*wants its password/,
        /^2 .*Workers confine every job/,
        /^2 .*Give --upstream to `fak worker`/,
        /^2 .*No worker allows --env TOKEN --network all/,
      ].map((pattern) => expect.stringMatching(pattern)),
    );
    expect(world.exists('.git/fak/fak-orchestration-runs')).toBe(false);
    const { stderr } = await world.fak(['worker', redis.url.replace('//', `//:${PASSWORD}@`)]);
    expect(stderr).toContain(`unexpected argument "${redis.url}"`);
  });

  test('a worker of another version, from a copy with no node_modules, is named and gets no job', async ({ world }) => {
    world.init();
    world.sh(complete('a'));
    const copy = join(world.root, 'other');
    for (const name of ['bin', 'dist', 'package.json'])
      cpSync(packageFile(name), join(copy, name), { recursive: true });
    for (const name of readdirSync(join(copy, 'dist')).filter((each) => each.endsWith('.cjs'))) {
      const path = join(copy, 'dist', name);
      const text = readFileSync(path, 'utf8');
      if (text.includes(manifest.name))
        writeFileSync(path, text.replace(`version:"${manifest.version}"`, 'version:"9.9.9"'));
    }
    const redis = await startRedis(world);
    const args = [join(copy, 'bin/fak.js'), 'worker', ...redis.flags, '--name', 'newer'];
    await watched(world.start(process.execPath, args)).said(/is ready/);

    const verifying = fakOn(world, [], ['verify', '--json', '--check', 'sh check.sh a', redis.flags]);
    await verifying.said(/The worker newer runs fak 9\.9\.9[^]*No worker is ready/);
    await startWorker(world, redis, 'same', { flags: ['--slots', '3', '--network', 'setup'] });
    expect(expectOutcome(await verifying, 'verified').machines).toMatchObject([{ name: 'same' }]);
    const { diagnoses } = (await world.fak(['doctor', '--json', redis.flags])).json;
    expect(diagnoses.filter(({ subject }) => subject === 'worker')).toMatchObject([
      { state: 'note', detail: expect.stringContaining('newer runs fak 9.9.9') },
      { state: 'ok', detail: expect.stringMatching(/^same: 3 slots; .*command; allows --network setup$/) },
    ]);
  });
});

test('without a queue, a run loads nothing of one', async ({ world }) => {
  world.init();
  const preload = join(world.root, 'list-loaded.cjs');
  writeFileSync(
    preload,
    `process.on('exit', () => console.error('\\n' + JSON.stringify(Object.keys(require.cache))));`,
  );
  const args = ['run', '--task', world.taskFile(taskOf([part('a')])), ...shellWorkers()];
  const { code, stderr } = await world.start(process.execPath, [
    '--require',
    preload,
    packageFile('bin/fak.js'),
    ...args,
  ]);
  const loaded = JSON.parse(stderr.trim().split('\n').at(-1)).filter((path) => path.startsWith(packageFile('dist')));
  const sources = loaded.flatMap((path) => JSON.parse(readFileSync(`${path}.map`, 'utf8')).sources);
  expect(code).toBe(0);
  expect(sources.filter((path) => /bullmq|ioredis|src\/queue\//.test(path))).toEqual([
    expect.stringContaining('src/queue/open-executor.ts'),
  ]);
});
