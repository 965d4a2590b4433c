import { marked } from 'marked';
import { describe, expect } from 'vitest';
import { pasteNext, refuses, textOf } from '../support/judged.ts';
import { accepts } from '../support/model.ts';
import { test } from '../support/world.ts';
import {
  ADDS,
  BREAK,
  CALC,
  change,
  expectVerdict,
  FIX,
  GREEN_CALC,
  HALVES,
  listsOf,
  startService,
  suite,
  verify,
} from '../verify/tests/calc.ts';

const NOTES = { 'fak.yaml': 'checks: ["true"]\n', first: '' };
const commit = (name) => `echo > ${name}; git add ${name}; git commit -qm ${name}`;

describe.concurrent('what fak verify judges', () => {
  const judged = async (world, ...words) => {
    const { base, change } = expectVerdict(await verify(world, ...words), 'unverified');
    return [base.name, ...change.files];
  };

  test('a branch or the working tree, from where it left the default branch, and it changes nothing', async ({
    world,
  }) => {
    change(world.init(NOTES), 'git branch work', commit('later'), 'git checkout -q work', commit('one'), commit('two'));
    change(world, 'echo > untracked; echo > staged; git add staged; rm first');
    const before = [world.fingerprint(), world.git('for-each-ref')];
    expect(await judged(world)).toEqual(['main', 'first', 'one', 'staged', 'two', 'untracked']);
    expect(await judged(world, 'work')).toEqual(['main', 'one', 'two']);
    expect(await judged(world, 'work', '--base', 'work~1')).toEqual(['work~1', 'two']);
    expect([world.fingerprint(), world.git('for-each-ref')]).toEqual(before);
  });

  test('on the default branch, what has not been pushed; and the remote says which branch that is', async ({
    world,
  }) => {
    change(
      world.init(NOTES),
      'git checkout -qb develop',
      commit('pushed'),
      'git update-ref refs/remotes/origin/develop HEAD',
    );
    change(world, 'git symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/develop', commit('local'));
    expect(await judged(world)).toEqual(['origin/develop', 'local']);
  });

  test('with no change, no such commit or no tests, it says what to do', async ({ world }) => {
    world.init({ first: '' });
    const refusal = (code, words) => ({ code, stdout: '', stderr: expect.stringContaining(words) });
    expect(await world.fak(['verify'])).toMatchObject(refusal(1, '--base HEAD~1'));
    expect(await world.fak(['verify', 'nowhere'])).toMatchObject(refusal(2, 'nowhere names no commit'));
    change(world, 'echo > second');
    expect(await world.fak(['verify'])).toMatchObject(refusal(1, '--check'));
  });

  test("the checks are the base's, and found tests that cannot run refute nothing", async ({ world }) => {
    world.init({ 'package.json': '{"scripts": {"test": "exit 1"}}\n' });
    world.write(NOTES);
    const found = expectVerdict(await verify(world, '--allow-unproved'), 'unverified');
    expect(found.checks).toMatchObject([{ command: 'npm test', result: 'error' }]);
  });
});

describe.concurrent('fak verify', () => {
  test('does not ask for a test where it can read none', async ({ world }) => {
    world.init({ 'fak.yaml': 'checks: ["true"]\n' }).write(NOTES);
    const { outcome } = expectVerdict(await verify(world), 'unverified');
    expect(outcome).toMatchObject({ unproved: true, reason: expect.stringContaining('print TAP or write JUnit XML') });
  });

  test("keeps the base's result for the next look, unless a variable has changed", async ({
    world,
    onTestFinished,
  }) => {
    const service = await startService(onTestFinished, () => true);
    const flags = ['--check', service.check, '--allow-unproved', '--env', 'MODE', ...service.flags];
    world.init(NOTES);
    const runsSoFar = [];
    for (const mode of ['a', 'a', 'b']) {
      world.env.MODE = mode;
      change(world, 'echo more >> first');
      expect(await verify(world, flags)).toMatchObject({ code: 0, json: { outcome: { verdict: 'unverified' } } });
      runsSoFar.push(service.counts.check);
    }
    expect(runsSoFar).toEqual([2, 3, 5]);
  });

  test('`next` keeps the ref and the flags, whatever is in them', async ({ world }) => {
    world.init({ ...CALC, 'test/calc.test.js': suite({ ...ADDS, ...HALVES }) });
    change(world, `git checkout -qb "it's;$(echo mine)"`, FIX, 'git commit -qam Fix', 'git checkout -q main');
    const command = `test "$CI" != 'it''s'\nnode --test`;
    const refuted = expectVerdict(
      await verify(world, "it's;mine", '--check', command, '--check-timeout', '2m'),
      'refuted',
    );
    expect(refuted.outcome.next).toContain('--allow-failing');
    const allowed = expectVerdict(await pasteNext(world, refuted), 'verified', 'check');
    expect(allowed).toMatchObject({ change: { ref: "it's;mine" }, checks: [{ command, excused: true }] });
  });

  test('a reviewer may allow a lost test, and keeps its veto', async ({ world }) => {
    const model = await world.model({ reviewer: [accepts, refuses({ change: 'That test was needed.' })] });
    change(world.init(GREEN_CALC), "sed -i '/doubles/,$d' test/calc.test.js");
    const flags = ['--reviewer', 'codex', '--upstream', model.url];
    const accepted = expectVerdict(await verify(world, flags), 'verified', 'review');
    expect(accepted.review.counted_tokens).toBeGreaterThan(0);
    expect(listsOf(accepted)).toEqual({ lost: ['doubles'] });
    expect(textOf(model.asked('reviewer')[0])).toContain('no longer do: test/calc.test.js: doubles');
    expect(expectVerdict(await verify(world, flags), 'refuted').outcome.reason).toContain('That test was needed.');
  });

  test("a test's name and its failure stay text, in a terminal and in Markdown", async ({ world }) => {
    const name = '\u001b]0;title\u0007a | b\n::error::x\n# Fixes #1 @all <img src=x> [c](http://c.invalid) ```';
    const body = `assert.equal(calc.double(4), 8, ${JSON.stringify(`\`\`\`\n${name}`)});`;
    change(world.init({ ...GREEN_CALC, 'test/calc.test.js': suite({ [name]: body }) }), BREAK);
    const text = await world.fak(['verify']);
    expect(text).toMatchObject({
      code: 5,
      stdout: expect.stringMatching(/^refuted [^]*broken +test\/calc.test.js: .*a \| b/),
    });
    expect(text.stdout).not.toMatch(/[^\P{Cc}\n]|^\s*::/mu);

    const { stdout } = await world.fak(['verify', '--markdown']);
    const page = marked.parse(stdout);
    const elements = new Set(page.match(/(?<=<)\w+/g));
    expect(elements).toEqual(new Set(['code', 'h3', 'li', 'p', 'pre', 'strong', 'sub', 'ul']));
    expect(page.replace(/<pre>.*?<\/pre>/gs, '')).not.toContain('@all');
    expect(stdout).not.toMatch(/Fixes #1|[^\P{Cc}\n]/u);
    expect(stdout).not.toContain(world.root);
  });
});
