import { describe, expect } from 'vitest';
import { expectOutcome, PARTS, test } from '../support/world.ts';
import { asOrdinaryUser, FINISH, FINISHED, MODES, verified, warningsOf, work } from './rig.ts';

const FILES = {
  ...PARTS,
  'becomes-directory': 'file\n',
  'becomes-file/inner': 'inner\n',
  'becomes-link/inner': 'inner\n',
  'remade/kept': 'kept\n',
  'remade/lost': 'lost\n',
  'moved/deep/one': 'one\n',
  'git-moved/deep/two': 'two\n',
  'tool.sh': 'true\n',
  '.gitignore': 'dist/\n*.local.js\nnode_modules/\n',
};

const ODD_NAMES = String.raw`for name in 'it'\''s "q"' "$(printf 'new\nline')" -dash :colon 'back\slash*' "$(printf 'caf\351')" "$(printf 'cafe\314\201')"; do`;

const RESHAPE = String.raw`
  git mv git-moved git-there; mv moved there
  rm becomes-directory; mkdir becomes-directory; echo now > becomes-directory/inner
  rm -r becomes-file; echo now > becomes-file
  rm -r becomes-link; ln -s notes becomes-link
  rm -r remade; mkdir remade; echo kept > remade/kept
  chmod +x tool.sh; printf '\0\1\377' > binary; ln -s nowhere dangling
  ${ODD_NAMES} echo more >> "./$name"; echo new > "notes/$name"; done
  ${FINISH}`;

describe.for(Object.keys(MODES))('%s', (mode) => {
  test.for(['this user', 'an ordinary user'])(
    'every shape of change is read back, as %s',
    async (who, { world, skip }) => {
      world.init(FILES).sh(`${ODD_NAMES} echo old > "./$name"; done; git add -A; git commit -qm Names`);
      const flags = MODES[mode](world);
      skip(who === 'an ordinary user' && !asOrdinaryUser(world), 'no ordinary user can read this checkout');
      const locks = 'mkdir shut; echo in > shut/in; chmod 0 shut/in shut';
      const sees = `${FINISHED} && test -x tool.sh -a -L dangling -a ! -e remade/lost && test -z "$(git status --porcelain)"`;
      const { result } = await verified(world, `${RESHAPE}\n${locks}`, sees, { flags });

      const same = `git clone -q . ../same; cd ../same\n${RESHAPE}\nmkdir shut; echo in > shut/in; git add -A; git write-tree`;
      expect(world.git('rev-parse', `${result.commit}^{tree}`)).toBe(world.sh(same));
      expect((await world.ultracode('apply')).code).toBe(0);
      expect(world.sh('git add -A; git write-tree')).toBe(world.git('rev-parse', `${result.commit}^{tree}`));
    },
  );

  test('git works in a workspace, and nothing that a worker does with it matters', async ({ world }) => {
    world.init(FILES).sh('git tag -a v1 -m One; git config --global commit.gpgsign true');
    const uses = `test "$(git describe --dirty)" = v1; git diff-index --quiet HEAD; git log main | grep Start
      echo lost > parts/b; git diff | grep +lost; git stash -q
      git checkout -qb mine; ${FINISH}; git commit -qam Mine; git tag v2
      git update-index --assume-unchanged parts/c; echo hidden > parts/c
      git init -q inner; echo new > inner/file
      git config core.fsmonitor 'touch ${world.root}/ran'; echo junk > .git/index; rm .git/HEAD`;
    const check = `${FINISHED} && git describe | grep v1-1- && git diff --quiet HEAD`;
    const { assignments } = await verified(world, uses, check, { flags: MODES[mode](world) });
    expect(assignments[0].changed).toEqual(['inner/file', 'parts/a', 'parts/c']);
    expect([world.git('tag'), world.git('branch', '--list', 'mine'), world.exists('../ran')]).toEqual([
      'v1',
      '',
      false,
    ]);
  });

  test('a damaged cache is made again', async ({ world }) => {
    world.init(FILES).write({ 'node_modules/tool/index.js': 'tool\n' });
    const flags = MODES[mode](world);
    const check = `${FINISHED} && grep first notes/readme && grep tool node_modules/tool/index.js && test ! -e stray`;
    const inCache = (script) => world.sh(`cd "$HOME"/.cache/fak/*/checkouts/*-0\n${script}`);
    await verified(world, FINISH, check, { flags });
    inCache(`for files in $(find . -name files); do echo ready > $files/parts/a; touch $files/stray
      rm -r $files/notes; echo junk > $files/node_modules/tool/index.js; done`);
    await verified(world, FINISH, check, { flags });
    inCache('find . -type f ! -name shape | while read -r file; do echo junk > "$file"; done');
    await verified(world, FINISH, check, { flags });
  });
});

test('ignored files and litter stay out, unless they are declared', async ({ world }) => {
  world.init({ ...FILES, 'fixtures/__pycache__/old.txt': '' });
  const script = `${FINISH}; mkdir dist notes/__pycache__ target; touch dist/wanted.js dist/other.js notes/__pycache__/a.pyc
    touch parts/new.local.js target/CACHEDIR.TAG target/big fixtures/__pycache__/new.txt .DS_Store; mkfifo pipe`;
  const status = await verified(world, script, FINISHED, { artifacts: ['dist/wanted.js'] });
  expect(status.assignments[0].changed).toEqual(['dist/wanted.js', 'fixtures/__pycache__/new.txt', 'parts/a']);
  expect(status.warnings).toMatchObject([{ code: 'ignored_files', message: expect.stringContaining('new.local.js') }]);
});

test('an effect over the limit is never stored, while ignored output of any size is fine', async ({ world }) => {
  world.init(FILES);
  const run = await work(world, `${FINISH}; truncate -s 101M huge`, FINISHED);
  expectOutcome(run, 'refuted', { fix: 'too_large' });
  expect(world.git('cat-file', '--batch-all-objects', '--batch-check=%(objectsize)')).not.toMatch(/\d{7}/);
  expect(warningsOf(await verified(world, `${FINISH}; mkdir dist; truncate -s 1G dist/huge`, FINISHED))).toEqual([]);
});
