import { dirname } from 'node:path';
import { AGENT_PROGRAMS } from '../support/confined.ts';

/** A PATH for the sandbox on which these programs come first. */
export const pathWith = (...programs) => [...programs.map(dirname), AGENT_PROGRAMS, '/usr/bin', '/bin'].join(':');

/** What a report says beside its tests when nothing went wrong. */
export const WHOLE = { unloaded: [], cutShort: [], otherFailures: [], stoppedEarly: false };
