import { describe, expect } from 'vitest';
import { each, runReviewed, says, textOf } from '../support/judged.ts';
import { done } from '../support/model.ts';
import { complete, expectOutcome, NO_REPAIRS, PARTS, part, shellWorkers, taskOf, test } from '../support/world.ts';

const LONG = { ...PARTS, 'notes/long': Array.from({ length: 40 }, (_, at) => `  row  ${at + 1};\r\n`).join('') };
const finding = (path, line, quote) => ({ claim: `About ${quote}`, path, line, quote });
const cites = (...findings) => says({ findings });
const observer = (id, more) => ({ id, text: 'Read the notes.', ...more });

describe.concurrent('findings', () => {
  test('a quote has to be in that file, near that line', async ({ world }) => {
    const quotes = {
      exact: [finding('notes/long', 20, '  row  20;'), null],
      near: [finding('./notes/long', 17, 'row 20;'), null],
      lines: [finding('notes/long', 20, 'row 20;\nrow 21;'), null],
      absolute: [finding(`${world.repo}/notes/long`, 20, 'row 20;'), null],
      far: [finding('notes/long', 2, 'row 20;'), 'bad_citation'],
      empty: [finding('notes/long', 2, ' '), 'bad_citation'],
      elsewhere: [finding('notes/readme', 2, 'row 2;'), 'bad_citation'],
      outside: [finding('../home/.gitconfig', 1, '[user]'), 'bad_citation'],
    };
    const column = (pick) => Object.fromEntries(Object.entries(quotes).map(([id, row]) => [id, pick(row)]));
    const task = taskOf(Object.keys(quotes).map((id) => observer(id)));
    const run = await world.init(LONG).run(task, shellWorkers(column(([one]) => cites(one))), NO_REPAIRS);
    const status = expectOutcome(run, 'unverified');
    expect(each(status, 'reason')).toEqual(column(([, reason]) => reason));
    expect(status.findings.map(({ path }) => path)).toEqual(Array(4).fill('notes/long'));
  });

  test('a worker that changes files may quote its own lines, but may invent none', async ({ world }) => {
    const invents = cites(finding('notes/readme', 1, 'invented'));
    const workers = shellWorkers({
      a: `${complete('a')}; ${cites(finding('parts/a', 1, 'ready'))}`,
      b: `${complete('b')}; ${invents}`,
      c: `echo wrong > parts/c; ${invents}`,
    });
    const run = await world.init().run(taskOf(), workers, NO_REPAIRS);
    expect(expectOutcome(run, 'partial', { a: 'accepted', b: 'bad_citation', c: 'check_failed' }).findings).toEqual([]);
  });

  test('the lead merges the sound findings, and they are printed', async ({ world }) => {
    const model = await world.model({ lead: [{ reply: { summary: 'The notes count up.' } }] });
    const scripts = {
      good: cites(finding('notes/readme', 1, 'first')),
      mixed: cites(finding('notes/readme', 2, 'second'), finding('notes/readme', 3, 'invented')),
    };
    const run = await runReviewed(
      world.init(),
      model,
      taskOf([observer('good'), observer('mixed')]),
      scripts,
      NO_REPAIRS,
    );
    const status = expectOutcome(run, 'partial', { good: 'accepted', mixed: 'bad_citation' });
    expect(status).toMatchObject({
      result: null,
      summary: 'The notes count up.',
      findings: [{ quote: 'first' }, { quote: 'second' }],
    });
    expect(textOf(model.asked('reviewer')[0])).toContain('About first');
    expect(textOf(model.asked('lead')[0]).match(/About \w+/g)).toEqual(['About first', 'About second']);
    expect((await world.ultracode('status')).stdout).toMatch(/About second[^]*The notes count up\./);
  });

  test('--read-only takes away the leases that the lead draws, and findings stand without a summary', async ({
    world,
  }) => {
    const model = await world.model({
      lead: [{ reply: { assignments: ['a', 'b'].map((id) => part(id, { checks: [] })) } }, { text: 'Nothing to add.' }],
      a: [{ run: complete('a') }, done({ findings: [finding('parts/a', 1, 'empty')] })],
      b: [done({ findings: [finding('parts/b', 1, 'empty')] })],
    });
    const run = await world.init().ultracode('run', 'Audit the parts.', '--read-only', '--json', model.flags);
    const status = expectOutcome(run, 'verified');
    expect(status).toMatchObject({
      result: null,
      summary: null,
      findings: [{ quote: 'empty' }, { quote: 'empty' }],
      assignments: Array(2).fill({ write: [], proof: 'review' }),
    });
    expect((await world.paste(status.outcome.next)).code).toBe(0);
  });

  test('a worker that comes after an observer is told what it found', async ({ world }) => {
    const task = taskOf([observer('look'), part('a', { after: ['look'] })]);
    const workers = shellWorkers({
      look: cites(finding('notes/readme', 1, 'first')),
      a: `grep -q 'About first' && ${complete('a')}`,
    });
    expectOutcome(await world.init().run(task, workers, '--check', 'sh check.sh a'), 'verified');
  });
});
