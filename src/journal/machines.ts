import * as z from 'zod';
import { Caller } from '../gateway/events.ts';
import { groupBy } from '../support/collections.ts';
import * as field from '../support/field.ts';

/** The codes of the warnings that are about the queue, and not about one run. */
export const QUEUE_WARNINGS = ['no_worker', 'queue_down', 'worker_lost', 'worker_set_aside', 'worker_version'] as const;

export const JobTaken = z.object({
  machine: field.text("The worker's name."),
  caller: Caller.optional().describe('Whose turn it took. Absent if it took the checks.'),
});

/** What one worker was given. A turn that started again, or checks that moved, stand under the last worker alone. */
export const MachineWork = z.object({
  name: field.text("The worker's name."),
  turns: z.array(Caller).describe("The agents' turns that it did."),
  checks: field.flag('It ran the checks.'),
});
export type MachineWork = z.infer<typeof MachineWork>;

export class Machines {
  readonly #latest = new Map<string, z.infer<typeof JobTaken>>();

  note(taken: z.infer<typeof JobTaken>): void {
    const { role, assignment, attempt } = taken.caller ?? {};
    this.#latest.set(JSON.stringify(assignment === undefined ? [role] : [assignment, attempt]), taken);
  }

  /** Undefined where all was done on this machine. */
  get all(): MachineWork[] | undefined {
    if (this.#latest.size === 0) return undefined;
    return [...groupBy(this.#latest.values(), ({ machine }) => machine)].map(([name, jobs]) => ({
      name,
      turns: jobs.flatMap(({ caller }) => caller ?? []),
      checks: jobs.some(({ caller }) => !caller),
    }));
  }
}
