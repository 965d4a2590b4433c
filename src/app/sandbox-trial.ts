import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import type { Sandbox } from '../sandbox/contract.ts';
import { openSandbox } from '../sandbox/open.ts';
import { privateDirectory, removeTrees, userDirectory } from '../support/files.ts';

/** What the sandbox can do on this machine. It throws the cause and the remedy if there is none. */
export async function trySandbox(enabled: boolean): Promise<Pick<Sandbox, 'kind' | 'withMounts' | 'nestingFailure'>> {
  const scratch = mkdtempSync(join(privateDirectory(userDirectory('CACHE')), 'doctor-'));
  try {
    const sandbox = await openSandbox({ enabled, env: [], ports: [], scratch });
    sandbox.close();
    return sandbox;
  } finally {
    await removeTrees([scratch]);
  }
}
