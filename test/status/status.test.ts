import { readFileSync, rmSync, statSync } from 'node:fs';
import { describe } from 'vitest';
import { PrintedStatus } from '../../src/status/schema.ts';
import { launchStalled } from '../support/stops.ts';
import { expectOutcome, part, shellWorkers, taskOf, test } from '../support/world.ts';

const ONE = taskOf([part('a')]);
const finish = async (world, options, ...flags) =>
  expectOutcome(
    await world.fak(['ultracode', 'run', '--task', world.taskFile(ONE), '--json', shellWorkers(), ...flags], options),
    'verified',
  );
const refusal = (expect, code, words) => ({ code, stdout: '', stderr: expect.stringMatching(words) });

describe.concurrent('--launch', () => {
  test('prints and stores a receipt; status and wait follow the run', async ({ world, expect }) => {
    const { hang, id } = await launchStalled(world.init());
    const receiptPath = `.git/fak/fak-orchestration-launches/${id}.json`;
    expect(JSON.parse(world.read(receiptPath))).toMatchObject({
      schema: 'fak.codex_orchestration_launch.v1',
      session_id: id,
      run_id: expect.stringMatching(/^orch-[\da-f]{24}$/),
      task_id: 'parts',
      status: 'launched',
    });
    expect(['.git/fak', receiptPath].map((path) => statSync(`${world.repo}/${path}`).mode & 0o777)).toEqual([
      0o700, 0o600,
    ]);

    const early = expectOutcome(await world.ultracode('wait', '--timeout', '100ms', '--json'), 'unverified', {
      b: 'working',
    });
    expect(early).toMatchObject({ state: 'running', running: 1, completed: 1, stopped: null, result: null });
    const waiting = world.ultracode('wait', '--json');
    hang.release();
    const status = expectOutcome(await waiting, 'verified');
    expect(PrintedStatus.parse(status)).toEqual(status);
    expect(status).toMatchObject({
      schema: 'fak.codex_orchestration_status.v1',
      resolved_profile: 'ultracode',
      state: 'complete',
      running: 0,
      completed: 2,
      exited: 0,
      outcome: { effect_readback: 'passed', independent_witness: 'passed', reconciliation: 'passed' },
    });
    expect(status.workers[0]).toMatchObject({
      role_id: 'worker-1',
      process_alive: false,
      turns_started: 1,
      turns_completed: 1,
    });
    expect(JSON.parse(world.read(receiptPath)).workers.map(({ status }) => status)).toEqual(['started', 'started']);
  });

  test('declines a plan with one role, and starts nothing', async ({ world, expect }) => {
    const { code, stdout } = await world
      .init()
      .ultracode('--task-text', 'Fix a typo.', '--max-workers', '1', '--launch');
    expect([code, stdout]).toEqual([
      0,
      expect.stringMatching(/^launch=declined run_id=\S+ workers=0 decline=resolved-direct\n/),
    ]);
    expect(await world.status()).toMatchObject({ state: 'complete', workers: [], outcome: { verdict: 'unverified' } });
    expect(world.git('for-each-ref', 'refs/fak')).toBe('');
  });
});

