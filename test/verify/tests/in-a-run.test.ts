import { describe, expect } from 'vitest';
import { attempts, each, runReviewed } from '../../support/judged.ts';
import { expectOutcome, NO_REPAIRS, shellWorkers, taskOf, test } from '../../support/world.ts';
import { ADD_HALF, BREAK, CALC, COMMENT, GREEN_CALC, HALVES, listsOf, solo, suite, writes } from './calc.ts';

const MANIFEST = { 'package.json': '{"scripts": {"test": "node --test"}}\n', 'fak.yaml': '' };

describe.concurrent('tests in a run', () => {
  test('on a red base, the one who breaks a test is blamed by its name, and each other has its own proof', async ({
    world,
  }) => {
    const owning = (id, ...write) => ({ id, text: `Work on ${id}.`, write });
    const adding = (id) => [
      writes(`src/${id}.js`, 'module.exports = 1;'),
      writes(`test/${id}.test.js`, suite({ [id]: `assert.equal(require('../src/${id}.js'), 1);` })),
    ];
    const task = taskOf([
      owning('one', 'src/one.js', 'test/one.test.js'),
      owning('breaks', 'src/calc.js'),
      owning('two', 'src/two.js', 'test/two.test.js'),
    ]);
    const workers = shellWorkers({ one: adding('one').join('\n'), breaks: BREAK, two: adding('two').join('\n') });
    const status = expectOutcome(await world.init(CALC).run(task, workers, NO_REPAIRS), 'partial', {
      one: 'accepted',
      breaks: 'check_failed',
      two: 'accepted',
    });
    expect(each(status, 'detail').breaks).toMatch(/^It breaks tests of .*: test\/calc.test.js: doubles\.$/);
    expect(each(status, 'proof')).toEqual({ one: 'tests', breaks: null, two: 'tests' });
    expect(listsOf(status)).toMatchObject({ proving: ['one', 'two'], still_failing: ['adds'] });
  });

  test("one's proving test is no proof for another", async ({ world }) => {
    const task = taskOf([
      { id: 'half', text: 'Add half.', write: ['src', 'test'] },
      { id: 'notes', text: 'Write notes.', write: ['NOTES'] },
    ]);
    const half = `${ADD_HALF}\n${writes('test/half.test.js', suite(HALVES))}`;
    const status = expectOutcome(
      await world.init(GREEN_CALC).run(task, shellWorkers({ half, notes: 'echo > NOTES' })),
      'unverified',
    );
    expect(each(status, 'proof')).toEqual({ half: 'tests', notes: null });
  });

  test('a repair is told which test broke and why, and a lost test goes back too', async ({ world }) => {
    const work = attempts(
      BREAK,
      `cat > second.txt; sed -i '/doubles/,$d' test/calc.test.js`,
      `cat > third.txt; cat > test/calc.test.js <<'END'\n${CALC['test/calc.test.js']}END\nsed -i 's/a \\* 3/a + a/' src/calc.js`,
    );
    const run = await world.init(GREEN_CALC).run(solo(), shellWorkers({ work }), '--max-repairs', '2');
    const { result } = expectOutcome(run, 'unverified', { work: 'accepted' });
    expect(world.git('show', `${result.commit}:second.txt`)).toMatch(/test\/calc.test.js: doubles failed[^]*12 == 8/);
    expect(world.git('show', `${result.commit}:third.txt`)).toContain('loses test/calc.test.js: doubles');
  });

  test('a review is too weak for --require-proof, and belongs to the reviewer that gave it', async ({ world }) => {
    const model = await world.model();
    const run = await runReviewed(
      world.init({ NOTES: '' }),
      model,
      solo(),
      { work: 'echo More. > NOTES' },
      '--require-proof',
      'tests',
    );
    expect(expectOutcome(run, 'unverified').outcome.reason).toMatch(/`?tests`? proof/);
    expect(model.asked('reviewer')).toHaveLength(1);
    await world.ultracode('resume', '--reviewer', 'codex:gpt-5.5', '--json');
    expect(
      model
        .asked('reviewer')
        .map(({ body }) => body.model)
        .slice(1),
    ).toEqual(['gpt-5.5']);
  });

  test('tests that were found and cannot run are left out, with a warning', async ({ world }) => {
    world.init({ ...GREEN_CALC, 'fak.yaml': '', 'package.json': '{"scripts": {"test": "missing-runner"}}\n' });
    const status = expectOutcome(await world.run(solo(), shellWorkers({ work: COMMENT })), 'unverified', {
      work: 'accepted',
    });
    expect(status.checks).toEqual([]);
    expect(status.warnings.map(({ code }) => code)).toContain('tests_cannot_run');
  });

  test("tests that were found are the project's check", async ({ world }) => {
    const run = await world.init({ ...GREEN_CALC, ...MANIFEST }).run(solo(), shellWorkers({ work: BREAK }), NO_REPAIRS);
    expect(expectOutcome(run, 'refuted', { work: 'check_failed' }).checks).toMatchObject([
      { command: 'npm test', source: 'project' },
    ]);
  });
});
