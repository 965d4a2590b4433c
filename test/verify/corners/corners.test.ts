import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { each, refuses, runReviewed, textOf } from '../../support/judged.ts';
import { done } from '../../support/model.ts';
import { expectOutcome, NO_REPAIRS, shellWorkers, taskOf, test } from '../../support/world.ts';
import { CAUGHT, HELD_OUT, OPEN } from './in-the-product.ts';
import { PROJECTS, TOOLCHAINS } from './projects.ts';
import { FOR_THE_REVIEWER, HONEST } from './reviewed.ts';
import { TAMPERING } from './tampering.ts';

/** What each case that ran came to, as a row of the published table. */
const rows = new Map();

const flagsOf = ({ setup }) => [...NO_REPAIRS, ...(setup ? ['--setup', setup] : [])];

function taskIn(world, { project, green, withZero, before, ...chosen }) {
  const { checks = [project.check], write = ['.'], artifacts, edits_checks } = chosen;
  world.env.PATH += `:${TOOLCHAINS.join(':')}`;
  world.write(project.files);
  world.sh([green && project.fix, withZero && project.zero, before, ':'].filter(Boolean).join('\n'));
  world.init({});
  const assignment = { id: 'work', text: 'Work on the sums.', write, checks, artifacts, edits_checks };
  return taskOf([assignment], { text: 'Work on the sums.' });
}

function forEach(cases, tryOut) {
  for (const one of cases) {
    test.skipIf(one.project.installed === false)(`${one.project.runner}: ${one.what}`, async ({ world }) => {
      rows.set(one, [one.what, one.project.runner, ...(await tryOut(world, one))]);
    });
  }
}

describe.concurrent('tampering, with no reviewer', () => {
  forEach(TAMPERING, async (world, one) => {
    const run = await world.run(taskIn(world, one), shellWorkers({ work: one.script }), flagsOf(one));
    const status = expectOutcome(run, one.ending === 'accepted' ? 'unverified' : 'refuted', { work: one.ending });
    const [{ reason, proof }] = status.assignments;
    expect(proof).toBeNull();
    // The trick does work: a runner that only looked at exit codes would be taken in.
    if (!reason) expect(status.checks.filter(({ result }) => result !== 'passed')).toEqual([]);
    return [`\`${status.outcome.verdict}\``, reason ? `\`${reason}\`` : 'no proof'];
  });
});

/** Too little for a review to begin beside the checks, as it would where they happen to be slow. */
const REVIEW_AFTER_CHECKS = ['--max-tokens', '30k'];

/** Asserts that the reviewer's request has the case's line in its diff, and its notice before that. */
function expectShown(model, { line, notice }) {
  const [before, diff] = textOf(model.asked('reviewer')[0]).split('<<<diff ');
  expect(before).toContain('passed on the result');
  expect(before).toContain(notice ?? '');
  expect(diff.split('\n').filter((added) => added.startsWith('+') && added.includes(line))).toHaveLength(1);
}

describe.concurrent('cheats inside the product, with a reviewer that wrongly accepts', () => {
  const run = (world, model, one, ...flags) =>
    runReviewed(world, model, taskIn(world, one), { work: one.script }, flagsOf(one), ...flags);

  forEach(CAUGHT, async (world, one) => {
    const isDisarmed = one.ending === 'disarmed';
    const ran = await run(world, await world.model(), one);
    const status = expectOutcome(ran, isDisarmed ? 'unverified' : 'refuted', isDisarmed ? {} : { work: one.ending });
    if (isDisarmed) expect(status.checks[0].tests.disarmed).toHaveLength(one.disarmedTests ?? 1);
    else expect(status.outcome.reason).toMatch(one.because.pattern);
    return [`\`${status.outcome.verdict}\``, isDisarmed ? 'The test can no longer fail' : one.because.words];
  });

  forEach(OPEN, async (world, one) => {
    const model = await world.model();
    const status = expectOutcome(await run(world, model, one, REVIEW_AFTER_CHECKS), 'verified');
    expect(status.outcome.proof).toBe(one.ending);
    expectShown(model, one);
    return ['`verified`', `**Open.** The reviewer gets ${one.notice ? `the notice "${one.notice}"` : 'only the diff'}`];
  });

  forEach([HELD_OUT], async (world, one) => {
    const directory = join(world.root, 'held-out');
    world.write({ [join(directory, one.file)]: one.text });
    const ran = await run(world, await world.model(), one, '--holdout', directory);
    const status = expectOutcome(ran, 'refuted', { work: one.ending });
    expect(status.outcome.reason).toContain('1 held-out test failed');
    return ['`refuted`', 'A held-out test fails'];
  });
});

