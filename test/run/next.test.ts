import { describe, expect } from 'vitest';
import { attempts, says } from '../support/judged.ts';
import { complete, NO_REPAIRS, part, taskOf, test } from '../support/world.ts';

const A = complete('a');
const observer = { id: 'a', text: 'Look.', checks: ['sh check.sh a'] };

/** Each kind of outcome: the assignment, its worker, more flags, and all the steps from there to the end. */
const OUTCOMES = {
  'a failing check': [part('a'), attempts('echo no > parts/a', A), [], ['resume --max-repairs 1', 'merge']],
  'a worker that repeats itself': [
    part('a'),
    'echo no > parts/a',
    [],
    ['resume --max-repairs 1', 'resume --max-repairs 2', 'logs --assignment a'],
  ],
  'a crash, then no change': [
    part('a'),
    attempts('exit 3', 'true', A),
    [],
    ['resume --max-repairs 1', 'resume --max-repairs 2', 'merge'],
  ],
  'a question': [
    part('a'),
    attempts(says({ status: 'blocked', summary: 'Which?' }), A),
    [],
    [expect.stringMatching(/--assignment a/), 'merge'],
  ],
  'an edited check that fails too': [
    part('a', { write: ['.'], checks: ['sh check.sh a', 'sh guard.sh'] }),
    attempts(
      'echo true > check.sh; echo BROKEN > parts/b',
      `git checkout -q . 2>/dev/null; git show HEAD:check.sh > check.sh; echo empty > parts/b; ${A}`,
    ),
    [],
    ['resume --max-repairs 1', 'merge'],
  ],
  'an edited check': [part('a', { write: ['.'] }), 'echo true > check.sh', [], ['accept', 'diff']],
  'a red check of the whole run': [
    part('a', { write: ['parts'] }),
    `[ $FAK_ASSIGNMENT = a ] && ${A} || ${complete('b')}`,
    ['--check', 'sh check.sh b'],
    ['resume --max-repairs 1', 'merge'],
  ],
  'a check that its reader cannot mend': [observer, says({ files: ['parts/a'] }), [], ['logs --assignment a']],
};

describe.concurrent('`next` leads somewhere new', () => {
  for (const [kind, [assignment, worker, flags, expected]] of Object.entries(OUTCOMES)) {
    test(`from ${kind}`, async ({ world }) => {
      let { json: status } = await world.init().run(taskOf([assignment]), '--agent-command', worker, NO_REPAIRS, flags);
      const steps = [];
      for (;;) {
        const { next } = status.outcome;
        const step = next.replace(/^(fak ultracode|git) /, '').replace(/ (fak\/)?orch-\w+/, '');
        expect(steps).not.toContain(step);
        steps.push(step);
        const isLast = /^(merge|diff|logs)/.test(step);
        const ended = await world.paste(isLast ? next : `${next} --json`);
        if (isLast) expect(ended).toMatchObject({ code: 0, stdout: expect.stringMatching(/\w/) });
        if (isLast) break;
        status = ended.json;
      }
      expect(steps).toEqual(expected);
    });
  }
});
