import * as z from 'zod';
import * as field from '../../support/field.ts';
import { CheckReport, CheckState, Rejection, WaivableReason } from '../../verify/records.ts';
import { Choice } from '../rivals.ts';
import { attemptsByAssignment, ofAttempt } from './fields.ts';

const rejections = z.array(Rejection.extend(ofAttempt)).describe('The attempts that are rejected, and why.');

/** What the checks, the reviewer and the user make of the work. */
export const JUDGEMENT_EVENTS = [
  field.event('checks_found', "No check was given, so the project's tests are used. A later list replaces this.", {
    commands: field.texts('The commands that run them.'),
  }),
  field.event('checked', 'One run of one check on one tree.', {
    tree: field.text("The tree's id."),
    command: field.text('The check.'),
    state: CheckState.exclude(['flaky']).describe('How it ended.'),
    log_path: field.text('The file that holds its output.'),
    tail: field.text('The short end of its output, unless it passed.'),
    reused: field.flag('It was made for another run, or for `fak verify`.').optional(),
    purpose: z
      .enum(['repeat', 'some_tests', 'held_out'])
      .optional()
      .describe("Absent for the check's first, plain run on that tree."),
  }),
  field.event('cleared', "An attempt's own checks pass, so what comes after it may start.", ofAttempt),
  field.event('judged', 'The checks have run on all the work that stood at the time.', {
    checks: z.array(CheckReport).describe('What each showed.'),
  }),
  field.event('rejected', 'The checks reject some work.', {
    rejections,
    early: field.flag('They ran before all the work was there.').optional(),
  }),
  field.event('reinstated', 'The whole did not bear out an early rejection. Later attempts are undone.', {
    ...ofAttempt,
    rejection: Rejection.optional().describe("The reviewer's refusal of the very same changes, which still holds."),
  }),
  field.event('reviewed', 'The reviewer has answered. Work that it neither accepts nor rejects has no review.', {
    shown: attemptsByAssignment.describe('The attempt of each assignment that it was shown.'),
    accepted: field.texts('The assignments that it accepts.'),
    rejections,
    reason: field.text('Its reason.'),
    remarks: field.texts('What else it wants the user to know.').optional(),
    title: field.text('One line for all that it was shown.').optional(),
  }),
  field.event('waived', 'The user has overruled a rejection.', {
    ...ofAttempt,
    reason: WaivableReason.describe('The rule that rejected it.'),
    detail: field.text('The rejection, in a sentence.'),
    paths: field.texts('The files outside the lease, or the missing artifacts.'),
    follows: field.texts('The assignments that hold some of those files, and so go first.'),
    parents: attemptsByAssignment.describe('The attempts of those on which the work can stand as it is.'),
  }),
  field.event('chosen', 'One of the rivals was chosen.', Choice.shape),
] as const;
