import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect } from 'vitest';
import { findProgram, packageFile } from '../../src/support/installation.ts';
import { copyBubblewrap } from '../support/confined.ts';
import { expectOutcome, NO_REPAIRS, taskOf } from '../support/world.ts';

const NOBODY = { uid: 65534, gid: 65534 };

/** The ways in which a workspace is made. Each prepares a world, and gives the flags of a run. */
export const MODES = {
  overlay: () => [],
  'bubblewrap without overlays'(world) {
    const refusing = `#!/bin/sh\ncase "$*" in *--overlay-src*) exit 1;; esac\nexec '${copyBubblewrap(join(world.root, 'old/real'))}' "$@"\n`;
    world.write({ [join(world.root, 'old/bwrap')]: refusing });
    world.sh('chmod +x ../old/bwrap');
    // Codex brings a bubblewrap that has overlays.
    const others = world.env.PATH.split(':').filter((directory) => !existsSync(join(directory, 'codex')));
    world.env.PATH = [join(world.root, 'old'), ...others].join(':');
    return [];
  },
  'no sandbox': () => ['--no-sandbox'],
};

/** Where the tests run as root, makes `fak` run as an ordinary user who owns the world. False if none can reach it. */
export function asOrdinaryUser(world) {
  if (process.getuid() !== 0) return true;
  if (spawnSync(process.execPath, [packageFile('bin/fak.js'), '--version'], NOBODY).status !== 0) return false;
  world.sh('git config --global safe.directory "*"');
  const { fak } = world;
  world.fak = (args, options) => {
    // The cache is that user's already, and an earlier run may still be emptying it.
    const giveAway = ['-exec', 'chown', '-h', `${NOBODY.uid}:${NOBODY.gid}`, '{}', '+'];
    execFileSync('find', [world.root, '-path', join(world.home, '.cache/fak'), '-prune', '-o', ...giveAway]);
    return fak(args, { ...options, ...NOBODY });
  };
  return true;
}

/** Puts installed programs on the world's PATH, or skips the test. */
export function needs(world, skip, ...programs) {
  for (const program of programs) {
    const found = findProgram(program);
    skip(!found, `${program} is not installed`);
    if (!world.env.PATH.split(':').some((directory) => existsSync(join(directory, program))))
      world.env.PATH += `:${dirname(realpathSync(found))}`;
  }
}

/** One worker that holds the whole repository. Asserts that the run leaves the user's checkout alone. */
export async function work(world, script, check, { flags = [], checks = [check], ...more } = {}) {
  const task = taskOf([{ id: 'fix', text: 'Fix it.', write: ['.'], checks, ...more }]);
  const agent = script === undefined ? [] : ['--agent-command', `set -e\n${script}`];
  const before = world.fingerprint();
  const run = await world.run(task, agent, NO_REPAIRS, flags);
  expect(world.fingerprint()).toBe(before);
  return run;
}

/** As `work`, for a run that has to end `verified`. Returns its status. */
export async function verified(...args) {
  return expectOutcome(await work(...args), 'verified');
}

export const FINISH = 'echo ready > parts/a';
export const FINISHED = 'sh check.sh a';

/** The check has to look at the result, since the user's checkout stays as it was. */
export async function mend(world, { fix, check, flags }) {
  const { checks } = await verified(world, fix, check, { flags });
  expect(checks).toMatchObject([{ base: 'failed', result: 'passed' }]);
}

/** Mends the project, takes the result, and then breaks it again: the check has to follow the result both ways. */
export async function mendThenBreak(world, { fix, spoil, check, flags }) {
  await mend(world, { fix, check, flags });
  expect((await world.ultracode('apply')).code).toBe(0);
  const broken = expectOutcome(await work(world, spoil, check, { flags }), 'refuted', { fix: 'check_failed' });
  expect(broken.checks).toMatchObject([{ base: 'passed' }]);
}

export const warningsOf = ({ warnings }) => warnings.map(({ code }) => code);
