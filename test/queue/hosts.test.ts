// Three hosts, each a network namespace: the launcher's with Redis, and two workers' that are cabled to it.
import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { findProgram } from '../../src/support/installation.ts';
import { eventually, expectOutcome, part, shellWorkers, taskOf, World } from '../support/world.ts';
import { fakOn, hasRedis, startRedis, startWorker, watched } from './rig.ts';

const ip = findProgram('ip') ?? '/usr/sbin/ip';
const canMakeHosts =
  hasRedis &&
  process.getuid() === 0 &&
  findProgram('socat') &&
  spawnSync('unshare', ['-n', ip, 'link', 'add', 'type', 'veth']).status === 0;

const REDIS_HOST = '10.77.0.1';
const REPLY_TOKENS = 1000;
/** Room for the four replies of a run and a few lost ones, and not for an agent that goes on unchecked. */
const CAP = 8000;
const ASK = `curl -sf -H "authorization: Bearer $OPENAI_API_KEY" -d '{"model":"m"}' -H "x-part: $FAK_ASSIGNMENT" $OPENAI_BASE_URL/chat/completions`;
/** It appends, so work that counted twice would show. */
const AGENT = shellWorkers({ '*': `${ASK} && echo ready >> parts/$FAK_ASSIGNMENT && ${ASK}` });
const TASK = taskOf([part('a'), part('b', { after: ['a'] })]);

async function newHost(world) {
  const holder = watched(world.start('unshare', ['-n', 'sh', '-c', `${ip} link set lo up; echo up; exec sleep 600`]));
  await holder.said(/up/);
  const { pid } = holder.child;
  return {
    pid,
    on: ['nsenter', '-t', String(pid), '-n'],
    ip: (words) => world.sh(`nsenter -t ${pid} -n ${ip} ${words}`),
  };
}

/** Every host reaches it through a socket, so a worker that is cut off from Redis could still spend. */
async function startProvider(world) {
  const provider = { socket: join(world.root, 'provider'), requests: [], holds: () => false };
  const server = createServer((request, response) => {
    const seen = { worker: request.headers.authorization.split('key-of-')[1], part: request.headers['x-part'] };
    seen.closed = once(response, 'close');
    seen.answer = () => {
      seen.isAnswered = true;
      response.setHeader('content-type', 'application/json');
      response.end(
        JSON.stringify({ choices: [], usage: { prompt_tokens: REPLY_TOKENS - 100, completion_tokens: 100 } }),
      );
    };
    provider.requests.push(seen);
    if (provider.holds(seen)) server.emit('held', seen);
    else seen.answer();
  });
  await once(server.listen(provider.socket).unref(), 'listening');
  /** Resolves to b's next request, which gets no answer until it is given one. */
  provider.holdNext = async () => {
    provider.holds = (seen) => seen.part === 'b';
    const [held] = await once(server, 'held');
    provider.holds = () => false;
    return held;
  };
  return provider;
}

async function startFleet(world) {
  world.init();
  const [provider, launcher] = await Promise.all([startProvider(world), newHost(world)]);
  launcher.ip(`address add ${REDIS_HOST}/32 dev lo`);
  const place = { host: REDIS_HOST, port: 6379, on: launcher.on };
  const redis = await startRedis(world, place);
  const workers = {};
  const addWorker = async (name, at) => {
    const host = await newHost(world);
    launcher.ip(`link add name ${name} type veth peer name cable netns ${host.pid}`);
    launcher.ip(`address add 10.77.${at + 1}.1/24 dev ${name}`);
    launcher.ip(`link set dev ${name} up`);
    host.ip(`address add 10.77.${at + 1}.2/24 dev cable`);
    host.ip('link set cable up');
    host.ip(`route add default via 10.77.${at + 1}.1`);
    const [file, ...args] = [
      ...host.on,
      'socat',
      '-dd',
      'TCP-LISTEN:8000,bind=127.0.0.1,fork',
      `UNIX:${provider.socket}`,
    ];
    await watched(world.start(file, args)).said(/listening/);
    const flags = ['--backend', 'command', '--upstream', 'http://127.0.0.1:8000'];
    workers[name] = await startWorker(world, redis, name, {
      on: host.on,
      flags,
      env: { OPENAI_API_KEY: `key-of-${name}` },
    });
  };
  await Promise.all(['one', 'two'].map(addWorker));
  const fak = (...args) => fakOn(world, launcher.on, args);
  const held = provider.holdNext();
  const run = fak('run', '--task', world.taskFile(TASK), '--json', '--max-tokens', String(CAP), AGENT, redis.flags);
  const ended = run.then(({ stderr }) => Promise.reject(new Error(stderr)));
  return { provider, launcher, place, redis, workers, fak, run, held: await Promise.race([held, ended]) };
}

