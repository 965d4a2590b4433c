// Random results land on a branch that the user moves at random moments, while `land` is killed and run twice at once.
// LANDING_SEEDS=50 tries that many seeds.
import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect } from 'vitest';
import { killedAfter } from '../../support/stops.ts';
import { expectOutcome, shellWorkers, taskOf, test } from '../../support/world.ts';
import { commit, land, script } from './rig.ts';

/** It has a fast-forward, a conflict, a failure, and each kind of kill. */
const FIRST_SEED = 7;
const SEEDS = Array.from({ length: Number(process.env.LANDING_SEEDS ?? 1) }, (_, at) => FIRST_SEED + at);
const ROUNDS = 3;
const KEEPS_BOTH_SIDES = "sed -i '/^|||||||/,/^=======/d; /^[<>]/d' shared";

function randomBelow(seed) {
  let state = seed * 7919;
  return (limit) => {
    state = (state * 48_271) % 2_147_483_647;
    return (state >> 8) % limit;
  };
}

/** Commits a line to a file when the moment comes that it is `due` at. The checks and a hook say when that is. */
class User {
  due = new Map();
  commits = [];

  constructor(world) {
    this.world = world;
    this.server = createServer((socket) => {
      socket.on('error', () => {});
      socket.once('data', (moment) => {
        this.reach(String(moment).trim());
        socket.end('\n');
      });
    });
  }

  reach(moment) {
    const { world, due, commits } = this;
    const file = due.get(moment);
    if (!due.delete(moment)) return;
    const text = `${world.exists(file) ? world.read(file) : ''}${moment} ${commits.length}\n`;
    commits.push(commit(world, { [file]: text }));
  }

  /** The check runs unconfined, so that it can note the content of each tree on which it passes. */
  async start() {
    const { world, server } = this;
    await once(server.listen(0, '127.0.0.1').unref(), 'listening');
    const say = (moment) =>
      `bash -c 'exec 3<> /dev/tcp/127.0.0.1/${server.address().port}; echo ${moment} >&3; read <&3'`;
    const check = `${say('checking')}
      for clash in clash-*; do [ ! -e "work-\${clash#clash-}" ] || exit 1; done
      find . -name .git -prune -o -type f -exec cat {} + | sort | cksum >> ${world.root}/checked`;
    world.init({ shared: 'start\n', mine: 'committed\n', 'check.sh': `${check}\n` });
    script(world, '.git/hooks/commit-msg', say('committing'));
    world.write({ mine: 'uncommitted\n' });
    this.commits.push(world.git('rev-parse', 'main'));
  }
}

async function playRound(world, user, round, below) {
  const own = `work-${round}`;
  const adds = { id: 'a', text: 'Add a file.', write: [own], checks: [`test -e ${own}`] };
  const notes = { id: 'b', text: 'Note it.', write: ['shared'], checks: [`grep -x ${own} shared`] };
  const task = taskOf(below(3) ? [adds, notes] : [adds]);
  const workers = shellWorkers({ a: `echo ${own} > ${own}`, b: `echo ${own} >> shared`, land: KEEPS_BOTH_SIDES });
  const flags = [...(below(2) ? ['--base', 'main'] : []), '--check', 'sh check.sh', '--no-sandbox'];
  const { run_id } = expectOutcome(await world.run(task, workers, flags), 'verified');

  const files = ['shared', 'shared', `user-${round}`, `user-${round}`, `clash-${round}`];
  for (const moment of ['before', 'checking', 'committing'])
    if (below(2)) user.due.set(moment, files[below(files.length)]);
  user.reach('before');
  const kills = [{ nth: 1 + below(14) }, { type: 'landing_prepared' }, { spawning: `fak land: ${run_id}` }];
  await killedAfter(world, kills[below(kills.length)], 'land');
  // Git would refuse the user's own commit while another `land` holds the branch.
  const ended = await Promise.all(user.due.size > 0 ? [land(world)] : [land(world), land(world)]);
  user.due.clear();

  const timesLanded = Number(world.git('rev-list', '--count', 'main', '--', own));
  const story = ended.map(({ stderr, json }) => `${stderr}${json?.outcome.reason}`).join('\n');
  expect(timesLanded, story).toBe(world.exists(`clash-${round}`) ? 0 : 1);
  for (const { code, json } of ended)
    expect([code, json?.landed !== null], story).toEqual(timesLanded ? [0, true] : [5, false]);
}

test.for(SEEDS)(
  "no commit of the user's is lost, and the branch moves only to checked trees (seed %i)",
  async (seed, { world }) => {
    const below = randomBelow(seed);
    const user = new User(world);
    await user.start();
    for (let round = 1; round <= ROUNDS; round++) await playRound(world, user, round, below);
    user.server.close();

    expect(world.git('rev-list', ...user.commits, '--not', 'main')).toBe('');
    const positions = world.git('reflog', '--format=%H', 'main').split('\n');
    const ours = positions.filter((position) => !user.commits.includes(position));
    const contentOf = (position) => world.sh(`git archive ${position} | tar -xO | sort | cksum`);
    expect(ours.length).toBeGreaterThan(0);
    expect(world.read('../checked').split('\n')).toEqual(expect.arrayContaining(ours.map(contentOf)));
    expect(world.git('log', '--format=%s', '-G', '^[<>]{7}|uncommitted', 'main')).toBe('');
    expect([world.git('status', '--porcelain'), world.read('mine')]).toEqual(['M mine', 'uncommitted\n']);
  },
);
