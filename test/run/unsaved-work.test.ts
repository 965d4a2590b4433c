import { renameSync } from 'node:fs';
import { describe, expect } from 'vitest';
import { JournalWriter } from '../../src/journal/file.ts';
import { shortDigest } from '../../src/support/digest.ts';
import { findProgram } from '../../src/support/installation.ts';
import { replaceProgram } from '../support/elsewhere.ts';
import { CHAIN, cachedCheckouts, crash, entriesIn, launchStalled, resumeToVerified, stall } from '../support/stops.ts';
import { expectOutcome, shellWorkers, test } from '../support/world.ts';

const resultOf = (world, { result }) => world.git('show', `${result.commit}:parts/b`);
const cachedFiles = (world) => world.sh('find ~/.cache/fak/*/runs/*/work/b/files ~/.cache/fak/*/checkouts -ls');

function rename(world) {
  renameSync(world.repo, `${world.repo} 2`);
  world.repo += ' 2';
}

/** A bubblewrap that cannot mount overlays, while the file `no-overlays` is there. */
function limitOverlays(world) {
  const refuse = `case "$*" in *--overlay*) [ -e '${world.root}/no-overlays' ] && exit 1;; esac`;
  replaceProgram(world, 'bwrap', `${refuse}\nexec ${findProgram('bwrap')} "$@"`);
  // Codex comes with a bubblewrap of its own.
  replaceProgram(world, 'codex', 'exit 1');
  world.write({ '../no-overlays': '' });
}

describe.concurrent('work that a crash left in a workspace', () => {
  test.for([
    ['in the sandbox', []],
    ['without it', ['--no-sandbox']],
  ])('is shown, outlives a trim and a rename, and goes with `clean`: %s', async ([, flags], { world }) => {
    await launchStalled(world.init(), flags);
    await crash(world);
    world.sh('touch -d "40 days ago" ~/.cache/fak/*');
    await world.fak(['internal', 'trim', `${world.home}/.cache/fak`]);
    rename(world);
    const refs = world.git('for-each-ref');
    expect(await world.status()).toMatchObject({
      stopped: 'crashed',
      assignments: [{ changed: ['parts/a'] }, { changed: ['parts/b'], ref: null }],
      warnings: expect.arrayContaining([{ code: 'unsaved_work', message: expect.stringMatching(/^b changed parts/) }]),
    });
    expect((await world.ultracode('diff')).stdout).toMatch(/\+ready\n.*\+half\n$/s);
    expect(world.git('for-each-ref')).toBe(refs);

    const { json } = await world.ultracode('cancel', '--json');
    expect(world.git('show', `${json.assignments[1].ref}:parts/b`)).toBe('half');
    expect(resultOf(world, await resumeToVerified(world))).toBe('half\nready');
    await world.ultracode('clean', '--all');
    expect(world.sh('find ~/.cache -path "*/work/*"')).toBe('');
  });

  test.runIf(findProgram('bwrap')).for(['lost', 'gained'])(
    'is kept when overlays are %s',
    async (change, { world }) => {
      if (change === 'gained') limitOverlays(world);
      await launchStalled(world.init());
      await crash(world);
      if (change === 'lost') limitOverlays(world);
      else world.sh('rm ../no-overlays');
      expect(resultOf(world, await resumeToVerified(world))).toBe('half\nready');
      expect(cachedCheckouts(world)).toEqual(['copied-0', 'layered-0']);
    },
  );

  test("is not taken from the original by a copy, even one at the original's path", async ({ world }) => {
    await launchStalled(world.init());
    await crash(world);
    const [before, path] = [cachedFiles(world), world.repo];
    rename(world);
    world.sh(`cp -a . '${path}'`);
    expectOutcome(await world.fak(['ultracode', 'resume', '--json'], { cwd: path }), 'verified');
    await world.fak(['ultracode', 'clean', '--all'], { cwd: path });
    expect(cachedFiles(world)).toBe(before);
    expect(resultOf(world, await resumeToVerified(world))).toBe('half\nready');
  });

  test('does not replace later work that was done with another cache', async ({ world }) => {
    const hang = stall();
    const workers = shellWorkers({ b: `echo step >> parts/b; ${hang.command}; echo ready >> parts/b` });
    await world.init().launch(CHAIN, workers);
    await hang.reached();
    await crash(world);
    const elsewhere = world.fak(['ultracode', 'resume'], { env: { XDG_CACHE_HOME: `${world.root}/other` } });
    await hang.reached();
    await crash(world);
    await elsewhere;
    const finished = await resumeToVerified(world, shellWorkers({ b: 'echo ready >> parts/b' }));
    expect(resultOf(world, finished)).toBe('empty\nstep\nstep\nready');
  });

  test('is found where release 0.1.0 left it, also after a rename', async ({ world }) => {
    await launchStalled(world.init());
    await crash(world);
    const { journal_path } = await world.status();
    const entries = entriesIn(journal_path);
    const writer = new JournalWriter(journal_path);
    for (const { hash: _, workspaces: __, ...event } of entries) writer.append(event);
    writer.close();
    world.sh(`rm -r .git/fak/supervisors; cd ~/.cache/fak; mv [0-9a-f]*/ ${shortDigest(`${world.repo}/.git`)}`);
    rename(world);
    expect((await world.status()).assignments[1].changed).toEqual(['parts/b']);
  });

  test('is named when it cannot be reached, and is found once it can', async ({ world }) => {
    await launchStalled(world.init());
    await crash(world);
    const cache = world.sh('ls -d ~/.cache/fak/*/runs').replace(/\/runs$/, '');
    world.sh(`mv ${cache} ../away`);
    const env = { XDG_CACHE_HOME: `${world.root}/other` };
    const { stderr } = await world.fak(['ultracode', 'diff', '--assignment', 'b'], { env });
    expect(stderr).toMatch(/^The workspace of b .* cannot be reached from here[^\n]*\n$/);
    const { json } = await world.fak(['ultracode', 'cancel', '--json'], { env });
    expect(json.warnings).toMatchObject([{ code: 'unsaved_work' }]);
    world.sh(`mv ../away ${cache}`);
    expect(resultOf(world, await resumeToVerified(world))).toBe('half\nready');
  });
});

test('a copy of a repository neither waits for the live run of the original nor stops it', async ({ world }) => {
  const { hang } = await launchStalled(world.init());
  // The live run may rename a file under `cp`.
  world.sh('until cp -a . ../copy; do rm -rf ../copy; done');
  const inCopy = (...args) => world.fak(['ultracode', ...args, '--json'], { cwd: `${world.root}/copy` });
  expectOutcome(await inCopy('run', '--task', world.taskFile(CHAIN), shellWorkers()), 'verified');
  expect((await inCopy('cancel', (await world.status()).run_id)).json.stopped).toBe('cancelled');
  expect([(await world.status()).state, hang.alive()]).toEqual(['running', 2]);
  await world.ultracode('cancel');
});
