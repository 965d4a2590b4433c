import { chmodSync, realpathSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { expect } from 'vitest';
import { codexPackageFile } from '../../src/support/codex-package.ts';
import { findProgram, packageFile } from '../../src/support/installation.ts';
import { AGENT_PROGRAMS } from '../support/confined.ts';
import { idle } from '../support/stops.ts';
import { expectOutcome, test } from '../support/world.ts';

const zsh = findProgram('zsh');

/** It confines nothing. It notes each command's `$TMPDIR`, and runs the command. */
const sandboxExec = (log) => `#!/bin/sh
[ "$1" = -p ] || exit 64
while [ "$1" != -- ]; do shift; done
shift
echo "$TMPDIR" >> '${log}'
exec "$@"
`;

test.runIf(process.platform === 'linux' && zsh)(
  'the code for macOS runs the demo, with zsh as the login shell',
  async ({ world }) => {
    const inRoot = (name) => join(world.root, name);
    const { uid, gid } = userInfo();
    world.write({
      '../darwin.cjs': "Object.defineProperty(process, 'platform', { value: 'darwin' });",
      '../bin/sandbox-exec': sandboxExec(inRoot('confined')),
      '../passwd': `tester:x:${uid}:${gid}::${world.home}:${zsh}\n`,
      '../tmp/.keep': '',
    });
    chmodSync(inRoot('bin/sandbox-exec'), 0o755);
    // Codex's bubblewrap can mount overlays on any system. Here it only adds the stand-in and the account.
    const bwrap = codexPackageFile(realpathSync(join(AGENT_PROGRAMS, 'codex')), 'codex-resources/bwrap');
    const machine = [
      ['--dev-bind', '/', '/', '--die-with-parent'],
      ['--overlay-src', '/usr/bin', '--overlay-src', inRoot('bin'), '--ro-overlay', '/usr/bin'],
      ['--ro-bind', inRoot('passwd'), '/etc/passwd'],
    ];
    const fak = [process.execPath, '--require', inRoot('darwin.cjs'), packageFile('bin/fak.js')];
    const env = { SHELL: zsh, TMPDIR: inRoot('tmp') };
    const demo = await world.start(bwrap, [...machine.flat(), ...fak, 'demo', '--json'], { env });

    const status = expectOutcome(demo, 'verified', { slug: 'accepted', wrap: 'accepted', duration: 'accepted' });
    expect(status.timeline.filter(({ reason }) => reason)).toMatchObject([{ assignment: 'duration' }]);
    await idle(world);
    expect(world.sh(`grep -rlF "zsh -c" ${world.root}/tmp --include='*.log' --include='*.jsonl'`)).not.toBe('');
    // The first line is the probe's. A socket's path may have 104 bytes, and Python adds 32 to $TMPDIR.
    const [, ...temps] = world.read('../confined').trim().split('\n');
    expect(temps.length).toBeGreaterThan(3);
    expect(temps.filter((path) => !/^\/tmp\/.{1,50}$/.test(path))).toEqual([]);
  },
);
