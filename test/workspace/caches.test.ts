import { expect } from 'vitest';
import { done } from '../support/model.ts';
import { expectOutcome, test } from '../support/world.ts';
import { launched } from './builds/rig.ts';
import { FINISH, FINISHED, MODES, needs, verified } from './rig.ts';

test.for(Object.keys(MODES))('only the base fills the cache that later checks use: %s', async (mode, { world }) => {
  const flags = MODES[mode](world.init());
  const library = '"$XDG_CACHE_HOME/library"';
  const spoil = `echo spoilt > ${library}; touch "$XDG_CACHE_HOME/planted"`;
  await verified(
    world,
    `${spoil}; ${FINISH}`,
    `if ${FINISHED}; then ${spoil}; else echo good > ${library}; false; fi`,
    { flags },
  );

  // Where release 0.1.0 kept the checks' cache.
  world.sh('cd ~/.cache/fak/*/tools; mkdir witness; touch witness/planted');
  const isClean = `grep good ${library} && test ! -e "$XDG_CACHE_HOME/planted"`;
  const checks = [1, 2, 3].map((nth) => `: ${nth}; ${isClean} && ${FINISHED} && { ${spoil}; }`);
  await verified(world, `${isClean} || exit; ${spoil}; ${FINISH}`, undefined, { flags, checks });
});

test('a check that the lead wrote does not fill the cache, even on the base', async ({ world }) => {
  const checks = [`touch "$XDG_CACHE_HOME/planted"; ${FINISHED}`];
  const split = {
    assignments: ['a', 'b'].map((id) => ({
      id,
      text: 'Complete it.',
      write: [`parts/${id}`],
      after: [],
      artifacts: [],
      checks: id === 'a' ? checks : [],
    })),
  };
  const model = await world.init().model({
    lead: [{ text: JSON.stringify(split) }],
    a: [{ run: FINISH }, done()],
    b: [{ run: 'echo ready > parts/b' }, done()],
  });
  const run = await world.ultracode(
    'run',
    'Complete a and b',
    '--json',
    '--no-review',
    '--check',
    'sh check.sh a b',
    model.flags,
  );
  expect(expectOutcome(run, 'verified').checks.map(({ command, base }) => [command, base])).toContainEqual([
    checks[0],
    'failed',
  ]);
  expect(world.sh('find ~/.cache/fak/*/tools -name planted')).toBe('');
});

test('Go compiles only what changed, and notices a C header outside the package', async ({ world, skip }) => {
  needs(world, skip, 'go', 'gcc');
  world.init({
    'go.mod': 'module app\n\ngo 1.18\n',
    'include/five.h': '#define FIVE 5\n',
    'app/main.go': 'package main\n\n// #include "../include/five.h"\nimport "C"\n\nfunc main() { println(C.FIVE) }\n',
  });
  const run = 'go run -v ./app';
  await launched(world, async (check) => {
    expect(await check(run)).toMatch(/^runtime\/cgo$.*^5$/ms);
    const edited = { 'app/main.go': `${world.read('app/main.go')}// More\n` };
    expect(new Set((await check(run, edited)).trim().split('\n'))).toEqual(new Set(['app/app', '5']));
    expect(await check(run, { 'include/five.h': '#define FIVE 6\n' })).toMatch(/^6$/m);
  });
});
