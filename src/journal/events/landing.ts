import * as z from 'zod';
import { Assignment } from '../../plan/assignment.ts';
import * as field from '../../support/field.ts';
import { Proof } from '../../verify/records.ts';
import { Change } from '../../workspace/git/change.ts';
import { Landing } from '../landing-records.ts';
import { commitAndTree, sessionEnd, sessionStart } from './fields.ts';

const result = field.text("The commit of the run's result.");
const tip = field.text('The commit that it is to go on top of.');
const onto = field.text('The branch.');

/** These come after `finished`, and leave its verdict as it is. */
export const LANDING_EVENTS = [
  field.event('tip_opened', "A supervisor takes the result to a branch's tip. It ends with tip_judged or stopped.", {
    ...sessionStart,
    onto,
    pr: field.flag('It is for a pull request.').optional(),
    force: field.flag('--force was given.').optional(),
    tip: z.object(commitAndTree).describe("The branch's tip, which takes the place of the base."),
  }),
  field.event('tip_judged', "That supervisor has ended in order. The run's own verdict stays.", sessionEnd),
  field.event('mending_assigned', 'The result does not fit the tip, so a worker is to mend it.', {
    result,
    tip,
    from: field.text('The commits after this one are to land.'),
    to: field.text('The last of them.'),
    changes: z.array(Change).describe('Their changes on the tip, with any conflict markers.'),
    conflicts: field.texts('The files that are in conflict.'),
    spec: Assignment.describe('The assignment that mends it.'),
    failure: field.text('The end of the failing output.').optional(),
  }),
  field.event('mended', 'The mended result has passed the checks and the review on the tip.', {
    result,
    tip,
    commit: field.text('The commit that holds it.'),
    proof: Proof.optional(),
    notices: field.texts('What fak noticed in the mending, for a person to look at.'),
  }),
  field.event('landing_prepared', 'Written before the branch moves, so that a kill cannot hide a landing.', {
    result,
    tip,
    onto,
    commit: field.text('The result has landed if the branch holds this commit.'),
    pushed_to: field.text('For a pull request: the branch that it is pushed to.').optional(),
  }),
  field.event('landing_ended', 'How one try to land the result ended.', { ...Landing.shape, result }),
] as const;
