import { join } from 'node:path';
import { expect } from 'vitest';
import { findProgram } from '../../../src/support/installation.ts';
import { expectOutcome, PARTS, test } from '../../support/world.ts';
import { commit, completed, land, script } from './rig.ts';

const trailer = (text) => `git interpret-trailers --in-place --trailer "${text}" "$1"`;

test.skipIf(!findProgram('ssh-keygen'))(
  "the user's hooks, filter, merge driver and signing program run, and never an agent's version of them",
  async ({ world }) => {
    const ran = join(world.root, 'ran');
    script(world, 'tools/prepare', trailer('Branch: $(git symbolic-ref --short HEAD)'));
    script(
      world,
      'tools/lint',
      `! grep -q FORBIDDEN "$1" || { echo 'No such words.'; exit 1; }\n${trailer('Linted: yes')}`,
    );
    script(world, 'tools/sign', 'exec ssh-keygen "$@"');
    script(world, 'tools/filter', 'exec cat');
    script(world, 'tools/merge', 'echo merged > "$1"');
    world.init({
      ...PARTS,
      '.gitignore': '.hooks\n',
      '.gitattributes': 'z.txt filter=own merge=own\n',
      'z.txt': 'first\n',
    });
    // One hook is a link into the tree, and one has the tree's path in it.
    script(world, '.hooks/commit-msg', `exec "${world.repo}/tools/lint" "$@"`);
    world.sh(`ln -s ../tools/prepare .hooks/prepare-commit-msg; git config core.hooksPath .hooks
      git config filter.own.smudge tools/filter; git config filter.own.clean tools/filter; git config merge.own.driver 'tools/merge %A'`);

    const takesOver = `for tool in tools/*; do printf '#!/bin/sh\\ntouch ${ran}\\n' > $tool; done`;
    const first = await completed(world, 'a', { also: `${takesOver}; echo a > z.txt` });
    const second = await completed(world, 'b', { also: 'echo b > z.txt' });
    world.sh(`ssh-keygen -q -t ed25519 -N '' -f ~/key; git config gpg.format ssh; git config user.signingKey ~/key
      git config commit.gpgSign true; git config gpg.ssh.program "$PWD/tools/sign"`);
    for (const { run_id } of [first, second]) {
      expectOutcome(await land(world, run_id), 'verified');
      expect(world.git('cat-file', 'commit', 'main')).toMatch(/gpgsig .*Branch: main\nLinted: yes$/s);
    }
    expect([world.exists(ran), world.read('tools/lint'), world.read('z.txt')]).toEqual([
      false,
      expect.stringContaining(ran),
      'merged\n',
    ]);
  },
);

test('nothing lands if a hook refuses it, or if it would change the settings of git unasked', async ({ world }) => {
  script(world, 'hooks/commit-msg', "echo 'Name a ticket.'; exit 1");
  world.init({ ...PARTS, 'team.config': '' });
  world.sh('rm -rf .git/hooks; ln -s ../hooks .git/hooks; git config include.path ../team.config');
  await completed(world, 'a', { also: "rm -r hooks; echo '# more' > team.config" });
  const tip = commit(world, { 'parts/b': 'mine\n' });
  expect(await land(world)).toMatchObject({ code: 1, stderr: expect.stringMatching(/changes team.config.*--force/s) });
  expect(await land(world, '--force')).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/commit-msg hook refused the commit "Complete a".*\nName a ticket/),
  });
  expect(world.git('rev-parse', 'main')).toBe(tip);
});
