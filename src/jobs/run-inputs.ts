import { relative } from 'node:path';
import type { Attachment } from '../agents/attachments.ts';
import type { VendorName } from '../agents/backends.ts';
import type { TurnInputs } from '../agents/inputs.ts';
import type { Instructions } from '../agents/instructions/contract.ts';
import type { Backend } from '../plan/assignment.ts';
import type { History } from '../workspace/git/history.ts';

/** What a launch read and copied for its agents. */
export interface RunInputs {
  instructions: Partial<Record<VendorName, Instructions>>;
  attachments: Attachment[];
  copies?: string;
}

/**
 * The inputs of one backend's turns. Where no launch has read its instructions, as for the reviewer of `fak verify`,
 * they come from the base and the user's home alone: the checkout may hold the very change that is judged.
 */
export async function inputsFor(backend: Backend, { repository, base }: History, run?: RunInputs): Promise<TurnInputs> {
  const files = { attachments: run?.attachments ?? [], copies: run?.copies };
  if (backend === 'command') return files;
  const known = run?.instructions[backend];
  if (known) return { ...files, instructions: known };
  const { readInstructions } = await import('../agents/instructions/read.ts');
  const { instructions } = await readInstructions(backend, { repository, base, directory: repository.root });
  return { ...files, instructions };
}

/** An attachment that is mounted inside a workspace leaves an empty file at its path. */
export function mountPointsOf({ repository }: History, run?: RunInputs): string[] {
  const paths = (run?.attachments ?? []).flatMap(({ path, realPath }) => [path, realPath]);
  return paths.map((path) => relative(repository.root, path));
}
