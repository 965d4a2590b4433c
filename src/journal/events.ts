import * as z from 'zod';
import { GUARD_EVENTS } from '../gateway/events.ts';
import { JUDGEMENT_EVENTS } from './events/judgement.ts';
import { LANDING_EVENTS } from './events/landing.ts';
import { RUN_EVENTS } from './events/run.ts';
import { WORK_EVENTS } from './events/work.ts';

export const RunEvent = z.discriminatedUnion('type', [
  ...RUN_EVENTS,
  ...WORK_EVENTS,
  ...JUDGEMENT_EVENTS,
  ...LANDING_EVENTS,
  ...GUARD_EVENTS,
]);
export type RunEvent = z.infer<typeof RunEvent>;

/** An event with the time at which it was written, in milliseconds. */
export type Entry<Type extends RunEvent['type'] = RunEvent['type']> = Extract<RunEvent, { type: Type }> & {
  at: number;
};
