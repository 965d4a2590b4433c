import { describe, expect, test } from 'vitest';
import { taskOf as itemTask } from '../../src/batch/wave/item-task.ts';
import { RunState } from '../../src/journal/state.ts';
import { continuationBrief, handoverBrief, workerBrief } from '../../src/run/briefs/worker.ts';
import { reviewerBrief } from '../../src/verify/reviewer-brief.ts';

const TASK = 'Add the parser.';
const spec = (id, write, more) => ({ id, text: TASK, write, artifacts: [], checks: [], after: [], ...more });

function runOf(author, assignments, settings) {
  const state = RunState.of([
    {
      type: 'launched',
      task: { text: TASK },
      base: { tree: 'base' },
      settings: { task_checks: [], project_checks: ['npm test'], network: 'none', sandbox: true, ...settings },
    },
    { type: 'assigned', author, assignments, follows: [] },
  ]);
  const records = assignments.map(({ id }) => state.recordOf(id));
  return { state, records, briefs: records.map((record) => workerBrief(state, record)) };
}

const repairBrief = ({ state, records: [record] }) =>
  continuationBrief(state, record, { attempt: 2 }, { interrupted: false, others: [] });

describe("a worker's brief", () => {
  test('does not bind a lead that works alone to the paths that it guessed', () => {
    const alone = runOf('lead', [spec('a', ['src/a.js'])]);
    for (const brief of [handoverBrief(alone.state, alone.records[0]), repairBrief(alone)])
      expect(brief).toContain('Your lease: src/a.js, and any other file that the task turns out to need\n');

    const fleet = runOf('lead', [spec('a', ['src/a.js']), spec('b', ['src/b.js'])]);
    const users = runOf('user', [spec('a', ['src/a.js'])]);
    for (const { briefs } of [fleet, users]) expect(briefs[0]).toContain('Your lease: src/a.js\n');
  });

  test('tells a solo worker of no siblings, findings or specification that it does not have', () => {
    const solo = runOf('user', [spec('single', ['.'])]);
    expect(solo.briefs[0]).not.toMatch(/several agents|combined work|specification|quote/);
    expect(solo.briefs[0]).toContain('If you change behaviour, add a test');
    expect(repairBrief(solo)).toContain('Your lease: the whole repository');

    const [specified] = runOf('user', [spec('single', ['.'])], { task_checks: ['make check'] }).briefs;
    expect(specified).toMatch(/are the specification.*- make check {2}\(a check of the task\)\n- npm test\n/s);
  });

  test('tells one that only reads nothing of tests, packages or commits', () => {
    const [brief] = runOf('user', [spec('audit', [])]).briefs;
    expect(brief).toContain('with the quote copied exactly');
    expect(brief).not.toMatch(/add a test|Run the tests|package|commit message/);
  });

  test('starts the same for one that writes and one that reads, with the rules of both', () => {
    const { briefs } = runOf('user', [spec('a', ['src']), spec('audit', [])]);
    const [writer, reader] = briefs.map((brief) => brief.split('# Your assignment')[0]);
    expect(writer).toBe(reader);
    expect(writer).toMatch(/add a test.*with the quote copied exactly.*commit message/s);
  });

  test("does not call the project's check the task's when a landing has to pass it", () => {
    const { state } = runOf('user', [spec('single', ['.'])]);
    const mender = { spec: spec('land', ['.'], { checks: ['npm test'] }), author: 'user', attempts: [] };
    expect(workerBrief(state, mender)).toContain('run them before you end:\n- npm test\n');
  });

  test('names each check once', () => {
    const [brief] = runOf('user', [spec('a', ['src'], { checks: ['npm test'] })]).briefs;
    expect(brief.match(/npm test/g)).toHaveLength(1);
  });
});

describe("the reviewer's brief", () => {
  const briefOn = (write, ...kinds) =>
    reviewerBrief(
      { text: TASK, assignments: [{ ...spec('single', write), userMessages: [] }] },
      { submissions: [{ id: 'single' }], checks: [], testsToApprove: [], notices: [] },
      kinds.map((kind) => ({ id: 'single', kind, text: 'x', number: 1, of: 1, notices: [] })),
    );

  test('quotes what two checks printed alike once', () => {
    const checks = ['go test .', 'go test ./...'].map((command) => ({
      command,
      base: 'failed',
      result: null,
      tail: 'IT FAILED',
    }));
    const evidence = { submissions: [], checks, notices: [], testsToApprove: [] };
    expect(reviewerBrief({ text: TASK, assignments: [] }, evidence, []).match(/IT FAILED/g)).toHaveLength(1);
  });

  test('gives a task that was not split once', () => {
    const brief = briefOn(['.'], 'diff');
    expect(brief.split(TASK)).toHaveLength(2);
    expect(brief).toContain('- single, may change any file: the whole task');
  });

  test('lists the faults of what it is shown, and lets an expectation follow the task', () => {
    const faults = (...kinds) =>
      briefOn(['src'], ...kinds).match(/a stub|expected value may change|own quotes|undone/g);
    expect(faults('diff')).toEqual(['a stub', 'expected value may change', 'undone']);
    expect(faults('findings')).toEqual(['own quotes', 'undone']);
    expect(faults('diff', 'findings')).toHaveLength(4);
  });
});

test('an item is told how to avoid conflicts only if there are others', () => {
  const items = ['1', '2'].map((id) => ({ id, title: TASK, text: TASK, after: [], context: 0 }));
  const textAmong = (all) => itemTask({ source: { format: 'checklist' }, contexts: [''], items: all }, items[0]).text;
  expect(textAmong(items)).toContain("additions at a file's end conflict");
  expect(textAmong(items.slice(0, 1))).not.toContain('conflict');
});
