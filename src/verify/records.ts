import * as z from 'zod';
import * as field from '../support/field.ts';
import { Withheld } from '../support/withheld.ts';

export const Verdict = z
  .enum(['verified', 'partial', 'refuted', 'unverified'])
  .describe(
    'verified: all the work was accepted and has proof. partial: so has what is in the result, and the rest was left out. refuted: nothing was accepted, or your check fails on the result. unverified: there is no proof, or the run has not finished.',
  );
export type Verdict = z.infer<typeof Verdict>;

export const RejectionReason = z
  .enum([
    'agent_failed',
    'blocked',
    'no_effect',
    'outside_lease',
    'too_large',
    'missing_artifact',
    'check_failed',
    'checks_edited',
    'conflict',
    'bad_citation',
    'review_rejected',
  ])
  .describe('Why the work was rejected: the first of these that applies.');
export type RejectionReason = z.infer<typeof RejectionReason>;

/** The rules that the user can overrule. A failing check is not among them. */
export const WaivableReason = RejectionReason.extract([
  'checks_edited',
  'missing_artifact',
  'outside_lease',
  'review_rejected',
]);
export type WaivableReason = z.infer<typeof WaivableReason>;

export const REJECTED_BY_CHECKS: RejectionReason[] = ['check_failed', 'checks_edited', 'conflict'];

export const Rejection = z.object({
  assignment: field.text('The id of the rejected assignment.'),
  reason: RejectionReason,
  detail: field.text('The reason, in a sentence.'),
  tail: field.text('The short end of the failing output.').optional(),
  final: field.flag('A repair round would be of no use.').optional(),
  unless: z
    .enum(['approved', 'failing_allowed'])
    .optional()
    .describe('What would let it stand: the word of a reviewer or the user, or --allow-failing.'),
  paths: field.texts('The artifacts that are missing.').optional(),
  unsoundAnyway: field.flag('Even without this rejection, a check fails or nothing proves the work.').optional(),
  advisory: field.flag('Only the lead asks for this. It sends the work back, and never leaves it out.').optional(),
});
export type Rejection = z.infer<typeof Rejection>;

export const CheckState = z
  .enum(['passed', 'failed', 'error', 'flaky'])
  .describe(
    'error: it could not start, was killed, ran out of time, skipped its tests or lacks something. flaky: it gave two answers on one tree.',
  );
export type CheckState = z.infer<typeof CheckState>;

export const Proof = z
  .enum(['check', 'tests', 'review'])
  .describe(
    'The strongest first. check: your check went from red to green. tests: a test fails without the work and passes with it. review: the reviewer accepted it.',
  );
export type Proof = z.infer<typeof Proof>;

export const Finding = z.object({
  claim: field.text('What was found.'),
  path: field.text('The file that shows it.'),
  line: field.number('The line at which the quote is.'),
  quote: field.text('Text of that file, which fak compares with it.'),
});
export type Finding = z.infer<typeof Finding>;

const testLists = {
  fixed: field.texts('They failed on the base, and pass on the result as the base has them.'),
  broken: field.texts('They passed on the base, and now fail.'),
  added: field.texts('All the tests that the base does not have.'),
  proving: field.texts('The work added or changed them. They fail or cannot load without it, and pass with it.'),
  lost: field.texts('They ran on the base, and are now absent or skipped.'),
  rewritten: field.texts('They ran on the base, and pass now only because they were edited.'),
  still_failing: field.texts('They fail on both the base and the result.'),
  flaky: field.texts('They gave two answers on one tree.'),
  failing: field.texts('New tests that fail, and files that no longer load.'),
  did_not_load: field.texts('The fixed and proving tests that failed on the base only because they could not load.'),
  disarmed: field.texts('They pass even with an impossible assertion.'),
};

export const TestList = z.object(testLists).keyof();
export type TestList = z.infer<typeof TestList>;

/** A check's tests on the result, beside the base. */
export const TestSummary = z.object({
  runner: field.text('The test runners that were read.'),
  passed: field.number('How many tests passed on the result.'),
  failed: field.number('How many failed there.'),
  skipped: field.number('How many were skipped there.'),
  ...testLists,
  omitted: z
    .partialRecord(TestList, z.number())
    .describe('How many entries were cut from each list that was too long.'),
});
export type TestSummary = z.infer<typeof TestSummary>;

export const Failures = z.object({
  tests: z
    .array(z.object({ name: field.text('As the lists of tests have it.'), message: field.text('Why it failed.') }))
    .describe('The first tests that failed, and files that did not load.'),
  rest: field.text('What else went wrong.'),
});
export type Failures = z.infer<typeof Failures>;

export const CheckReport = z.object({
  command: field.text('The shell command.'),
  assignment: field.text('Whose check it is. Null for one of the whole run or of the project.').nullable(),
  source: z
    .enum(['task', 'project', 'lead'])
    .describe(
      'task: you gave it. project: it is in fak.yaml, or was found. lead: a model wrote it, so it decides nothing.',
    ),
  base: CheckState.nullable().describe('How it ended on the base. Null until it has run there.'),
  result: CheckState.nullable().describe('How it ended on the result. Null until it has run there.'),
  log_path: field.text('The file that holds its output.').nullable(),
  tail: field.text("Unless it passed: the failing tests' messages, or the short end of its output.").optional(),
  failures: Failures.optional().describe('The parts of `tail`, where that names failing tests.'),
  tests: TestSummary.nullable()
    .default(null)
    .describe(
      'Its tests, each as "file: name". Null until it is judged, with held-out files, and when only its exit code can be read.',
    ),
  excused: field.flag('It failed, but only in tests that fail on the base too.').optional(),
  excusable: field.flag('--allow-failing would excuse it.').optional(),
  held_out: field.flag("This is the check's extra run with the held-out files.").optional(),
  withheld: z.array(Withheld).optional().describe('What it needs and the sandbox keeps out.'),
});
export type CheckReport = z.infer<typeof CheckReport>;
