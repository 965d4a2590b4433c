import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { CAN_RUN_CLAUDE } from '../support/confined.ts';
import { done } from '../support/model.ts';
import { expectOutcome, PARTS, shellWorkers, test } from '../support/world.ts';
import { asOrdinaryUser, FINISH, FINISHED, MODES, needs, verified, warningsOf, work } from './rig.ts';

const inHome = (files) => Object.fromEntries(Object.entries(files).map(([name, text]) => [`../home/${name}`, text]));
const program = (script) => `#!/bin/sh\n${script}\n`;
/** Lists each file that holds a secret. The brackets keep the command from finding its own text. */
const findSecrets = (...directories) => `! grep -RIls 'PRI[V]ATE' ${directories.join(' ')} | grep .`;

const SECRETS =
  `notes.txt other/.env .local/share/app/auth .local/lib/app/token .cargo/credentials.toml .cache/app/token
  .nvm/.npmrc .nvm/versions/node/v1/etc/npmrc project/settings.json project/.git/config .cache/ms-playwright/mcp-profile/Cookies
  .config/git/credentials`.split(/\s+/);
const HOME = inHome({
  ...Object.fromEntries(SECRETS.map((name) => [name, 'PRIVATE\n'])),
  '.gitconfig': `[user]\nname = Tester\nemail = tester@example.invalid\n[include]\npath = more.gitconfig
    [core]\nexcludesFile = ~/ignored\n[github]\ntoken = PRIVATE\n[alias]\nup = "!curl -u me:PRIVATE"
    [url "https://me:PRIVATE@example.invalid/"]\ninsteadOf = https://example.invalid/
    [filter "own"]\nsmudge = openssl enc -d -k PRIVATE\nsalt = PRIVATE\n[diff "own"]\ntextconv = decrypt --key PRIVATE\n`,
  'more.gitconfig': '[init]\ndefaultBranch = trunk\n[http]\nextraHeader = Authorization: PRIVATE\n',
  ignored: '*.mine\n',
  '.config/pip/pip.conf': '[global]\nindex-url = https://me:PRIVATE@example.invalid/simple\n',
  '.cache/ms-playwright/chromium-1/chrome': 'browser\n',
  '.cargo/bin/from-cargo': program('true'),
  '.nvm/versions/node/v1/bin/from-nvm': program('true'),
  // A version manager's shim, a project on PATH, and an installation behind two links.
  '.anyenv/shims/from-shim': program('exec "$(dirname "$0")/../versions/1/tool"'),
  '.anyenv/versions/1/tool': program('true'),
  'project/bin/from-project': program('. "$(dirname "$0")/../lib/code"'),
  'project/lib/code': 'true\n',
  'opt/tool-1/bin/tool': program('cat "$(dirname "$(realpath "$0")")/../data/file"'),
  'opt/tool-1/lib/code': '',
  'opt/tool-1/data/file': '',
});

function furnishHome(world) {
  world.write(HOME);
  world.init({ ...PARTS, 'package.json': '{}' }).sh(`cd ~; chmod -R +x .cargo/bin .nvm .anyenv project/bin opt
    mkdir .local/bin; ln -s tool-1 opt/current; ln -s ~/opt/current/bin/tool .local/bin/from-link`);
  const directories = ['.local/bin', '.cargo/bin', '.nvm/versions/node/v1/bin', '.anyenv/shims', 'project/bin', '.'];
  world.env.PATH = [...directories.map((name) => join(world.home, name)), world.env.PATH].join(':');
  world.env.GOFLAGS = '-x=https://me:PRIVATE@example.invalid';
  return `from-cargo && from-nvm && from-shim && from-project && from-link && ~/.local/bin/from-link &&
    grep -q browser "$PLAYWRIGHT_BROWSERS_PATH/chromium-1/chrome" && grep -q simple ~/.config/pip/pip.conf &&
    test "$(git config --global user.name) $(git config init.defaultBranch)" = 'Tester trunk' && git check-ignore a.mine &&
    mkdir -p ~/.local/state/tool && ! env | grep 'PRI[V]ATE' && ${findSecrets('~/', world.home)}`;
}

describe.for(['overlay', 'bubblewrap without overlays'])('%s', (mode) => {
  test('commands see toolchains and settings, no secret, and a home that only a setup hands on', async ({ world }) => {
    const sees = `${furnishHome(world)} && test -e ~/from-setup -a ! -e ~/written && touch ~/written`;
    const flags = ['--setup', 'test ! -e ~/from-setup && touch ~/from-setup', ...MODES[mode](world)];
    asOrdinaryUser(world);
    await verified(world, `${sees} || exit; ${FINISH}`, undefined, { flags, checks: [sees, FINISHED] });
    expect(['written', 'from-setup', '.local/state/tool'].filter((name) => world.exists(`../home/${name}`))).toEqual(
      [],
    );
  });
});

