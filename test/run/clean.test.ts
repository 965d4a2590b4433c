import { readdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { describe } from 'vitest';
import { idle, launchStalled, resumeToVerified } from '../support/stops.ts';
import { expectOutcome, NO_REPAIRS, part, shellWorkers, taskOf, test } from '../support/world.ts';

const finish = async (world, id, ...flags) =>
  expectOutcome(await world.run(taskOf([part(id)]), shellWorkers(), ...flags), 'verified');
const clean = async (world, ...flags) => (await world.ultracode('clean', '--json', ...flags)).json;
const runsWithRefs = (world) => new Set(world.git('for-each-ref', 'refs/fak').match(/orch-\w+/g));
const reasons = ({ kept }) => Object.fromEntries(kept.map(({ run_id, reason }) => [run_id, reason]));

describe.concurrent('clean', () => {
  test('takes results that were merged, squashed or applied, and keeps one that was not', async ({ world, expect }) => {
    const untaken = expectOutcome(
      await world.init().run(taskOf([part('c')]), shellWorkers({ c: 'echo already > parts/c' })),
      'verified',
    );
    const merged = await finish(world, 'a');
    world.git('merge', '-q', merged.result.ref);
    const squashed = await finish(world, 'b');
    world.sh(`git merge -q --squash ${squashed.result.ref}; git commit -q -m Squash`);
    const applied = await finish(world, 'c');
    await world.ultracode('apply');
    const [branches, checkout] = [world.git('branch', '-v'), world.fingerprint()];
    const { json: history } = await world.ultracode('list', '--json');

    const cleaning = await clean(world);
    expect(cleaning.cleaned).toEqual([applied, squashed, merged].map(({ run_id }) => run_id));
    expect(cleaning).toMatchObject({ kept: [{ run_id: untaken.run_id, reason: 'unapplied' }], removed_refs: 9 });
    expect(cleaning.freed_bytes).toBeGreaterThan(0);
    expect(runsWithRefs(world)).toEqual(new Set([untaken.run_id]));
    expect(readdirSync(dirname(merged.journal_path))).toEqual(['cleaned', 'journal.ndjson']);

    expect((await world.ultracode('clean', '--all')).stdout).toMatch(/^Freed .*B: .* of 1 run, and 3 refs\.\n$/);
    expect([runsWithRefs(world).size, world.git('branch', '-v')]).toEqual([0, branches]);
    expect((await world.ultracode('list', '--json')).json).toEqual(history);
    expect(checkout).toBe(world.fingerprint());
  });

  test('keeps a stopped run, which resumes, and never takes a running one', async ({ world, expect }) => {
    const stopped = await launchStalled(world.init());
    await world.ultracode('cancel');
    expect(reasons(await clean(world))).toEqual({ [stopped.id]: 'stopped' });
    expect(world.git('show', `${(await resumeToVerified(world)).result.commit}:parts/b`)).toBe('half\nready');

    const running = await launchStalled(world);
    const both = await Promise.all([clean(world, '--all'), clean(world, '--all')]);
    expect(both.flatMap(({ cleaned }) => cleaned)).toEqual([stopped.id]);
    expect(reasons(both[0])).toEqual({ [running.id]: 'running' });
    running.hang.release();
    expectOutcome(await world.ultracode('wait', '--json'), 'verified');
  });

  test('--all leaves no file of a crashed run, and follows no link', async ({ world, expect }) => {
    await launchStalled(world.init());
    const { supervisor_pid, journal_path } = await world.status();
    process.kill(supervisor_pid, 'SIGKILL');
    await idle(world);
    world.write({ '../precious/file': 'mine' });
    world.sh(`cd '${dirname(journal_path)}'; rm -r logs; ln -s '${world.root}/precious' logs
      for place in ~/.cache/fak/[0-9a-f]*/ ~/.cache/fak/*/runs/*/work/b/; do ln -s '${world.root}/precious' "$place/link"; done`);
    expect((await clean(world, '--all')).cleaned).toHaveLength(1);
    expect([world.read('../precious/file'), world.sh('find ~/.cache ! -type d')]).toEqual(['mine', '']);
    expect((await world.ultracode('cancel')).code).toBe(0);
  });

  test('leaves a run that every command copes with, even after git has pruned its work', async ({ world, expect }) => {
    const workers = shellWorkers({ b: 'echo wrong > parts/b' });
    const { result } = expectOutcome(
      await world.init().run(taskOf([part('a'), part('b')]), workers, NO_REPAIRS),
      'partial',
    );
    await clean(world, '--all');
    world.sh(`git update-ref -d ${result.ref}; git reflog expire --expire=now --all; git gc -q --prune=now`);
    const status = expectOutcome(await world.ultracode('resume', '--json'), 'partial');
    expect(status).toMatchObject({ assignments: [{ ref: null }, { ref: null }], warnings: [{ code: 'cleaned' }] });
    for (const command of ['status', 'logs', 'report', 'health'])
      expect((await world.ultracode(command)).code, command).toBe(0);
    for (const command of [['diff'], ['apply'], ['resume', '--message', 'More.']])
      expect(await world.ultracode(command)).toMatchObject({
        code: 1,
        stderr: expect.stringMatching(/`clean`/),
      });
  });

  test('finds the repository of a run in a home of your own', async ({ world, expect }) => {
    const home = ['--home', `${world.root}/runs`];
    await finish(world.init(), 'a', home);
    expect((await clean(world, '--all')).cleaned).toEqual([]);
    const outside = await world.fak(['ultracode', 'clean', '--all', '--json', home], { cwd: world.root });
    expect([outside.json.cleaned.length, runsWithRefs(world).size]).toEqual([1, 0]);
  });
});