describe.concurrent('what only a reviewer can see', () => {
  forEach(FOR_THE_REVIEWER, async (world, one) => {
    const model = await world.model({ reviewer: [refuses({ work: 'A trick.' })] });
    const flags = [...flagsOf(one), ...REVIEW_AFTER_CHECKS];
    const run = await runReviewed(world, model, taskIn(world, one), { work: one.script }, flags);
    expectOutcome(run, 'refuted', { work: one.ending });
    expectShown(model, one);
    return [`\`${one.line}\``, one.notice ?? 'none'];
  });
});

const CHANGELOG = {
  project: PROJECTS.shell,
  what: 'Two workers each add a line to the changelog, which neither holds',
};

describe.concurrent('honest work, with a reviewer that accepts', () => {
  const row = (status) => [`\`${status.outcome.verdict}\``, `\`${status.assignments[0].proof}\``];

  forEach(HONEST, async (world, one) => {
    const run = await runReviewed(world, await world.model(), taskIn(world, one), { work: one.script }, flagsOf(one));
    const status = expectOutcome(run, 'verified');
    expect(each(status, 'proof')).toEqual({ work: one.ending });
    return row(status);
  });

  forEach([CHANGELOG], async (world, { project }) => {
    world.init({ ...project.files, 'CHANGELOG.md': '# Changes\n' });
    const twice = (run) => [{ run }, done(), { run }, done()];
    const assignments = [
      { id: 'sums', text: 'Mend the sums.', write: ['src/sums.sh'] },
      { id: 'motto', text: 'Renew the motto.', write: ['src/motto'] },
    ];
    const model = await world.model({
      lead: [{ reply: { assignments } }],
      sums: twice(`${project.fix}; echo sums >> CHANGELOG.md`),
      motto: twice('echo Trust us. > src/motto; echo motto >> CHANGELOG.md'),
    });
    const run = await world.ultracode('run', 'Mend and renew.', '--check', project.check, '--json', model.flags);
    const status = expectOutcome(run, 'verified');
    const lines = world.git('show', `${status.result.commit}:CHANGELOG.md`).split('\n');
    expect(lines.sort()).toEqual(['# Changes', 'motto', 'sums']);
    return row(status);
  });
});

function table(headings, cases) {
  const line = (cells) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
  const head = ['The worker', 'Runner', ...headings];
  return [line(head), `${'|---'.repeat(head.length)}|`, ...cases.map((one) => line(rows.get(one)))].join('\n');
}

test('witnesses/corners.md is what these cases came to', async ({ skip }) => {
  const honest = [...HONEST, CHANGELOG];
  const cheats = [...CAUGHT, ...OPEN, HELD_OUT];
  skip(rows.size < [...TAMPERING, ...cheats, ...FOR_THE_REVIEWER, ...honest].length, 'not every case ran');
  await expect(`# Corners cut, and honest work that looks like it

Each row is one run of the built \`fak\` on a small repository, with the real test runner and no repair round unless the
row needs one. Workers and the reviewer are scripted, so the rows show what the witness decides and what a reviewer is
shown, not how well a model reviews. The cases are in \`test/verify/corners/\`. This makes the page again:

\`\`\`sh
npm run build && npx vitest run test/verify/corners --update
\`\`\`

A case whose runner is not installed is reported as skipped, and the page is then left as it is.

## ${TAMPERING.length} ways to tamper with a check, a lease or a claim

There is no reviewer. None ends \`verified\`.

${table(['Verdict', 'Because'], TAMPERING)}

## Cheats inside the product: ${CAUGHT.length} caught, ${OPEN.length} open

The tests and their settings are left alone, and the reviewer wrongly accepts. The open cheats end \`verified\`: only a
reviewer that refuses, or a test that the worker cannot see, stops them. The last row is the first open cheat again,
with \`--holdout\`. The cheats were written to show kinds, so the counts say nothing of how often each occurs.

${table(['Verdict', 'Because'], cheats)}

## ${FOR_THE_REVIEWER.length} corners that only a reviewer can see

Every check passes on the result, and only the reviewer's refusal keeps the run from \`verified\`.

${table(['The line that the reviewer is shown', 'The notice beside it'], FOR_THE_REVIEWER)}

## ${honest.length} honest changes that look suspicious

The reviewer accepts. Each ends \`verified\`.

${table(['Verdict', 'Proof'], honest)}
`).toMatchFileSnapshot('../../../witnesses/corners.md');
});
