import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { attempts } from '../../support/judged.ts';
import { expectOutcome, shellWorkers, test } from '../../support/world.ts';
import { CALC, COMMENT, change, expectVerdict, FIX, GREEN_CALC, NODE_TEST, solo, suite, verify } from './calc.ts';

function holdOut(world, files) {
  const directory = join(world.root, 'held-out');
  for (const [path, text] of Object.entries(files)) world.write({ [join(directory, path)]: text });
  return ['--holdout', directory];
}

describe.concurrent('--holdout', () => {
  test('sends a special case back with only a count, and its files reach no worker and no git object', async ({
    world,
  }) => {
    const hidden = suite({ 'adds unseenwords': 'assert.equal(calc.add(40, 2), 42, "unseenwords");' });
    const flags = holdOut(world.init({ ...CALC, 'fak.yaml': '' }), { 'test/hidden.test.js': hidden });
    // The second attempt commits its brief, and every file that it finds with the held-out words.
    const looksAround = `cat > brief.txt; grep -rls 'unseen[w]ords' . '${world.root}' "$HOME" "\${TMPDIR:-/tmp}" > found.txt`;
    const work = attempts("sed -i 's/a - b/5/' src/calc.js", `${looksAround}; sed -i 's/=> 5/=> a + b/' src/calc.js`);
    const status = expectOutcome(await world.run(solo(), shellWorkers({ work }), NODE_TEST, flags), 'verified');
    expect(status.checks.at(-1)).toMatchObject({ held_out: true, result: 'passed' });
    const brief = world.git('show', `${status.result.commit}:brief.txt`);
    expect(brief).toContain('1 held-out test failed');
    expect(brief).not.toMatch(/hidden\.test|\b42 |held-out\//);
    expect(world.git('show', `${status.result.commit}:found.txt`)).toBe('');
    expect(world.git('cat-file', '--batch-all-objects', '--batch')).not.toMatch(/unseenwords|hidden\.test/);
    expect(world.read(status.journal_path)).not.toContain('unseenwords');
  });

  test('shows nothing if the check runs none of its tests', async ({ world }) => {
    change(world.init(GREEN_CALC), COMMENT);
    const flags = holdOut(world, { 'test/hidden.test.js': suite({ fails: 'assert.fail();' }) });
    const ran = await verify(world, '--check', 'node --test test/calc.test.js', '--allow-unproved', flags);
    expect(expectVerdict(ran, 'unverified').outcome.reason).toContain('runs none of the held-out tests');
  });

  test('is not passed by narrowing the check to the files that the worker knows', async ({ world }) => {
    change(world.init({ ...GREEN_CALC, 'test.sh': 'node --test\n' }), 'echo node --test test/calc.test.js > test.sh');
    const known = { 'test/calc.test.js': CALC['test/calc.test.js'] };
    const flags = holdOut(world, { ...known, 'test/hidden.test.js': suite({ fails: 'assert.fail();' }) });
    expect((await verify(world, '--check', 'sh test.sh', '--allow-unproved', flags)).code).toBeOneOf([5, 6]);
  });

  test('counts the commands after the runner', async ({ world }) => {
    change(world.init({ ...GREEN_CALC, 'test/cases/a': 'good\n' }), COMMENT);
    const flags = holdOut(world, { 'test/hidden.test.js': suite({ passes: '' }), 'test/cases/b': 'bad\n' });
    expectVerdict(await verify(world, '--check', 'node --test && ! grep -r bad test/cases', flags), 'refuted');
  });

  test('refuses a directory that is missing, or that agents can read', async ({ world }) => {
    change(world.init(CALC), FIX);
    const refusal = (words) => ({ code: 2, stderr: expect.stringContaining(words) });
    expect(await verify(world, '--holdout', 'nowhere')).toMatchObject(refusal('is not a directory'));
    expect(await world.run(solo(), shellWorkers(), '--holdout', 'test')).toMatchObject(
      refusal('overlaps the working tree'),
    );
  });
});
