import { FakError, usageError } from '../../support/errors.ts';
import { plural, shellWord } from '../../support/text.ts';
import type { Source } from './backlog.ts';
import { readSource } from './read.ts';

function asSource(text: string): Source | undefined {
  try {
    return readSource('', text);
  } catch (error) {
    if (error instanceof FakError) return undefined;
    throw error;
  }
}

/**
 * Says that `wave` is the command for a backlog that was given as one task. A plain checklist may well be one task with
 * its steps, so it only gets a warning. `file` is unset for what was piped in.
 */
export function pointToWave(file: string | undefined, text: string, onWarning: (message: string) => void): void {
  const source = asSource(text);
  const open = source?.items.filter(({ finished }) => !finished).length ?? 0;
  const isJsonFile = file !== undefined && source?.format !== 'checklist' && source?.format !== 'spec-kit';
  if (!source?.items.length || (open < 2 && !isJsonFile)) return;
  const found = `${file ?? 'stdin'} is a backlog with ${plural(open, 'open item')}`;
  const advice = `\`fak wave ${shellWord(file ?? '-')}\` gives each its own run, branch and verdict`;
  if (source.format !== 'checklist') throw usageError(`${found}, not one task. ${advice}`);
  onWarning(`${found}, and is taken as one task. ${advice}`);
}
