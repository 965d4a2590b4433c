import { expect } from 'vitest';
import { pullRequestText } from '../../src/status/pull-request.ts';
import { attempts, refuses, runReviewed, says, textOf } from '../support/judged.ts';
import { accepts } from '../support/model.ts';
import { complete, expectOutcome, NO_REPAIRS, part, shellWorkers, taskOf, test } from '../support/world.ts';

const conventional = (world) => {
  world.init().sh('for n in 1 2; do git commit -q --allow-empty -sm "fix(parts): mend number $n"; done');
  return world;
};

test('commits, pull request and remarks describe the work as it ended', async ({ world }) => {
  const model = await world.model({
    reviewer: [
      refuses({ a: 'It says DRAFT.' }),
      { reply: { ...accepts.reply, title: 'Complete two parts', remarks: ['Part b has no test. Ask @ann.'] } },
    ],
  });
  const a = attempts(
    `echo ready DRAFT > parts/a; ${says({ commit: 'Draft a', remarks: ['Part c is empty too.'] })}`,
    `grep -q 'fix(parts): mend number 2' && ${complete('a')}
     ${says({ summary: 'Took DRAFT out.', commit: `Fix part a.\n\n${world.repo}/parts/a was empty. Fixes #7.\n\nFixes #12` })}`,
  );
  const task = taskOf([part('a'), part('b', { text: 'Complete b. Look at check.sh first.' })], {
    text: 'Complete the parts. Closes #12.',
  });
  const status = expectOutcome(await runReviewed(conventional(world), model, task, { a }), 'verified');
  expect(textOf(model.asked('reviewer')[1])).toMatch(/You refused its earlier work.*It says DRAFT/s);

  const trailers = (id) =>
    `Fak-Run: ${status.run_id}\nFak-Assignment: ${id}\nSigned-off-by: Tester <tester@example.invalid>`;
  expect(world.git('log', '--reverse', '--format=%B', `main..${status.result.ref}`)).toBe(
    `fix: fix part a\n\nparts/a was empty. Addresses #7.\n\nFixes #12\n\n${trailers('a')}\n\nfeat: complete b\n\n${trailers('b')}`,
  );

  const { title, body } = pullRequestText(status, world.repo);
  expect(title).toBe('feat: complete two parts');
  expect(body).toContain('**fix: fix part a**\n\nparts/a was empty.');
  expect(body).toContain('- `sh check.sh b` failed before, and passed with the change.');
  expect(body).toMatch(/\n\nCloses #12\n\n.*- Part b has no test/s);
  expect(body).not.toMatch(/DRAFT|Look at|Part c|@ann|#7|\/var\/tmp/);

  expect(status.remarks).toEqual([
    { assignment: null, text: 'Part b has no test. Ask @ann.' },
    { assignment: 'a', text: 'Part c is empty too.' },
  ]);
  const { stdout } = await world.ultracode('status');
  expect(stdout).toMatch(/The reviewer says: Part b has no test.*a says: Part c is empty too/s);

  const again = expectOutcome(await world.ultracode('resume', '--json', '--max-repairs', '3'), 'verified');
  expect(again.result).toEqual(status.result);
});

test('the title of a partial result does not claim the whole task', async ({ world }) => {
  const status = expectOutcome(await world.init().run(taskOf(), shellWorkers({ c: 'true' }), NO_REPAIRS), 'partial');
  const { title, body } = pullRequestText(status, world.repo);
  expect(title).toBe('Update parts/a and parts/b');
  expect(body).toContain('- `c` was rejected (`no_effect`), and is not in this change.');
});
