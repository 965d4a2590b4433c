import { join } from 'node:path';
import { expect } from 'vitest';
import { expectOutcome, PARTS, part, shellWorkers, taskOf, test } from '../support/world.ts';
import { FINISH, FINISHED, needs, verified, warningsOf, work } from './rig.ts';

const changesOfBase = (world, { result }) => world.git('diff', '--name-status', '--no-renames', 'HEAD', result.base);

/** Makes a clone the world's repository. */
function useClone(world, ...flags) {
  world.git('config', 'uploadpack.allowFilter', 'true');
  world.git('clone', '-q', ...flags, `file://${world.repo}`, '../clone');
  world.repo = join(world.root, 'clone');
}

test('the base holds every kind of uncommitted work, and no ignored file', async ({ world }) => {
  const names = ['staged', 'both', 'deleted', 'renamed', 'was-file', 'was-directory/in', 'was-real/in', 'run', '.env'];
  world.init({ ...PARTS, ...Object.fromEntries(names.map((name) => [name, `${name}\n`])) });
  world.sh(`echo 1 >> staged; echo 1 >> both; git add staged both; echo 2 >> both
    echo new > intended; git add -N intended; echo gone > added; git add added; rm added deleted; git mv renamed named
    rm was-file; mkdir was-file; touch was-file/in; rm -r was-directory was-real; touch was-directory; ln -s notes was-real
    chmod +x run; git rm -q --cached .env; echo .env > .gitignore; git init -q nested; touch .git/index.lock`);
  const status = await verified(world, FINISH, `${FINISHED} && grep 2 both && test ! -e .env`);
  expect(changesOfBase(world, status).split(/\s+/).join(' ')).toBe(
    'D .env A .gitignore M both D deleted A intended A named D renamed M run M staged A was-directory D was-directory/in D was-file A was-file/in A was-real D was-real/in',
  );
  expect([status.result.ref, ...warningsOf(status)]).toEqual([
    expect.stringMatching(/^refs\/fak\//),
    'nested_repository',
  ]);
  expect(world.exists('.git/index.lock')).toBe(true);
});

test('from a subdirectory and a detached HEAD, with the task file lying there', async ({ world }) => {
  world.init().sh('git checkout -q --detach');
  world.write({ 'notes/task.json': JSON.stringify(taskOf([part('a')])) });
  const before = world.fingerprint();
  const args = ['ultracode', 'run', '--task', 'task.json', '--json', shellWorkers()];
  const { result } = expectOutcome(await world.fak(args, { cwd: join(world.repo, 'notes') }), 'verified');
  expect(result).toMatchObject({ base: world.git('rev-parse', 'HEAD'), ref: expect.stringMatching(/^refs\/heads\//) });
  expect(world.fingerprint()).toBe(before);
});

test('a linked worktree that borrows the dependencies of the main one', async ({ world }) => {
  world.init({ ...PARTS, '.gitignore': 'node_modules/\n', 'node_modules/tool': '' });
  world.sh('ln -s ../parts node_modules/own; git worktree add -q ../linked; ln -s "$PWD/node_modules" ../linked');
  const main = world.repo;
  world.repo = join(world.root, 'linked');
  const check = `git log -1 && grep ready node_modules/own/a && test ! -e '${main}/parts'`;
  expect((await verified(world, FINISH, check)).result.ref).toMatch(/^refs\/heads\//);
});

test.for([
  ['shallow', '--depth=1', 'test $(git log --oneline | wc -l) -le 2 && git log'],
  ['partial and sparse', '--filter=blob:none --sparse', 'git log && test -e notes/readme'],
  ['borrowing', '--reference=.', 'git log -p'],
])('a %s clone', async ([, flags, check], { world }) => {
  world.init().sh('echo more >> notes/readme; git commit -qam More');
  useClone(world, ...flags.split(' '));
  const { result } = await verified(world, FINISH, `${FINISHED} && ${check}`);
  expect(world.git('diff', '--name-only', 'HEAD', result.commit)).toBe('parts/a');
});

test('a sparse checkout with uncommitted work loses nothing outside its cone', async ({ world }) => {
  world.init().sh('git sparse-checkout set --sparse-index notes; echo mine >> notes/readme');
  const status = await verified(world, FINISH, FINISHED);
  expect(changesOfBase(world, status)).toBe('M\tnotes/readme');
  expect((await world.ultracode('apply')).code).toBe(0);
  expect(world.git('status', '--porcelain')).toBe('M notes/readme\n M parts/a');
});

test('LFS files have their content in a workspace, and are pointers in the result', async ({ world, skip }) => {
  needs(world, skip, 'git-lfs');
  world.sh('git lfs install --skip-repo');
  world.init({ ...PARTS, '.gitattributes': '*.bin filter=lfs -text\n', 'old.bin': 'old\n', 'other.bin': 'other\n' });
  const check = 'grep -x old old.bin && grep -x more old.bin && grep -x new new.bin && test -z "$(git status -s)"';
  const { result } = await verified(world, 'echo more >> old.bin; echo new > new.bin; touch other.bin', check);
  expect(world.git('diff', '--name-only', 'HEAD', result.commit)).toBe('new.bin\nold.bin');
  expect(world.git('show', `${result.commit}:new.bin`)).toMatch(/^version https:/);
  expect((await world.ultracode('apply')).code).toBe(0);
  expect([world.read('old.bin'), world.read('new.bin')]).toEqual(['old\nmore\n', 'new\n']);
});

test('an LFS file that was missing for one run is there for the next', async ({ world, skip }) => {
  needs(world, skip, 'git-lfs');
  world.sh('git lfs install --skip-repo');
  world.init({ ...PARTS, '.gitattributes': '*.bin filter=lfs -text\n', 'old.bin': 'old\n' });
  // Git would store a file again that is as new as the index.
  world.sh('touch -t 202001010000 old.bin; git add old.bin; mv .git/lfs/objects ../objects');
  await verified(world, FINISH, `${FINISHED} && grep ^oid old.bin`);
  world.sh('rm -rf .git/lfs/objects; mv ../objects .git/lfs');
  await verified(world, FINISH, `${FINISHED} && grep -x old old.bin`);
});

test.for([
  ['an eol attribute', 'echo "*.txt text eol=crlf" > .gitattributes; git add -A'],
  ['core.autocrlf', 'git config core.autocrlf true'],
])('with %s, files have CRLF and commits have LF', async ([, configure], { world }) => {
  world.init({ 'a.txt': 'one\n', 'b.txt': 'two\n' });
  world.sh(`${configure}; git commit -qm CRLF --allow-empty; rm *.txt; git checkout -q .`);
  const script = String.raw`test $(wc -c < a.txt) = 5; printf 'more\r\n' >> a.txt; touch b.txt; git diff --quiet b.txt`;
  const { result, assignments } = await verified(world, script, 'test $(wc -c < a.txt) = 11');
  expect([assignments[0].changed, world.git('show', `${result.commit}:a.txt`)]).toEqual([['a.txt'], 'one\nmore']);
  expect((await world.ultracode('apply')).code).toBe(0);
  expect(world.read('a.txt')).toBe('one\r\nmore\r\n');
});

test.for([
  ['core.autocrlf', 'git config --global core.autocrlf true'],
  ['attributes', 'mkdir -p ~/.config/git; echo "*.txt eol=crlf" > ~/.config/git/attributes'],
])('the cached checkout follows a change to the user’s global %s', async ([, configure], { world }) => {
  world.init({ 'a.txt': 'one\n' });
  const run = (bytes) => verified(world, 'touch done', `test -e done -a $(wc -c < a.txt) = ${bytes}`);
  await run(4);
  world.sh(configure);
  await run(5);
});

test('the cache stays out of a repository that a link leads it into', async ({ world }) => {
  world.init().sh('ln -s "$PWD" ../link; mkdir ../temp');
  Object.assign(world.env, { XDG_CACHE_HOME: `${world.root}/link/cache`, TMPDIR: `${world.root}/temp` });
  await verified(world, FINISH, FINISHED);
  expect(world.exists('cache')).toBe(false);
});

test('no hook runs, and neither a signing key nor an identity is needed', async ({ world }) => {
  world.init().sh(`rm ~/.gitconfig; echo mine > uncommitted
    for hook in pre-commit post-checkout post-index-change reference-transaction monitor; do
      printf '#!/bin/sh\\ntouch ${world.root}/ran; exit 1' > .git/hooks/$hook; chmod +x .git/hooks/$hook; done
    git config commit.gpgsign true; git config gpg.program false; git config core.fsmonitor .git/hooks/monitor`);
  const { result } = await verified(world, `${FINISH}; git commit -qam Mine`, FINISHED);
  expect((await world.ultracode('apply')).code).toBe(0);
  expect([world.exists('../ran'), world.git('log', '-1', '--format=%an', result.commit)]).toEqual([false, 'fak']);
});

test('a SHA-256 repository with a branch named fak', async ({ world }) => {
  world.env.GIT_DEFAULT_HASH = 'sha256';
  world.init().sh('git branch fak');
  const { result, run_id } = await verified(world, FINISH, `${FINISHED} && git log`);
  expect([result.ref, result.commit.length]).toEqual([`refs/heads/fak-${run_id}`, 64]);
});

test.for(['merge', 'rebase', 'cherry-pick'])('a %s in progress is refused by name', async (operation, { world }) => {
  world.init().sh(`git checkout -qb other; echo 1 > parts/b; git commit -qam One; git checkout -q main
    echo 2 > parts/b; git commit -qam Two; git ${operation} other || true`);
  const { code, stderr } = await work(world, FINISH, FINISHED);
  expect([code, stderr]).toEqual([1, expect.stringContaining(`git ${operation} --abort`)]);
  expect(world.git('for-each-ref', 'refs/fak')).toBe('');
});
