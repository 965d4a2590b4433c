// A run with rivals is called a contest. It has no worker of its own: it starts a run for each rival, and chooses.
// Otherwise it is an ordinary run, so `wait`, `cancel` and `resume` need no code for it.
import * as z from 'zod';
import * as field from '../support/field.ts';

/** How a sound rival compared with the other sound ones. */
export const Score = z.object({
  rival: field.number('Its number, from 1.'),
  changed_lines: field.number('The lines that its diff adds or removes.'),
  passed: field.number('How many of the counted tests it passes.'),
  failing: field.texts('The first of them that it does not pass.'),
});
export type Score = z.infer<typeof Score>;

export const Choice = z.object({
  rival: field.number("The rival whose status is the run's, from 1."),
  won: field.flag('False if none was sound, and this one only came closest.'),
  why: field.text('The reason, in a sentence.'),
  scores: z.array(Score).describe('How the sound rivals compared. Empty if there was nothing to compare.'),
  tests: z
    .object({
      counted: field.number('How many count.'),
      copies: field.number('How many were left out as copies of another.'),
      unfit: field.number('How many were left out because they fit the code of no other rival.'),
    })
    .describe("The rivals' proving tests, by which they were compared."),
  review: field.text("The reviewer's reason, if it decided.").optional(),
});
export type Choice = z.infer<typeof Choice>;

/** How a contest's status, and a message to it, name a rival's work. */
export const rivalName = (rival: number): string => `rival-${rival}`;
