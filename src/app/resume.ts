import { randomUUID } from 'node:crypto';
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Layer } from '../plan/layers.ts';
import type { Settings } from '../plan/settings.ts';
import { menderMeant } from '../run/message-routing.ts';
import { resumeRun } from '../run/resume.ts';
import { readRun } from '../status/read.ts';
import type { Status } from '../status/schema.ts';
import { usageError } from '../support/errors.ts';
import { readIfThere } from '../support/files.ts';
import type { Withheld } from '../support/withheld.ts';
import type { Repository } from '../workspace/git/git.ts';
import { correctSettings } from './correct-settings.ts';
import { findJournalledRun, type RunQuery } from './find-run.ts';
import { checkMessageText } from './message-going-run.ts';
import type { Observer } from './observer.ts';
import { superviseHere } from './run.ts';

export interface ResumeInput {
  /** Only the settings that are given change, and lists add to the run's. */
  corrections?: Layer;
  /** What the user agrees to let into the sandbox. An ignored file is added to `.worktreeinclude`. */
  letIn?: readonly Withheld[];
  /** For the worker of `assignment`. Without one, it answers the open questions, or else asks for more work. */
  message?: string;
  assignment?: string;
}

function settingsThatLetIn(withheld: readonly Withheld[]): Layer {
  const named = (wanted: Withheld['kind']): string[] =>
    withheld.filter(({ kind }) => kind === wanted).map(({ name }) => name);
  if (withheld.length === 0) return {};
  return {
    env: named('variable'),
    allow_read: named('path'),
    allow_ports: named('port').map(Number),
    ...(named('network').length > 0 && { network: 'all' }),
    ...(named('socket').length > 0 && { sandbox: false }),
  };
}

function includeFiles({ root }: Repository, withheld: readonly Withheld[]): void {
  const path = join(root, '.worktreeinclude');
  const patterns = withheld
    .filter(({ kind }) => kind === 'file')
    .map(({ name }) => `/${name.replace(/[\\*?[ ]/g, '\\$&')}\n`);
  if (patterns.length > 0)
    appendFileSync(path, [/[^\n]$/.test(readIfThere(path) ?? '') ? '\n' : '', ...patterns].join(''));
}

/** Continues a run in this process. A finished run is left as it is, unless it gets a message or a correction. */
export async function resume(query: RunQuery, input: ResumeInput, observer: Observer): Promise<Status> {
  const { letIn = [], message: text, assignment } = input;
  const corrections = { ...input.corrections, ...settingsThatLetIn(letIn) };
  if ((assignment ?? text) !== undefined && !text?.trim()) throw usageError('Say what you want with --message TEXT.');
  if (text) checkMessageText(text);
  const { resumable: location, repository, status } = await findJournalledRun(query);
  includeFiles(repository, letIn);
  const { state, integrity } = readRun(location);
  const corrected = Object.values(corrections).some((value) => value !== undefined);
  if (state?.ending?.type === 'finished' && integrity === 'intact' && !text && !corrected) return status();

  const mender = state && text && menderMeant(state, assignment);
  if (mender) {
    const event = { type: 'messaged', id: randomUUID(), text, assignment: mender.spec.id } as const;
    return (await import('./land.ts')).landAfter(query, { event, corrections }, observer);
  }

  const correct = (settings: Settings): Settings => correctSettings(settings, corrections);
  const message = text ? { text, assignment } : undefined;
  return superviseHere((onEntry) => resumeRun(location, { correct, message, onEntry }), observer);
}
