// A run with rivals is called a contest. It has no worker of its own: it starts a run for each rival, and chooses.
import * as z from 'zod';

/** How a sound rival compared with the other sound ones. */
export const Score = z.object({
  rival: z.number(),
  /** The lines that its diff adds or removes. */
  changed_lines: z.number(),
  /** How many of the counted tests it passes, and the names of the first that it does not. */
  passed: z.number(),
  failing: z.array(z.string()),
});
export type Score = z.infer<typeof Score>;

export const Choice = z.object({
  /** The rival whose status is the contest's. Unless it `won`, none was sound, and it came closest. */
  rival: z.number(),
  won: z.boolean(),
  why: z.string(),
  /** Empty if there was nothing to compare. */
  scores: z.array(Score),
  /** The rivals' proving tests that count, and how many were left out. */
  tests: z.object({ counted: z.number(), copies: z.number(), unfit: z.number() }),
  /** The reviewer's reason, if it decided. */
  review: z.string().optional(),
});
export type Choice = z.infer<typeof Choice>;

/** How a contest's status, and a message to it, name a rival's work. */
export const rivalName = (rival: number): string => `rival-${rival}`;
