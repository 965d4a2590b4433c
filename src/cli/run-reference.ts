import type { RunQuery } from '../app/find-run.ts';
import { type Flags, homeOption, text } from './options.ts';

/** The flags of every command that takes `[RUN]`. */
export const referenceOptions = {
  ...homeOption,
  session: text('ID', 'The latest run of this session, in place of RUN'),
};

export function runQuery({ home, session }: Flags<typeof referenceOptions>, [run]: string[]): RunQuery {
  return { run, home, session };
}
