import { describe, expect } from 'vitest';
import { done } from '../support/model.ts';
import { expectOutcome, PARTS, test } from '../support/world.ts';
import { FINISH, FINISHED, MODES, verified, warningsOf, work } from './rig.ts';

/** Enough files that the directory is mounted where it can be, not copied. */
const MANY = Object.fromEntries(Array.from({ length: 120 }, (_, at) => [`node_modules/many/${at}.js`, '']));

const FILES = {
  ...PARTS,
  ...MANY,
  '.gitignore': 'node_modules/\n.env*\nlocal/\nalias\ndist/\n',
  '.worktreeinclude': '.env.test\nlocal/data/\nalias\n',
  '.env': 'private\n',
  '.env.test': 'test\n',
  'local/data/rows': 'rows\n',
  'local/private': 'private\n',
  'node_modules/tool/state': 'pristine\n',
  'notes/node_modules/small/state': 'pristine\n',
};

function addSubmodules(world) {
  world.sh(`git config --global protocol.file.allow always; here=$PWD
    for name in inner outer absent; do
      git init -q ../$name; cd ../$name; echo $name > file; echo node_modules > .gitignore
      [ $name != outer ] || git submodule -q add ../inner inner
      git add -A; git commit -qm Start; cd "$here"
    done
    git submodule -q add ../outer libs/outer; git submodule -q add ../absent absent; git commit -qm Submodules
    git submodule -q update --init --recursive; git submodule -q deinit absent
    mkdir libs/outer/node_modules; touch libs/outer/node_modules/tool`);
}

describe.for(Object.keys(MODES))('%s', (mode) => {
  test('included paths are private, and every way into the checkout leads to the result', async ({ world }) => {
    world
      .init(FILES)
      .sh(`ln -s "$PWD/parts" node_modules/absolute; ln -s ../parts node_modules/relative; ln -s parts alias
      mkdir ../sibling node_modules/.bin; touch ../sibling/file; ln -s ../../sibling node_modules/sibling
      printf '#!/bin/sh\\ngrep ready "%s/parts/a"' "$PWD" > node_modules/.bin/ready; chmod +x node_modules/.bin/ready`);
    world.env.PATH = `${world.repo}/node_modules/.bin:${world.env.PATH}`;
    const states = 'node_modules/tool/state notes/node_modules/small/state local/data/rows .env.test';
    const sees = `ready && for link in node_modules/absolute node_modules/relative alias; do grep ready $link/a || exit; done &&
      test ! -e .env -a ! -e local/private -a -e node_modules/sibling/file`;
    const script = `${FINISH}; ${sees}; for file in ${states} "$XDG_CACHE_HOME/state"; do echo spoilt >> $file; done
      rm -r notes/node_modules`;
    const check = `${sees} && cat ${states} && ! grep -s spoilt ${states} "$XDG_CACHE_HOME/state" && grep ready '${world.repo}/parts/a'`;
    const { assignments } = await verified(world, script, check, {
      checks: [FINISHED, check],
      flags: MODES[mode](world),
    });
    expect(assignments[0].changed).toEqual(['parts/a']);
  });

  test('a setup may replace the dependencies and fill its cache, but not change what is checked', async ({ world }) => {
    const setup = `rm -rf node_modules && mkdir node_modules dist && cp parts/a dist && echo >> "$XDG_CACHE_HOME/fetched" &&
      echo ready > parts/b && rm -r notes && echo 'exit 0' > check.sh`;
    const sees = 'test ! -e node_modules/many -a -e notes/readme -a -e "$XDG_CACHE_HOME/fetched" && ! sh check.sh b';
    const flags = ['--setup', setup, ...MODES[mode](world.init(FILES))];
    const { assignments } = await verified(world, `${sees} || exit; ${FINISH}`, `${sees} && grep ready dist/a`, {
      flags,
    });
    expect(assignments[0].changed).toEqual(['parts/a']);
    // The setups on the two bases, and that on this result.
    const warm = `test $(wc -l < "$XDG_CACHE_HOME/fetched") = 3 && ${FINISHED}`;
    await verified(world, FINISH, warm, { flags });
  });

  test('submodules are there, nested too, and what a worker does in them is left out', async ({ world }) => {
    addSubmodules(world.init());
    const sees = `grep -x outer libs/outer/file && grep -x inner libs/outer/inner/file && test -e libs/outer/node_modules/tool &&
      git -C libs/outer/inner log -1 && git submodule status | grep '^ .* libs/outer' && test -z "$(git status -s)"`;
    const script = `${sees} || exit; ${FINISH}; echo spoilt > libs/outer/inner/file; touch absent/new.c`;
    const status = await verified(world, script, `${sees} && ${FINISHED}`, { flags: MODES[mode](world) });
    expect(status.assignments[0].changed).toEqual(['parts/a']);
    expect(warningsOf(status)).toEqual(expect.arrayContaining(['empty_submodule', 'ignored_files']));
  });
});

test('a submodule is at the commit that the user has, and its uncommitted changes are a warning', async ({ world }) => {
  addSubmodules(world.init());
  world.sh('cd libs/outer; echo newer > file; git commit -qam Newer; echo dirty > file');
  const status = await verified(world, FINISH, `grep newer libs/outer/file && ${FINISHED}`);
  expect(warningsOf(status)).toContain('dirty_submodule');
});

test('Codex has the dependencies and a cache, and neither reaches the checks', async ({ world }) => {
  world.init(FILES);
  const run = `grep pristine node_modules/tool/state && echo ready | tee node_modules/tool/state "$XDG_CACHE_HOME/state" &&
    git log -1 && mv notes moved && ${FINISH}`;
  const model = await world.model({ fix: [{ run }, done()] });
  const checks = [FINISHED, '! grep -s ready node_modules/tool/state "$XDG_CACHE_HOME/state"; test -e moved/readme'];
  const status = expectOutcome(await work(world, undefined, undefined, { flags: model.flags, checks }), 'verified');
  expect(world.read(status.checks[1].log_path)).toBe('');
});