/** The tree is the one that a run on one machine gives, each part is in it once, and every request is paid for. */
function expectAsOnOneMachine(world, ended, { requests }) {
  const { result, budget, guard, assignments } = expectOutcome(ended, 'verified');
  world.sh('echo ready >> parts/a; echo ready >> parts/b; git add -A');
  expect(world.git('rev-parse', `${result.commit}^{tree}`)).toBe(world.git('write-tree'));
  expect(world.git('rev-list', '--count', `HEAD..${result.commit}`)).toBe('2');
  expect(assignments.map(({ attempts }) => attempts)).toEqual([1, 1]);
  const heard = requests.filter(({ isAnswered, isLost }) => isAnswered && !isLost).length;
  expect(guard).toMatchObject({ forwarded: requests.length, audit: 'intact' });
  expect(budget.metering).toBe(heard === requests.length ? 'exact' : 'estimated');
  expect(budget.counted_tokens).toBeGreaterThanOrEqual(heard * REPLY_TOKENS + (requests.length - heard));
  expect(budget.counted_tokens).toBeLessThanOrEqual(Math.min(CAP, requests.length * REPLY_TOKENS));
  return ended.json;
}

const otherThan = (name) => (name === 'one' ? 'two' : 'one');
const machineOfB = ({ machines }) =>
  machines.find(({ turns }) => turns.some(({ assignment }) => assignment === 'b')).name;

const FAULTS = {
  async 'a worker that is killed'(world) {
    const { provider, workers, run, held } = await startFleet(world);
    workers[held.worker].kill('SIGKILL');
    const status = expectAsOnOneMachine(world, await run, provider);
    expect(machineOfB(status)).toBe(otherThan(held.worker));
    expect(status.warnings.map(({ code }) => code)).toContain('worker_lost');
  },

  async 'a worker that is cut off spends no more, and works again once it is back'(world) {
    const { provider, launcher, workers, fak, redis, run, held } = await startFleet(world);
    const [cutOff, other] = [held.worker, otherThan(held.worker)];
    launcher.ip(`link set dev ${cutOff} down`);
    const next = provider.holdNext();
    held.isLost = true;
    held.answer();
    // Its agent goes on to a second request, which only the launcher could allow.
    expect((await next).worker).toBe(other);

    launcher.ip(`link set dev ${cutOff} up`);
    workers[other].kill('SIGTERM');
    const status = expectAsOnOneMachine(world, await run, provider);
    expect(machineOfB(status)).toBe(cutOff);
    expect((await fak('doctor', redis.flags)).stdout).toMatch(new RegExp(`worker +${cutOff}: 2 slots`));
  },

  async 'a Redis that restarts with no data'(world) {
    const { provider, place, redis, fak, run, held } = await startFleet(world);
    redis.server.child.kill('SIGKILL');
    await redis.server;
    held.answer();
    await startRedis(world, place);
    const ended = await run;
    // Where a frame was lost with Redis, the turn started again, and the launcher never heard of this reply.
    held.isLost = ended.json?.budget.metering === 'estimated';
    expectAsOnOneMachine(world, ended, provider);

    const open = await startRedis(world, { ...place, port: 6380, password: '' });
    expect(await fak('worker', open.flags)).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/needs a password/),
    });
  },

  async 'a launcher that is killed'(world) {
    const { provider, fak, run, held } = await startFleet(world);
    run.child.kill('SIGKILL');
    await held.closed;
    await eventually(() => !world.sh(`ps -eo args`).includes(`${world.root}/${held.worker}/.cache/fak/lent`));
    expect(provider.requests.at(-1)).toBe(held);
    expectAsOnOneMachine(world, await fak('resume', '--json'), provider);
  },
};

let going;

function meetAllFaults() {
  const all = Object.entries(FAULTS).map(([name, meet]) => {
    const world = new World();
    const met = meet(world);
    // Its own test reports a failure.
    met.catch(() => {});
    return [name, { world, met }];
  });
  return new Map(all);
}

afterAll(() => Promise.all([...(going?.values() ?? [])].map(({ world }) => world.close())));

// Most of their time is ten seconds of silence, so the first test starts all of them.
test.skipIf(!canMakeHosts).for(Object.keys(FAULTS))('with three hosts, %s', async (name) => {
  going ??= meetAllFaults();
  await going.get(name).met;
});
