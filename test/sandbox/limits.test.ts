import { spawn } from 'node:child_process';
import { totalmem } from 'node:os';
import { expect, onTestFinished, test } from 'vitest';
import { groupUsage } from '../../src/sandbox/limits.ts';
import { Confined } from '../support/confined.ts';

const MB = 2 ** 20;

async function confined(limits) {
  const world = new Confined();
  onTestFinished(() => world.close());
  await world.openSandbox({ limits });
  return world;
}

test('the directories in memory hold less than half of it, and the kernel bounds the processes', async () => {
  const world = await confined();
  const { output } = await world.sh(`df -kP -t tmpfs /tmp /run /dev/shm ${world.home}; touch /dev/x 2>&1
    grep 'Max processes' /proc/self/limits; echo "killed first: $(cat /proc/self/oom_score_adj)"`);
  const sizes = [...output.matchAll(/^tmpfs +(\d+)/gm)].map(([, kb]) => kb * 1024);
  expect(sizes).toHaveLength(4);
  expect(sizes.reduce((sum, size) => sum + size)).toBeLessThan(totalmem() / 2);
  expect(output).toMatch(/\/dev\/x.*Read-only.*Max processes +\d+ .*killed first: 1000/s);
});

test('a command past a limit is killed and told why, and reserved or shared memory does not count', async () => {
  const world = await confined({ bytes: 100 * MB, tasks: 40 });
  const withinLimits = `perl -e '$big = "x"; $big x= 30e6; for (1..6) { fork or last } sleep 3' &
    node -e 'globalThis.reserved = new ArrayBuffer(2 ** 30); setTimeout(() => {}, 3000)'`;
  const exits = await Promise.all(
    [
      'for n in $(seq 50); do setsid sleep 600 & done; wait',
      `node -e 'globalThis.used = Buffer.alloc(${120 * MB}, 1); setTimeout(() => {}, 600e3)'`,
      `head -c ${120 * MB} /dev/zero > /tmp/big; sleep 600`,
      withinLimits,
    ].map((script) => world.sh(script)),
  );
  const tooBig = { code: 137, output: '[fak killed this command: it used more than 100 MB of memory]\n' };
  expect(exits).toMatchObject([
    { code: 137, output: '[fak killed this command: it ran more than 40 processes and threads]\n' },
    tooBig,
    tooBig,
    { code: 0 },
  ]);
});

test('without namespaces, a process group is measured', async () => {
  const child = spawn('sh', ['-c', 'sleep 600 & sleep 600 & echo started; wait'], { detached: true });
  onTestFinished(() => process.kill(-Number(child.pid), 'SIGKILL'));
  await new Promise((resolve) => child.stdout.once('data', resolve));
  const { tasks, bytes } = await groupUsage(child.pid);
  expect([tasks, bytes > 0]).toEqual([3, true]);
});
