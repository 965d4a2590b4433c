import { existsSync } from 'node:fs';
import { itemRun, readWave } from '../batch/wave/record.ts';
import { journalPath, type RunLocation } from '../journal/layout.ts';
import { FakError, usageError } from '../support/errors.ts';
import { listed, oneLine } from '../support/text.ts';

const MOST_NAMED = 20;

/** For an operation that takes one run, and was given a whole wave. */
export function itemNeeded(wave: RunLocation): FakError {
  const started = listed([...readWave(wave).state.started.keys()], MOST_NAMED);
  const choice = started ? `Name one of its items with --item: ${started}.` : 'None of its items has started.';
  return usageError(`${wave.id} is a wave, and this takes one run. ${choice}`);
}

export function runOfItem(wave: RunLocation, typed: string): RunLocation {
  const { state } = readWave(wave);
  const ids = state.plan.items.map(({ id }) => id);
  const item =
    ids.find((id) => id === typed) ?? ids.find((id) => id.toLowerCase() === typed.replace(/^#/, '').toLowerCase());
  if (item === undefined)
    throw usageError(`${wave.id} has no item ${oneLine(typed, 80)}. It has ${listed(ids, MOST_NAMED)}.`);
  const run = itemRun(wave, state, item);
  if (run && existsSync(journalPath(run))) return run;
  throw new FakError(`The item ${item} has not started, so it has no run.`);
}
