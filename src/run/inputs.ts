import { existsSync, realpathSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { copyAttachments } from '../agents/attachments.ts';
import type { RunInputs } from '../jobs/run-inputs.ts';
import { type RunLocation, runDirectory } from '../journal/layout.ts';
import { realPaths } from '../sandbox/hidden.ts';
import { readIfThere } from '../support/files.ts';
import type { Warning } from '../support/warning.ts';
import { type Launched, unseenFileWarnings } from './unseen-files.ts';
import { backendsOf } from './usable-agents.ts';

const inputsPath = (run: RunLocation): string => join(runDirectory(run), 'inputs.json');
const copiesPath = (run: RunLocation): string => join(runDirectory(run), 'files');

/** Stores the instructions and attachments as they are now, so that every turn and every resume gets the same. */
export async function storeInputs(run: RunLocation, request: Launched): Promise<Warning[]> {
  const { repository, base, checkoutStatus, settings, task } = request;
  const directory = realpathSync.native(request.directory);
  const inputs: RunInputs = { instructions: {}, attachments: copyAttachments(settings.attach ?? [], copiesPath(run)) };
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
    const read = await readInstructions(backend, { repository, base, directory, ignored, closed }, copiesPath(run));
    inputs.instructions[backend] = read.instructions;
    warnings.push(...read.warnings);
  }
  writeFileSync(inputsPath(run), JSON.stringify(inputs), { mode: 0o600 });
  return warnings;
}

export function storedInputs(run: RunLocation): RunInputs | undefined {
  const stored = readIfThere(inputsPath(run));
  if (stored === undefined) return undefined;
  const copies = existsSync(copiesPath(run)) ? realpathSync.native(copiesPath(run)) : undefined;
  return { ...(JSON.parse(stored) as RunInputs), copies };
}
