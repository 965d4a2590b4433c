import * as z from 'zod';
import { Assignment, Backend } from '../../plan/assignment.ts';
import * as field from '../../support/field.ts';
import { Finding, Rejection } from '../../verify/records.ts';
import { Change } from '../../workspace/git/change.ts';
import { AttemptCause, Author, Claim } from '../records.ts';
import { attemptsByAssignment, ofAttempt } from './fields.ts';

/** What the agents are given to do, and what they hand in. */
export const WORK_EVENTS = [
  field.event('asked', 'The lead or the reviewer is asked something.', { role: field.text('lead or reviewer.') }),
  field.event('answered', 'The lead or the reviewer has answered, and is not asked the same again.', {
    question: field.text('A digest of the question.'),
    message: field.text("The agent's final message."),
    thread: field.text('Its conversation.').optional(),
  }),
  field.event('assigned', 'The run has new assignments.', {
    author: Author,
    assignments: z.array(Assignment).describe('The new assignments.'),
    follows: field.texts('They start from the work of these that stands. One that was rejected does not block them.'),
    failure: field.text('The end of the output that made them necessary.').optional(),
    follow_up: z
      .object({
        message: field.text("The message's id."),
        thread_of: field.text('The assignment whose conversation it goes on in.').optional(),
        changes_optional: field.flag('The run has only read so far, so more findings will do in place of changes.'),
      })
      .optional()
      .describe('A message asks for this on top of the result.'),
    thread: field.text('The lead kept the task whole, and goes on as its worker in this conversation.').optional(),
  }),
  field.event('messaged', 'The user has said something to the run.', {
    id: field.text('Unique in the run. Release 0.1.0 gave none.').optional(),
    assignment: field.text('Whom it is for. Absent if it is for the whole run.').optional(),
    text: field.text('What the user said.'),
    to: field.texts('For one to the whole run: the assignments that had work open, or a question.').optional(),
  }),
  field.event('attempt_started', 'A turn begins. When a stopped attempt goes on, it has the same number.', {
    ...ofAttempt,
    cause: AttemptCause,
    role: field.text('The slot that works on it: worker-N.'),
    backend: Backend.describe('The agent.'),
    start: field.text('The commit that it starts from.'),
    parents: attemptsByAssignment.describe('The attempt of each assignment that it comes directly after.'),
  }),
  field.event('thread_opened', 'The worker has a conversation, in which later attempts go on.', {
    ...ofAttempt,
    thread: field.text("The agent's id for it."),
  }),
  field.event('message_read', 'A message reached the model in the middle of a turn. Earlier ones are in its brief.', {
    ...ofAttempt,
    message: field.text("The message's id."),
  }),
  field.event('turn_ended', "The worker's turn is over, and is never paid for again.", {
    ...ofAttempt,
    claim: Claim.optional(),
    failure: Rejection.optional().describe('Why the agent did not finish.'),
  }),
  field.event('effect_pinned', 'What the worker really changed is committed, and kept under a ref.', {
    ...ofAttempt,
    ref: field.text('The ref.'),
    commit: field.text('The commit. Its parent is the tree that the attempt started from.'),
    date: field.number("The commit's date, in seconds since 1970."),
    message: field.text("The commit's message.").optional(),
    changes: z.array(Change).describe('All that the assignment has changed so far.'),
  }),
  field.event('lease_grown', 'A lease that the lead chose takes more paths. That counts once it is read back.', {
    ...ofAttempt,
    paths: field.texts('The new paths.'),
    follows: field.texts('The assignments that hold some of them, and so go first.'),
  }),
  field.event('read_back', 'The attempt was held to the rules that need no check.', {
    ...ofAttempt,
    findings: z.array(Finding).describe('The findings whose quotes are in the files that they cite.'),
    unsound: z.array(Finding).describe('The findings whose quotes are not.'),
    read: field.texts('The files that it says it read, and that exist.'),
    rejection: Rejection.optional().describe('The first rule that it broke.'),
  }),
  field.event('summarised', 'The findings have been summed up.', {
    summary: field.text('Absent if there is no summary any more.').optional(),
  }),
] as const;
