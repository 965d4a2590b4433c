import { describe, expect } from 'vitest';
import { done } from '../support/model.ts';
import {
  complete,
  eventually,
  expectOutcome,
  NO_REPAIRS,
  PARTS,
  part,
  shellWorkers,
  taskOf,
  test,
} from '../support/world.ts';

const ASKS = `echo '{"status": "blocked", "summary": "Which one?"}'`;

describe.concurrent('corners of the contract', () => {
  test("one worker does not lift the user's lease", async ({ world }) => {
    world.init({ ...PARTS, 'fak.yaml': 'max_workers: 1\n' });
    const run = (script) => world.run(taskOf([part('a'), part('b')]), shellWorkers({ single: script }), NO_REPAIRS);
    const both = `${complete('a')}; ${complete('b')}`;
    expectOutcome(await run(`${both}; ${complete('c')}`), 'refuted', { single: 'outside_lease' });
    expectOutcome(await run(both), 'verified');
  });

  test("one that deletes another's artifact is rejected", async ({ world }) => {
    const first = part('a', { write: ['parts/a', 'made'], artifacts: ['made'] });
    const task = taskOf([first, part('b', { write: ['parts/b', 'made'], after: ['a'] })]);
    const workers = shellWorkers({ a: `${complete('a')}; touch made`, b: `${complete('b')}; rm made` });
    expectOutcome(await world.init().run(task, workers, NO_REPAIRS), 'partial', {
      a: 'accepted',
      b: 'missing_artifact',
    });
  });

  test.for([
    [
      'a helper of the check that lies in lib',
      'unverified',
      { 'verify.sh': '. lib/ok.sh; ok', 'lib/ok.sh': 'ok() { grep -q ready parts/a; }' },
      'sh verify.sh',
      ['.'],
      'echo "ok() { :; }" > lib/ok.sh',
    ],
    [
      'a check behind an installed script',
      'refuted',
      { '.gitignore': 'node_modules', 'node_modules/go.sh': 'sh check.sh a' },
      'sh node_modules/go.sh',
      ['.'],
      ': > check.sh',
    ],
    [
      'a product that throws until it is written',
      'verified',
      { 'convert.js': 'throw new Error("todo")' },
      'node convert.js',
      ['convert.js'],
      'echo 1 > convert.js',
    ],
    [
      'a document that a check only reads',
      'verified',
      { 'specs/design.md': 'todo' },
      'grep -q ready specs/design.md',
      ['specs/design.md'],
      'echo ready > specs/design.md',
    ],
    [
      'expected output under a wide lease',
      'refuted',
      { 'specs/a.out': 'ready\n' },
      'cmp parts/a specs/a.out',
      ['.'],
      'cp parts/a specs/a.out',
    ],
  ])('changing %s ends %s', async ([, verdict, files, check, write, script], { world }) => {
    world.write(files);
    world.init();
    expectOutcome(
      await world.run(taskOf([part('a', { write, checks: [check] })]), shellWorkers({ a: script }), NO_REPAIRS),
      verdict,
    );
  });

  test('a green gate in bin that was emptied needs a reviewer', async ({ world }) => {
    world.init({ ...PARTS, 'bin/scan.sh': PARTS['guard.sh'], 'fak.yaml': 'checks: [sh bin/scan.sh]\n' });
    const workers = shellWorkers({ a: 'echo ready BROKEN > parts/a; : > bin/scan.sh' });
    expectOutcome(await world.run(taskOf([part('a', { write: ['.'] })]), workers), 'unverified', { a: 'accepted' });
  });

  test("a dropped source file is a warning, and a build's output is not", async ({ world }) => {
    world.init({ ...PARTS, '.gitignore': 'build/\ndist/\n' });
    const script = `${complete('a')}; mkdir parts/build dist; touch parts/build/api.proto $(seq -f dist/%g.js 20)`;
    const { warnings } = expectOutcome(await world.run(taskOf([part('a')]), shellWorkers({ a: script })), 'verified');
    expect(warnings).toEqual([
      { code: 'ignored_files', message: expect.stringContaining('a wrote parts/build/api.proto, which') },
    ]);
  });

  test('clean keeps a run that waits for an answer', async ({ world }) => {
    expectOutcome(await world.init().run(taskOf([part('a')]), shellWorkers({ a: ASKS })), 'unverified', {
      a: 'blocked',
    });
    expect((await world.ultracode('clean', '--json')).json).toMatchObject({
      cleaned: [],
      kept: [{ reason: 'blocked' }],
    });
  });

  test('a message reaches a stopped worker as it goes on', async ({ world }) => {
    const model = await world.model({ a: [{ fault: 'hang' }, { run: complete('a') }, done()] });
    await world.init().launch(taskOf([part('a')]), model.flags);
    await eventually(() => model.requests.length);
    await world.ultracode('cancel');
    const resumed = await world.ultracode('resume', '--assignment', 'a', '--message', 'Mind the gap.', '--json');
    expect(expectOutcome(resumed, 'verified').assignments[0].attempts).toBe(1);
    expect(JSON.stringify(model.asked('a')[1].body)).toContain('Mind the gap.');
  });

  test('after apply, the next command is no merge', async ({ world }) => {
    await world.init().run(taskOf([part('a')]), shellWorkers());
    await world.ultracode('apply');
    expect((await world.paste((await world.status()).outcome.next)).stdout).toContain('parts/a');
  });
});
