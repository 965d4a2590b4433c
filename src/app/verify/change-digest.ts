import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { digest } from '../../support/digest.ts';
import { privateDirectory, removeTrees } from '../../support/files.ts';
import { repositoryCache } from '../../workspace/cache/cache.ts';
import { findChange, NothingChanged } from '../../workspace/change-under-test.ts';
import type { Repository } from '../../workspace/git/git.ts';

/** The same for as long as `verifyChange` would judge the same change on the same base. Undefined if there is none. */
export async function changeDigest(repository: Repository, ref?: string, base?: string): Promise<string | undefined> {
  const scratch = mkdtempSync(join(privateDirectory(repositoryCache(repository), 'verify'), 'digest-'));
  try {
    const change = await findChange(repository, scratch, ref, base);
    return digest(JSON.stringify([change.base.commit, change.changes]));
  } catch (error) {
    if (error instanceof NothingChanged) return undefined;
    throw error;
  } finally {
    await removeTrees([scratch]);
  }
}
