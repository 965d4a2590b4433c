import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import pLimit from 'p-limit';
import { expect, test } from 'vitest';
import { sampleOf } from '../../support/sample.ts';
import { entriesIn, killedAfter, processesIn } from '../../support/stops.ts';
import { eventually, World } from '../../support/world.ts';
import { agents, CHECK, checklist, expectItems, PROJECT } from './rig.ts';

const TURN = 'echo turn';

function runDirectories(world) {
  const runs = join(world.repo, '.git/fak/fak-orchestration-runs');
  return world.exists(runs) ? readdirSync(runs).map((id) => join(runs, id)) : [];
}

/** The log of each turn that a journal knows to be over. It grows if that turn is taken again. */
function endedTurns(world) {
  return runDirectories(world).flatMap((directory) => {
    const journal = join(directory, 'journal.ndjson');
    const hasEnded = world.exists(journal) && entriesIn(journal).some(({ type }) => type === 'turn_ended');
    return hasEnded ? [[directory, readFileSync(join(directory, 'logs/single.1.jsonl'), 'utf8')]] : [];
  });
}

/** Kills the wave after the nth line that it writes to its record or to any journal, and resumes it. */
async function survive(nth) {
  const world = new World().init(PROJECT);
  try {
    const source = checklist(world, 'a', 'b', 'c (depends on 1, 2)');
    const flags = [
      ...CHECK,
      '--land',
      '--json',
      ...agents({ 1: TURN, 2: TURN, 3: `${TURN}; cat parts/1 parts/2 > parts/both` }),
    ];
    const first = await killedAfter(world, { nth }, 'wave', source, flags);
    await eventually(() => processesIn(world).length === 0);
    const paid = endedTurns(world);
    const ended = first.code === null ? await world.ultracode('resume', '--json') : first;
    const { items } = expectItems(ended, 0, { 1: 'verified', 2: 'verified', 3: 'verified' });
    const story = `killed after line ${nth}`;
    expect(endedTurns(world), story).toEqual(expect.arrayContaining(paid));
    expect([runDirectories(world).length, world.git('rev-list', '--count', 'main')], story).toEqual([3, '4']);
    expect([items[2].landed.commit, world.git('status', '--porcelain')], story).toEqual([
      world.git('rev-parse', 'main'),
      '',
    ]);
    return {
      tree: world.git('rev-parse', 'main^{tree}'),
      lines: Number(world.sh('cat .git/fak/fak-groups/*/wave.ndjson .git/fak/*-runs/*/journal.ndjson | wc -l')),
    };
  } finally {
    await world.close();
  }
}

/** The run that checks the base writes these, and is then deleted. */
const LINES_OF_THE_BASE = 3;

test('a wave that is killed after any event resumes to the same tree, and pays for no turn twice', {
  timeout: process.env.EVERY_KILL ? 3_600_000 : 300_000,
}, async () => {
  const whole = await survive(Number.MAX_SAFE_INTEGER);
  const points = Array.from({ length: whole.lines + LINES_OF_THE_BASE }, (_, at) => at + 1);
  // The two ends of a sample show the least, so without EVERY_KILL it is taken from between them.
  const chosen = process.env.EVERY_KILL ? points : sampleOf(points, 4).slice(1, -1);
  const limit = pLimit(2);
  const trees = await Promise.all(chosen.map((nth) => limit(async () => [nth, (await survive(nth)).tree])));
  expect(trees).toEqual(chosen.map((nth) => [nth, whole.tree]));
});
