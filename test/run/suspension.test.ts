import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect } from 'vitest';
import { RetryPolicy } from '../../src/gateway/retry-policy.ts';
import { Upstream } from '../../src/gateway/upstream.ts';
import { supervise } from '../../src/process/supervise.ts';
import { StopController } from '../../src/run/stop-controller.ts';
import { stall } from '../support/stops.ts';
import { complete, eventually, expectOutcome, NO_REPAIRS, part, shellWorkers, taskOf, test } from '../support/world.ts';

const LIMIT_MS = 4000;

test('time in suspension counts against no limit', async ({ world }) => {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const url = new URL(`http://127.0.0.1:${server.address().port}`);
  const upstream = new Upstream();
  const sending = upstream.send({ url, method: 'POST', headers: {}, body: Buffer.alloc(0), silenceMs: LIMIT_MS });
  const [, response] = await once(server, 'request');

  const run = new StopController(LIMIT_MS);
  const retries = new RetryPolicy({ patience: LIMIT_MS, firstPause: 1, longestPause: 1 }, false);
  const fault = () => retries.decide({ cause: 'provider' }, { thread: 't', workedMs: 0 }).step;
  const watch = (child) => ({ kill: () => child.kill(), cleanUp() {} });
  const check = supervise(
    { argv: ['sh', '-c', 'until [ -e go ]; do sleep 0.05; done'], cwd: world.repo, env: world.env, watch },
    { logPath: join(world.root, 'log'), timeoutMs: LIMIT_MS },
  );
  fault();

  execFileSync('sh', ['-c', `kill -STOP $PPID; sleep ${LIMIT_MS / 1000 + 0.5}; kill -CONT $PPID`]);
  world.write({ go: '' });
  expect(await check).toMatchObject({ code: 0, cut: undefined });
  response.end('answer');
  expect([await text((await sending).reply), fault(), run.stop]).toEqual(['answer', 'pause', undefined]);
  run.close();
  server.close();
  await upstream.close();
});

test('a worker that failed during a suspension is not blamed, and a run under nohup outlives SIGHUP', async ({
  world,
}) => {
  const hang = stall();
  const failsOnce = `grep -q half parts/a || { echo half > parts/a; ${hang.command}; exit 1; }; ${complete('a')}`;
  const run = world.init().run(taskOf([part('a')]), shellWorkers({ a: failsOnce }), NO_REPAIRS);
  await hang.reached();
  for (const signal of ['SIGHUP', 'SIGSTOP']) run.child.kill(signal);
  hang.release();
  await eventually(() => hang.alive() === 0);
  run.child.kill('SIGCONT');
  expect(expectOutcome(await run, 'verified').assignments[0].attempts).toBe(1);
});
