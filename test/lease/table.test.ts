import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { join } from 'node:path';
import { afterEach, describe, expect, vi } from 'vitest';
import { Leases, liveLeases } from '../../src/lease/table.ts';
import { readVersioned, updateVersioned } from '../../src/lease/versioned-file.ts';
import { identify } from '../../src/process/identity.ts';
import { packageFile } from '../../src/support/installation.ts';
import { test } from '../support/world.ts';

const ME = identify(process.pid);

function holder(world) {
  const running = world.start('sleep', ['600']);
  return { id: identify(running.child.pid), signal: (name) => running.child.kill(name), ended: () => running };
}

describe('the lease table', () => {
  test('gives all of the paths or none, until they are released', ({ world: { root } }) => {
    const [first, second] = ['first', 'second'].map((run) => new Leases(root, run, ME));
    expect(first.take(['src/a'])).toBeUndefined();
    expect(second.take(['docs', 'src'])).toMatchObject({ run: 'first' });
    expect(liveLeases(root).map(({ paths }) => paths)).toEqual([['src/a']]);
    expect(second.take(['src/ab'])).toBeUndefined();
    expect([first.checkout, second.checkout]).toEqual([0, 1]);
    first.release();
    expect(second.take(['.'])).toBeUndefined();
  });

  test('has one lease for each run', ({ world }) => {
    new Leases(world.root, 'run', holder(world).id).take([]);
    const second = new Leases(world.root, 'run', ME);
    expect(second.take([])).toMatchObject({ run: 'run' });
    second.release();
    expect(liveLeases(world.root)).toHaveLength(1);
  });

  test('keeps the lease of a suspended holder, and frees that of a dead one', async ({ world }) => {
    const other = holder(world);
    new Leases(world.root, 'other', other.id).take(['a']);
    const mine = new Leases(world.root, 'mine', ME);
    other.signal('SIGSTOP');
    expect(await mine.claim(['a'])).toEqual({ run: 'other', path: 'a' });
    other.signal('SIGKILL');
    await other.ended();
    expect(mine.take(['a'])).toBeUndefined();
  });

  test('does not take a reused pid for the holder', ({ world }) => {
    const seats = [{ run: 'old', holders: [{ ...ME, started: 'an earlier boot/1' }], checkout: 0, paths: ['.'] }];
    world.write({ '../fak/leases/1': JSON.stringify({ schema: 'fak-leases/1', seats }) });
    expect(new Leases(world.root, 'new', ME).take(['a'])).toBeUndefined();
  });

  test("waits until a dead supervisor's agents are ended", async ({ world }) => {
    const [supervisor, reaper] = [holder(world), holder(world)];
    new Leases(world.root, 'old', supervisor.id).take(['a']);
    new Leases(world.root, 'old', supervisor.id).addHolders([reaper.id]);
    supervisor.signal('SIGKILL');
    await supervisor.ended();
    const mine = new Leases(world.root, 'mine', ME);
    expect(mine.take(['a'])).toMatchObject({ run: 'old' });
    const claiming = mine.claim(['a']);
    reaper.signal('SIGKILL');
    expect(await claiming).toBeUndefined();
  });

  test('gets over a version that a power cut spoilt, and refuses a newer format', ({ world }) => {
    world.write({ '../fak/leases/1': '\0\0\0' });
    expect(new Leases(world.root, 'run', ME).take(['a'])).toBeUndefined();
    world.write({ '../fak/leases/9': '{"schema": "fak-leases/2"}' });
    expect(() => liveLeases(world.root)).toThrow(/fak-leases\/2.*Upgrade fak/);
  });

  test('never has two holders in a race', async ({ world }) => {
    const { json } = await world.start(process.execPath, [packageFile('bench/lease-race.js'), '4', '25']);
    expect(json.fak).toEqual({ rounds_with_no_holder: 0, rounds_with_several_holders: 0, most_holders: 1 });
  });
});

describe('a versioned file', () => {
  const add = (word) => (text) => (text.split(' ').includes(word) ? text : `${text} ${word}`);
  const addMany = (directory) => {
    for (let word = 0; word < 20; word++) updateVersioned(directory, add(String(word)));
  };

  /** Lets other processes act while this one sleeps, just before its next call of a function. */
  function whileAsleepAt(name, others) {
    const real = fs[name];
    vi.spyOn(fs, name).mockImplementationOnce((...args) => {
      others();
      return real(...args);
    });
    syncBuiltinESMExports();
  }
  afterEach(() => {
    vi.restoreAllMocks();
    syncBuiltinESMExports();
  });

  test('loses no change to a writer that slept until its number was deleted', ({ world: { repo } }) => {
    whileAsleepAt('linkSync', () => addMany(repo));
    updateVersioned(repo, add('late'));
    expect(readVersioned(repo).text).toMatch(/^ 0 1 .* 19 late$/);
    expect(fs.readdirSync(repo).length).toBeLessThan(12);
  });

  test('is never read from a number that such a writer has linked again', ({ world: { repo } }) => {
    updateVersioned(repo, add('first'));
    whileAsleepAt('readFileSync', () => {
      addMany(repo);
      fs.writeFileSync(join(repo, '1'), 'stale');
    });
    expect(readVersioned(repo).text).toMatch(/^ first 0 .* 19$/);
  });
});
