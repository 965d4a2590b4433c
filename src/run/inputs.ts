import { existsSync, realpathSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { copyAttachments } from '../agents/attachments.ts';
import type { RunInputs } from '../jobs/run-inputs.ts';
import { realPaths } from '../sandbox/hidden.ts';
import { privateDirectory, readIfThere } from '../support/files.ts';
import type { Warning } from '../support/warning.ts';
import { type Launched, unseenFileWarnings } from './unseen-files.ts';
import { backendsOf } from './usable-agents.ts';

// `store` is the directory of a run, or of the group that it belongs to.
const inputsPath = (store: string): string => join(store, 'inputs.json');
const copiesPath = (store: string): string => join(store, 'files');

/** Stores the instructions and attachments as they are now, so that every turn and every resume gets the same. */
export async function storeInputs(store: string, request: Launched): Promise<Warning[]> {
  const { repository, base, checkoutStatus, settings, task } = request;
  privateDirectory(store);
  const directory = realpathSync.native(request.directory);
  const inputs: RunInputs = {
    instructions: {},
    attachments: copyAttachments(settings.attach ?? [], copiesPath(store)),
  };
  const warnings = await unseenFileWarnings({ ...request, directory });
  const ignored = [
    ...checkoutStatus.ignored,
    ...checkoutStatus.secrets,
    ...checkoutStatus.untracked.filter((path) => !base.has(path)),
  ];
  const closed = realPaths(settings.holdout === undefined ? [] : [settings.holdout]);
  for (const backend of backendsOf(settings, task.assignments)) {
    if (backend === 'command') continue;
    const { readInstructions } = await import('../agents/instructions/read.ts');
    const read = await readInstructions(backend, { repository, base, directory, ignored, closed }, copiesPath(store));
    inputs.instructions[backend] = read.instructions;
    warnings.push(...read.warnings);
  }
  writeFileSync(inputsPath(store), JSON.stringify(inputs), { mode: 0o600 });
  return warnings;
}

export function storedInputs(store: string): RunInputs | undefined {
  const stored = readIfThere(inputsPath(store));
  if (stored === undefined) return undefined;
  const copies = existsSync(copiesPath(store)) ? realpathSync.native(copiesPath(store)) : undefined;
  return { ...(JSON.parse(stored) as RunInputs), copies };
}