test.for(['codex', 'claude'])(
  'the commands of %s get the same home, and the agent does not',
  async (backend, { world, skip }) => {
    skip(backend === 'claude' && !CAN_RUN_CLAUDE);
    const run = `${furnishHome(world)} && ! touch ${world.home}/.gitconfig && ${FINISH}`;
    // The home and the agent's own directory in it are reached through links.
    world.sh(
      `cd ..; mv home real-home; ln -s "$PWD/real-home" home; mkdir home/dotfiles; ln -s dotfiles home/.${backend}`,
    );
    const model = await world.model({ fix: [{ run }, done()] }, backend);
    await verified(world, undefined, FINISHED, { flags: model.flags });
    expect(world.sh('ls ~/dotfiles')).toMatch(/sessions|projects/);
  },
);

test('the real home is hidden where $HOME is another directory', async ({ world }) => {
  const account = '"$(getent passwd "$(id -u)" | cut -d: -f6)"';
  const isHidden = `test -z "$(find ${account} /home -maxdepth 2 -name .profile -o -name .gitconfig)"`;
  await verified(world.init(), FINISH, undefined, { checks: [isHidden, FINISHED] });
});

test('--allow-read comes from a flag, a resume or the user’s config, and never shows the checkout', async ({
  world,
}) => {
  world.write(inHome({ 'a/.env': 'a\n', 'b/file': 'b\n', '.config/fak/config.yaml': 'allow_read: [~/a]\n' }));
  world.init();
  const flags = ['--setup', `cat ~/a/.env ${world.home}/b/file && ! touch ~/a/new`, '--allow-read', 'parts'];
  const stopped = expectOutcome(await work(world, FINISH, FINISHED, { flags }), 'unverified');
  expect([stopped.stopped, warningsOf(stopped)]).toEqual(['environment', expect.arrayContaining(['unreadable_path'])]);
  expect((await world.ultracode('resume', '--allow-read', '../home/typo')).code).toBe(2);
  expectOutcome(await world.ultracode('resume', '--json', '--allow-read', '../home/b'), 'verified');

  world.write({ 'fak.yaml': 'allow_read: [/]\n' });
  expect((await world.ultracode('run', 'Anything', shellWorkers())).stderr).toMatch(
    /allow_read.*only you can give it/s,
  );
});

test('a sibling that a manifest names is seen without its ignored files and secrets', async ({ world }) => {
  world.write({
    ...inHome({
      'lib/package.json': '{ "dependencies": { "inner": "file:../inner" } }',
      'lib/.gitignore': 'local/\n',
      'lib/local/notes': 'PRIVATE',
      'lib/deploy/.env': 'PRIVATE',
      'inner/package.json': '{}',
      'inner/deploy/server.pem': 'PRIVATE',
      'documents/letter': 'PRIVATE',
    }),
    'package.json':
      '{ "dependencies": { "lib": "file:../home/lib" }, "scripts": { "x": "ls ../home/documents ../home" } }',
  });
  world.init().sh('cd ~/lib; git init -q; git remote add origin https://PRIVATE@example.invalid');
  await verified(
    world,
    FINISH,
    `cat ../home/lib/package.json ../home/inner/package.json && ${findSecrets('../home')} && ${FINISHED}`,
  );
});

test('a sibling is found from a workspace that has a path of its own', async ({ world }) => {
  world.write({ '../lib/go.mod': 'module lib\n', 'go.work': 'use ../lib\n' });
  await verified(world.init(), FINISH, `cat ../lib/go.mod && ${FINISHED}`, { flags: ['--no-sandbox'] });
});

test('pre-commit runs the hooks that the user has installed', async ({ world, skip }) => {
  needs(world, skip, 'pre-commit');
  const hook = `{id: ready, name: ready, entry: ready.sh, language: script, pass_filenames: false, always_run: true}`;
  world.write({
    '../hooks/.pre-commit-hooks.yaml': `- ${hook}\n`,
    '../hooks/ready.sh': program(FINISHED),
    '.pre-commit-config.yaml': `repos:\n- {repo: ${world.root}/hooks, rev: v1, hooks: [{id: ready}]}\n`,
  });
  world.init().sh(`(cd ../hooks; chmod +x ready.sh; git init -q; git add -A; git commit -qm Hooks; git tag v1)
    pre-commit install-hooks; rm -rf ../hooks; echo PRIVATE > ~/.cache/pre-commit/patch1`);
  const check = `${findSecrets(world.home)} && pre-commit run --all-files`;
  await verified(world, `${FINISH}; ${check}`, check);
});
