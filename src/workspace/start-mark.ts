import { join } from 'node:path';
import type { Sandbox } from '../sandbox/contract.ts';
import { readIfThere } from '../support/files.ts';

/** Written beside a worker's files once they are whole. A resume may use another sandbox, so it names that too. */
export interface StartMark {
  sandbox: string;
  /** The files are an overlay's upper layer, and no full copy. */
  layered: boolean;
  commit: string;
}

export const startMarkPath = (directory: string): string => join(directory, 'start');

export function startMark({ kind, withMounts }: Sandbox, commit: string): StartMark {
  return { sandbox: kind, layered: withMounts !== undefined, commit };
}

export function startMarkText({ sandbox, layered, commit }: StartMark): string {
  return `${sandbox} ${layered ? 'layered' : 'copied'} ${commit}`;
}

/** Undefined if there is no whole workspace in this directory. */
export function readStartMark(directory: string): StartMark | undefined {
  const [sandbox = '', form, commit] = readIfThere(startMarkPath(directory))?.split(' ') ?? [];
  return commit === undefined ? undefined : { sandbox, layered: form === 'layered', commit };
}
