import { describe, expect } from 'vitest';
import { PARTS, test } from '../support/world.ts';
import { FINISH, FINISHED, MODES, needs, verified, warningsOf, work } from './rig.ts';

const ROT13 = 'tr a-zA-Z n-za-mN-ZA-M\n';

/** `vault/a` and `vault/b` are encrypted, and `vault/b` has an older version. */
function useGitCrypt(world, skip) {
  needs(world, skip, 'git-crypt');
  world.init().sh('git-crypt init');
  world.write({ '.gitattributes': 'vault/* filter=git-crypt diff=git-crypt\n', 'vault/a': 'PLAIN a\n' });
  world.sh('for text in old b; do echo PLAIN $text > vault/b; git add -A; git commit -qm $text; done');
}

function useScript(world, command = 'sh rot13.sh') {
  world.init({ ...PARTS, 'rot13.sh': ROT13 });
  for (const kind of ['clean', 'smudge']) world.git('config', `filter.rot.${kind}`, command);
  world.write({ '.gitattributes': '*.rot filter=rot\n', 'a.rot': 'abc\n' });
  world.sh('git add -A; git commit -qm Filter');
}

describe.for(['overlay', 'no sandbox'])('%s', (mode) => {
  test('git-crypt works in a workspace without its key, and nothing is encrypted twice', async ({ world, skip }) => {
    useGitCrypt(world, skip);
    const script = `test -z "$(find .git -name git-crypt)"; touch vault/a; git diff --exit-code
      echo junk >> vault/a; git diff | grep -x +junk; git checkout -- vault/a; grep -x 'PLAIN a' vault/a
      echo more >> vault/a; git stash -q; git stash pop -q; git checkout HEAD~ -- vault/b; echo PLAIN new > vault/new`;
    const check = `rm vault/*; git checkout -- vault && git diff --exit-code HEAD && grep more vault/a && grep old vault/b`;
    await verified(world, script, check, { flags: MODES[mode](world) });
    expect((await world.ultracode('apply')).code).toBe(0);
    expect(world.sh('cat vault/a vault/b vault/new')).toBe('PLAIN a\nmore\nPLAIN old\nPLAIN new');
    expect(world.git('cat-file', '--batch-all-objects', '--batch')).not.toContain('PLAIN');
  });

  test('a filter that is a script in the repository runs as the user has it', async ({ world }) => {
    useScript(world);
    const script = `echo new > b.rot; git add b.rot; git cat-file blob :b.rot | grep -x arj
      echo 'touch ${world.root}/ran; cat' > rot13.sh; echo '*.txt filter=rot' >> .gitattributes; echo def > c.txt`;
    const { result } = await verified(world, script, 'grep -x abc a.rot && grep -x new b.rot && grep -x def c.txt', {
      flags: MODES[mode](world),
    });
    expect(world.git('show', `${result.commit}:b.rot`, `${result.commit}:c.txt`)).toBe('arj\nqrs');
    expect((await world.ultracode('apply')).code).toBe(0);
    expect([world.read('b.rot'), world.read('c.txt'), world.exists('../ran')]).toEqual(['new\n', 'def\n', false]);
  });

  test('LFS restores a file in a workspace, and stores one that has grown', async ({ world, skip }) => {
    needs(world, skip, 'git-lfs');
    world.sh('git init -q -b main; git lfs install --local');
    world.init({ ...PARTS, '.gitattributes': '*.bin filter=lfs -text\n', 'a.bin': 'old\n' });
    const script = 'rm a.bin; git checkout -- a.bin; grep -x old a.bin; seq 5000 >> a.bin';
    const check = 'rm a.bin; git checkout -- a.bin && grep -x 5000 a.bin';
    await verified(world, script, check, { flags: MODES[mode](world) });
  });

  test('a worker’s attributes cannot store an encrypted file in the clear', async ({ world, skip }) => {
    useGitCrypt(world, skip);
    const script = `${FINISH}; rm .gitattributes; echo '* -filter' > vault/.gitattributes; echo more >> vault/a`;
    const status = await verified(world, script, `${FINISHED} && grep more vault/a`, { flags: MODES[mode](world) });
    expect([status.assignments[0].changed, warningsOf(status)]).toEqual([
      ['parts/a', 'vault/a'],
      expect.arrayContaining(['ignored_files']),
    ]);
    expect(world.git('cat-file', '--batch-all-objects', '--batch')).not.toContain('PLAIN');
  });
});

test('a worker’s .lfsconfig does not choose the server that fak asks', async ({ world, skip }) => {
  needs(world, skip, 'git-lfs');
  world.sh('git lfs install --skip-repo; git init -q --bare ../theirs');
  world.init({ ...PARTS, '.gitattributes': '*.bin filter=lfs -text\n', 'a.bin': 'elsewhere\n' });
  world.sh(`git show HEAD:a.bin > pointer; git rm -q a.bin; git add pointer; git commit -qm Pointer
    mv .git/lfs ../theirs/lfs`);
  const script = `${FINISH}; cp pointer b.bin; git config -f .lfsconfig lfs.url 'file://${world.root}/theirs'`;
  await verified(world, script, `${FINISHED} && grep ^oid b.bin`);
});

test('a repository that is locked after a run has no plain text in the next', async ({ world, skip }) => {
  useGitCrypt(world, skip);
  await verified(world, FINISH, `${FINISHED} && grep PLAIN vault/a`);
  world.sh('git-crypt lock');
  await verified(world, FINISH, `${FINISHED} && ! grep -r PLAIN vault .git`);
});

test('a command that holds a password stays out of a workspace', async ({ world }) => {
  useScript(world, 'PASSWORD=hunter2 sh rot13.sh');
  await verified(
    world,
    `${FINISH}; rm a.rot; git checkout a.rot`,
    `${FINISHED} && ! grep -r hunter2 .git && grep abc a.rot`,
  );
});

test('a filter that opens its file by name stops the run, and stores no other version', async ({ world }) => {
  useScript(world);
  world.git('config', 'filter.rot.clean', 'sh rot13.sh < %f');
  const { json } = await work(world, `${FINISH}; echo more >> a.rot`, FINISHED);
  expect([json.stopped, json.outcome.reason]).toEqual(['environment', expect.stringContaining('a.rot')]);
});
