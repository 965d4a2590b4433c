import { shellWord } from '../support/text.ts';
import type { RunLocation } from './layout.ts';

/** A command about a run that works when it is pasted. */
export function commandFor({ id, home }: RunLocation, verb: string, ...flags: string[]): string {
  return ['fak', 'ultracode', verb, id, ...(home.chosen ? ['--home', home.directory] : []), ...flags]
    .map(shellWord)
    .join(' ');
}
