import { closeSync, openSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { findProgram, packageFile } from '../../src/support/installation.ts';
import { sampleOf } from '../support/sample.ts';
import { processesIn } from '../support/stops.ts';
import { eventually, PARTS, test } from '../support/world.ts';
import { FINISH, FINISHED, needs, verified } from './rig.ts';

const LINES = 'one\ntwo\nthree\nfour\nfive\n';
const THEIRS = LINES.replace('three', 'THREE');
const CHANGE = `${FINISH}; sed -i s/three/THREE/ long; rm old/doomed; echo theirs > fresh`;

async function prepare(world) {
  world.init({ ...PARTS, long: LINES, 'old/doomed': 'old\n' });
  await verified(world, CHANGE, FINISHED);
}

/** Starts from the base with one edit of the user's. Without a command, the apply is killed at that step. */
function applyAndMeddle(world, step, command = '') {
  world.sh('git reset -q --hard; git clean -fdq; sed -i "1i MINE" long; rm -f .git/fak/*/*/applied*');
  const env = { AT_STEP: String(step), MEDDLE: command };
  const args = ['--require', packageFile('test/support/meddle.cjs'), packageFile('bin/fak.js'), 'apply'];
  return world.start(process.execPath, args, { env });
}

/** The steps from the first that changes the working tree to the one after the last. */
async function swappingSteps(world) {
  await applyAndMeddle(world, 'each', '{ git status --porcelain; cksum long; echo ---; } >> ../looks');
  const states = world.read('../looks').split('---\n');
  const first = states.findIndex((state) => state !== states[0]);
  const last = states.indexOf(states.at(-2)) + 1;
  expect(last - first).toBeGreaterThan(3);
  return Array.from({ length: last - first + 1 }, (_, at) => first + at);
}

function hidePerl(world) {
  world.write({ '../bin/perl': '#!/bin/sh\nexit 127\n' });
  world.sh('chmod +x ../bin/perl');
  world.env.PATH = `${world.root}/bin:${world.env.PATH}`;
}

const leftovers = (world) => world.sh('ls -A | grep -e fak-apply -e saved- || true; ls .git/fak/applying');

test.for(['in one step', 'in several steps'])(
  'a kill at any step leaves no file missing, and the next apply finishes, where files swap %s',
  { timeout: 300_000 },
  async (how, { world }) => {
    await prepare(world);
    if (how === 'in several steps') hidePerl(world);
    const swapping = await swappingSteps(world);
    const all = Array.from({ length: world.read('../looks').match(/^---$/gm).length }, (_, at) => at + 1);
    for (const step of sampleOf(how === 'in one step' ? all : swapping, 8)) {
      expect((await applyAndMeddle(world, step)).code, `step ${step}`).toBe(null);
      await eventually(() => processesIn(world).length === 0);
      expect([`MINE\n${LINES}`, `MINE\n${THEIRS}`], `step ${step}`).toContain(world.read('long'));
      expect(['empty\n', 'ready\n'], `step ${step}`).toContain(world.read('parts/a'));
      expect(world.git('status', '--porcelain'), `step ${step}`).not.toContain('fak-apply');
      expect(await world.ultracode('apply'), `step ${step}`).toMatchObject({ code: 0 });
      expect(
        [world.read('long'), world.sh('cat parts/a fresh; ls old || true'), leftovers(world)],
        `step ${step}`,
      ).toEqual([`MINE\n${THEIRS}`, 'ready\ntheirs', '']);
    }
  },
);

/** What the user does, and what must hold afterwards, given whether the apply succeeded. */
const SAVES = {
  'an appended line': [
    'echo saved >> long',
    (world, applied) => expect([applied, world.read('long')]).toEqual([true, `MINE\n${THEIRS}saved\n`]),
  ],
  'a write and a rename': [
    'sed -i s/five/saved/ long',
    (world, applied) =>
      expect([applied, world.read('long')]).toEqual([true, `MINE\n${THEIRS.replace('five', 'saved')}`]),
  ],
  'a created file': ['echo saved > fresh', (world) => expect(world.read('fresh')).toBe('saved\n')],
  'a deleted file': ['rm long', (world) => expect(world.exists('long')).toBe(false)],
  'an edit to a file that the result deletes': [
    'mkdir -p old; echo saved >> old/doomed',
    (world) => expect(world.read('old/doomed')).toContain('saved'),
  ],
};

test('whatever is saved while files are swapped is kept', { timeout: 600_000 }, async ({ world, skip }) => {
  needs(world, skip, 'perl');
  await prepare(world);
  const steps = await swappingSteps(world);
  for (const [save, [command, holds]] of Object.entries(SAVES)) {
    for (const step of sampleOf(steps, 4)) {
      const { code, stderr } = await applyAndMeddle(world, step, command);
      const story = `${save} at step ${step}: ${stderr}`;
      expect(() => holds(world, code === 0), story).not.toThrow();
      expect(leftovers(world), story).toBe('');
      if (stderr.includes('Nothing was applied')) expect(world.read('parts/a'), story).toBe('empty\n');
      if (code === 0) expect(world.read('parts/a'), story).toBe('ready\n');
    }
  }
});

test('a file that a program has open for writing is named and left alone', async ({ world, skip }) => {
  skip(process.platform !== 'linux' && !findProgram('lsof'), 'lsof is not installed');
  await prepare(world);
  const descriptor = openSync(join(world.repo, 'long'), 'a');
  const refused = await world.ultracode('apply');
  writeSync(descriptor, 'saved\n');
  closeSync(descriptor);
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringMatching(/Nothing was applied.* long .*open/s) });
  expect((await world.ultracode('apply')).code).toBe(0);
  expect(world.read('long')).toBe(`${THEIRS}saved\n`);
});

test('a save that an apply took out just before it was killed is put back by the next', async ({ world }) => {
  await prepare(world);
  const slotOfLong = 'grep -l MINE .fak-apply-*/files/slot-*';
  const saveAndKill = `grep THREE long; echo saved >> $(${slotOfLong}); echo later >> long; kill -9 $PPID`;
  expect((await applyAndMeddle(world, 'each', saveAndKill)).code).toBe(null);
  expect((await world.ultracode('apply')).code).toBe(0);
  expect([world.read('long'), leftovers(world)]).toEqual([`MINE\n${THEIRS}saved\nlater\n`, '']);
});
