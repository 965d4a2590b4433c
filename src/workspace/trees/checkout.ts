import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { shortDigest } from '../../support/digest.ts';
import { readIfThere, removeTrees } from '../../support/files.ts';
import { git, gitFailure, tryGit } from '../git/git.ts';
import { namesIn } from './file-tree.ts';
import { listRefs, localConversions, pointGitAt, writeGitDirectory } from './git-directory.ts';
import type { Checkout } from './sources.ts';

export interface CheckoutRequest {
  /** The cached directory: it holds `files`, and our indexes of them. */
  base: string;
  checkouts: readonly Checkout[];
  /** Untracked paths that stay. */
  keep: readonly string[];
  /** The path at which commands will find a checkout's objects. */
  objectsOf: (checkout: Checkout) => string;
}

/** What git does not notice when it updates a tree: changed attributes, and submodules that came or went. */
function fingerprintOf(checkouts: readonly Checkout[]): string {
  return JSON.stringify(
    checkouts.map(({ path, repository, snapshot }) => [
      path,
      localConversions(repository),
      snapshot.inBase((file) => file.endsWith('.gitattributes')),
    ]),
  );
}

/** Returns false when a filter complained, as LFS does when it leaves a pointer in place of a file. */
async function update(request: CheckoutRequest, checkout: Checkout, reused: boolean): Promise<boolean> {
  const { path, repository, snapshot } = checkout;
  const files = join(request.base, 'files', path);
  const options = { index: join(request.base, path ? `index-${shortDigest(path)}` : 'index'), workTree: files };
  mkdirSync(files, { recursive: true });
  const [refs, written] = await Promise.all([
    listRefs(repository),
    tryGit(repository, ['read-tree', '--reset', '-u', snapshot.commit], options),
  ]);
  if (written.code !== 0) throw gitFailure('read-tree', written);
  const prefix = path && `${path}/`;
  const keptHere = request.keep.filter((each) => each.startsWith(prefix)).map((each) => each.slice(prefix.length));
  const excludes = keptHere.flatMap((each) => ['-e', `/${each.replace(/[\\*?[ ]/g, '\\$&')}`]);
  if (reused) await git(repository, ['clean', '-ffdxq', ...excludes], options);
  writeGitDirectory(checkout, files, refs, request.objectsOf(checkout));
  pointGitAt(files, snapshot.commit, options.index);
  return !/error/i.test(written.stderr);
}

/** Brings the cached directory to exactly these commits. One that cannot be updated is made afresh. */
export async function checkOut(request: CheckoutRequest): Promise<void> {
  const { base, checkouts } = request;
  const marker = join(base, 'shape');
  const fingerprint = fingerprintOf(checkouts);
  const fill = async (reused: boolean): Promise<void> => {
    const stale = reused ? [] : namesIn(base).map((name) => join(base, name));
    if (stale.length > 0) await removeTrees(stale);
    let complete = true;
    for (const checkout of checkouts) if (!(await update(request, checkout, reused))) complete = false;
    if (complete) writeFileSync(marker, fingerprint);
  };
  const reusable = readIfThere(marker) === fingerprint && existsSync(join(base, 'index'));
  rmSync(marker, { force: true });
  await (reusable ? fill(true).catch(() => fill(false)) : fill(false));
}
