import { utimesSync } from 'node:fs';
import { expect } from 'vitest';
import { DAY_MS } from '../../src/workspace/cache/cache.ts';
import { trimCache } from '../../src/workspace/cache/trim.ts';
import { eventually, expectOutcome, part, shellWorkers, taskOf, test } from '../support/world.ts';

const NO_SUCH_PID = 2 ** 30;

function age(path, days) {
  const then = new Date(Date.now() - days * DAY_MS);
  utimesSync(path, then, then);
}

/** Makes a repository's cache with a checkout of 100 KB, and gives a function that lists the files it has left. */
function cacheOf(world, digit, daysIdle, ...more) {
  const cache = `${world.home}/.cache/fak/${digit.repeat(16)}`;
  const names = ['checkouts/0/file', ...more];
  world.write(Object.fromEntries(names.map((name, at) => [`${cache}/${name}`, at ? '' : 'x'.repeat(100_000)])));
  age(cache, daysIdle);
  return () => names.filter((name) => world.exists(`${cache}/${name}`));
}

test('past the bound, what was used longest ago goes first', async ({ world }) => {
  const caches = [cacheOf(world, 'a', 3, 'tools/x'), cacheOf(world, 'b', 1), cacheOf(world, 'c', 2)];
  await trimCache(`${world.home}/.cache/fak`, 280_000);
  expect(caches.map((left) => left().length)).toEqual([0, 1, 1]);
});

test('what crashes left goes; work, and a cache that is in use, stay', async ({ world }) => {
  const crashed = cacheOf(world, 'a', 31, 'runs/x/work/a/file', `runs/x/scratch/${NO_SUCH_PID}-x/file`, 'trash-1/file');
  const inUse = cacheOf(world, 'b', 31, `runs/y/scratch/${process.pid}-y/file`);
  await trimCache(`${world.home}/.cache/fak`, 0);
  expect([crashed(), inUse().length]).toEqual([['runs/x/work/a/file'], 2]);
});

test('the end of a run starts a trim, once a day', async ({ world }) => {
  const [unused, stamp] = [cacheOf(world, 'a', 31), `${world.home}/.cache/fak/trimmed`];
  const run = async () => expectOutcome(await world.run(taskOf([part('a')]), shellWorkers()), 'verified');
  world.init();
  await run();
  const first = world.read(stamp);
  await run();
  expect([world.read(stamp), unused().length]).toEqual([first, 1]);
  age(stamp, 1.1);
  await run();
  await eventually(() => unused().length === 0);
  expect(world.read(stamp)).not.toBe(first);
});
