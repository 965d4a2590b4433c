import { join } from 'node:path';
import { expect } from 'vitest';
import { findProgram } from '../../../src/support/installation.ts';
import { expectOutcome, test } from '../../support/world.ts';
import { commit, completed, land, script } from './rig.ts';

const URL = 'https://example.invalid/pull/1';

test("--pr pushes checked work on the remote's tip, once, and overwrites nobody's commits", async ({ world }) => {
  world.init();
  world.sh(
    'git clone -q --bare . ../origin.git; git remote add origin ../origin.git; git clone -q ../origin.git ../theirs',
  );
  const remote = (...args) => world.git('--git-dir=../origin.git', ...args);
  const theyPush = (branch, from) =>
    world.sh(`cd ../theirs; git fetch -q; git checkout -q --detach origin/${from}; echo ${branch} >> theirs; git add theirs
      git commit -q -m Theirs; git push -q origin HEAD:refs/heads/${branch}; git rev-parse HEAD`);
  const shared = commit(world, { 'parts/a': 'started\n' });
  const unpushed = commit(world, { private: 'not pushed\n' });
  await completed(world, 'a', { flags: ['--branch', 'work'], others: { 'follow-up-1': 'echo more >> parts/a' } });

  if (!findProgram('gh')) expect((await land(world, '--pr')).stderr).toContain('needs the GitHub CLI');
  const created = join(world.root, 'created');
  world.env.PATH = `${world.root}/bin:${world.env.PATH}`;
  script(world, '../bin/gh', 'exit 4');
  expect(await land(world, '--pr')).toMatchObject({ code: 1, stderr: expect.stringContaining('gh auth login') });
  script(
    world,
    '../bin/gh',
    `case $2 in
      list) [ -e ${created} ] && echo '[{"url": "${URL}", "state": "OPEN"}]' || echo '[]';;
      create) { echo "$@"; cat; } >> ${created}; echo ${URL};;
    esac`,
  );
  expect(expectOutcome(await land(world, '--pr'), 'refuted').outcome.reason).toContain('unpushed changes to parts/a,');
  world.git('push', '-q', 'origin', `${shared}:main`);
  const base = theyPush('main', 'main');
  const foreign = theyPush('work', 'main');
  expect(await land(world, '--pr')).toMatchObject({ code: 1, stderr: expect.stringContaining("not this run's") });
  expect(remote('rev-parse', 'work')).toBe(foreign);

  remote('branch', '-D', 'work');
  const { pull_request, landed } = expectOutcome(await land(world, '--pr'), 'verified');
  expect([pull_request, landed]).toEqual([
    { url: URL, onto: 'main', branch: 'work', commit: remote('rev-parse', 'work') },
    null,
  ]);
  expect([remote('rev-parse', 'work^'), remote('diff', '--name-only', 'main', 'work')]).toEqual([base, 'parts/a']);
  const text = world.read(created);
  expect(text).toMatch(/^pr create --head work --base main --title Complete a --body-file -\n.*sh check.sh a/s);

  const review = theyPush('work', 'work');
  expect(expectOutcome(await land(world, '--pr'), 'verified').pull_request).toEqual(pull_request);
  await world.ultracode('resume', '--message', 'Add more.');
  expect((await land(world, '--pr', '--force')).code).toBe(0);
  expect([remote('rev-parse', 'work^'), remote('show', 'work:parts/a')]).toEqual([review, 'ready\nmore']);
  expect([world.read(created), world.git('rev-parse', 'main')]).toEqual([text, unpushed]);
});
