import { once } from 'node:events';
import { describe } from 'vitest';
import { packageFile } from '../../src/support/installation.ts';
import { CHAIN, idle, inTwoHalves, stall } from '../support/stops.ts';
import { expectOutcome, shellWorkers, test } from '../support/world.ts';

/** Puts a directory on a small tmpfs, in a mount namespace that only the commands given here see. */
async function smallDisk(world, directory) {
  const mount = 'mkdir -p "$0"; cd "$0"; mount -t tmpfs -o size=8m small "$0"; cp -a . "$0"; echo mounted; exec cat';
  const { child } = world.start('unshare', ['-Urm', 'sh', '-ec', mount, directory], { stdio: 'pipe' });
  await once(child.stdout, 'data');
  const enter = ['-t', String(child.pid), '-U', '-m', '--preserve-credentials'];
  const inside = (...argv) =>
    world.start('nsenter', [...enter, 'sh', '-c', 'cd "$0" && exec "$@"', world.repo, ...argv.flat()]);
  return {
    inside,
    ultracode: (...args) => inside(process.execPath, packageFile('bin/fak.js'), 'ultracode', ...args, '--json'),
    fill: () => inside('sh', '-c', 'cat /dev/zero >> "$0/filler"', directory),
    makeRoom: () => inside('rm', `${directory}/filler`),
  };
}

describe.concurrent.for([
  ['the cache', (world) => `${world.home}/.cache`],
  ['the repository', (world) => `${world.repo}/.git`],
])('a full disk under %s', ([, directoryOf]) => {
  test('stops the run, blames nobody and loses nothing', async ({ world, expect }) => {
    const disk = await smallDisk(world.init(), directoryOf(world));
    const hang = stall();
    const workers = shellWorkers({ b: `grep -q ready parts/b || { ${inTwoHalves('b', hang)}; }` });
    const run = disk.ultracode('run', '--task', world.taskFile(CHAIN), workers);
    await hang.reached();
    await disk.fill();
    hang.release();
    const stopped = expectOutcome(await run, 'unverified', { a: 'accepted', b: 'stopped' });
    expect([stopped.stopped, stopped.outcome.reason]).toEqual(['environment', expect.stringMatching(/disk is full/)]);

    await idle(world);
    await disk.fill();
    const tooSoon = await disk.ultracode('resume');
    expect(tooSoon.stderr).toMatch(/free some/i);
    expect((await disk.ultracode('status')).json.stopped).toBe('environment');
    expect((await disk.ultracode('clean')).json).toMatchObject({ kept: [{ reason: 'stopped' }] });

    await disk.makeRoom();
    const { result, assignments } = expectOutcome(await disk.ultracode('resume'), 'verified');
    expect(assignments.map(({ attempts }) => attempts)).toEqual([1, 1]);
    expect((await disk.inside('git', 'show', `${result.ref}:parts/b`)).stdout).toBe('half\nready\n');

    await disk.fill();
    expect(await disk.ultracode('clean', '--all')).toMatchObject({ code: 0, json: { cleaned: [stopped.run_id] } });
  });
});