describe.concurrent('status', () => {
  test('finds a run by prefix, session or working tree', async ({ world, expect }) => {
    expect(await world.init().ultracode('status')).toMatchObject(refusal(expect, 1, /No run was launched/));
    world.git('worktree', 'add', '-q', '../linked');
    const env = { CODEX_THREAD_ID: '../a thread' };
    const linked = { cwd: `${world.root}/linked`, env };
    const [first, second] = [await finish(world, { env }), await finish(world, linked)];
    const found = async (args, options) =>
      (await world.fak(['ultracode', 'status', '--json', args], options)).json.run_id;
    expect([await found([]), await found([], linked)]).toEqual([first.run_id, second.run_id]);
    expect(await found(['--session', env.CODEX_THREAD_ID])).toBe(second.run_id);
    expect(await found([first.run_id.slice(5, 13)], linked)).toBe(first.run_id);
    expect(await world.ultracode('status', 'orch-')).toMatchObject(refusal(expect, 2, /more than one run/));
    expect(await world.ultracode('status', '../x')).toMatchObject(refusal(expect, 1, /There is no run/));
  });

  test("does not show an older run's verdict for one whose journal is gone", async ({ world, expect }) => {
    await finish(world.init());
    const { run_id, journal_path } = await finish(world);
    rmSync(journal_path);
    expect(await world.status()).toMatchObject({ run_id, outcome: { verdict: 'unverified' } });
  });

  test('and list, from anywhere, take back a verdict whose branch was moved', async ({ world, expect }) => {
    const home = ['--home', `${world.root}/runs`];
    const { result } = await finish(world.init(), {}, home);
    const outside = async (command) =>
      (await world.fak(['ultracode', command, '--json', home], { cwd: world.root })).json;
    const verdicts = async () => [(await outside('status')).outcome.verdict, (await outside('list')).runs[0].verdict];
    world.git('update-ref', result.ref, world.git('commit-tree', '-p', result.commit, '-m', 'More', 'HEAD^{tree}'));
    expect(await verdicts()).toEqual(['verified', 'verified']);
    world.git('update-ref', result.ref, 'HEAD');
    expect(await verdicts()).toEqual(['unverified', 'unverified']);
  });

  test('reads a receipt with logs and no journal, and refuses a newer one', async ({ world, expect }) => {
    const workers = [
      { role_id: 'worker-1', status: 'started', log_path: 'one.jsonl' },
      { role_id: 'worker-2', status: 'started', pid: process.pid, log_path: 'two.jsonl' },
      { role_id: 'worker-3', status: 'failed' },
    ];
    const store = (schema) =>
      world.write({
        'fak-orchestration-launches/s.json': JSON.stringify({ schema, session_id: 's', run_id: 'orch-1', workers }),
      });
    store('fak.codex_orchestration_launch.v1');
    world.write({
      'fak-orchestration-launches/broken.json': '{',
      'one.jsonl': '{"type":"turn.started"}\nnoise\n{"type":"turn.completed"}\n',
      'two.jsonl': '{"type":"turn.started"}\n',
    });
    expect(await world.status('--home', world.repo)).toMatchObject({
      state: 'running',
      outcome: {
        verdict: 'unverified',
        effect_readback: 'not_observed',
        reconciliation: 'not_observed',
        reason: "There is no journal, and workers' logs alone do not show what changed or whether it works.",
      },
      workers: [
        { state: 'completed', turns_completed: 1, last_event: 'turn.completed' },
        { state: 'running', process_alive: true },
        { state: 'exited', log_bytes: 0, updated_at: '0001-01-01T00:00:00Z' },
      ],
    });
    store('fak.codex_orchestration_launch.v2');
    expect(await world.ultracode('status', '--home', world.repo)).toMatchObject(
      refusal(expect, 1, /launch\.v2.*Upgrade/),
    );
  });
});

test('list and health tell what happened, beside a journal that is too new', async ({ world, expect }) => {
  const newer = await finish(world.init());
  world.write({
    [newer.journal_path]: readFileSync(newer.journal_path, 'utf8').replace('fak-journal/2', 'fak-journal/3'),
  });
  expect(await world.ultracode('status')).toMatchObject(refusal(expect, 1, /fak-journal\/3.*Upgrade fak/));

  const workers = shellWorkers({
    a: '[ $FAK_ATTEMPT = 1 ] && echo wrong > parts/a || echo ready > parts/a',
    b: 'true',
  });
  expectOutcome(await world.run(taskOf([part('a'), part('b')]), workers), 'partial');
  await world.run(ONE, shellWorkers(), '--setup', 'false');
  expect((await world.ultracode('list', '--json')).json.runs).toMatchObject([
    { state: 'stopped', verdict: 'unverified', stopped: 'environment', ref: null },
    { state: 'finished', verdict: 'partial', task: 'Complete the parts.' },
    { state: 'newer', verdict: 'unverified', run_id: newer.run_id },
  ]);
  expect((await world.ultracode('health', '--json')).json).toMatchObject({
    runs: 2,
    verdicts: { verified: 0, partial: 1, refuted: 0, unverified: 1 },
    rejections: { no_effect: 1 },
    stops: { environment: 1 },
    models: [{ model: 'command', claims: 4, false_claims: 3 }],
    repairs: { tried: 2, helped: 1 },
    tokens_per_verified_run: null,
  });
  const { kept } = (await world.ultracode('clean', '--all', '--json')).json;
  expect(kept).toEqual([{ run_id: newer.run_id, reason: 'newer' }]);
});
