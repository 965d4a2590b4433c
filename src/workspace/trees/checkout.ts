import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { digest, shortDigest } from '../../support/digest.ts';
import { unlessMissing } from '../../support/errors.ts';
import { readIfThere, removeTrees } from '../../support/files.ts';
import { moveToTrash } from '../cache/cache.ts';
import { git, gitFailure, settingsOf, tryGit } from '../git/git.ts';
import { AGE_MARKER, hasAgeMarker } from './damage.ts';
import { namesIn } from './file-tree.ts';
import { conversionsOf, listRefs, pointGitAt, writeGitDirectory } from './git-directory.ts';
import type { Checkout } from './sources.ts';
import { recordFilteredBase } from './workspace-filters.ts';

export interface CheckoutRequest {
  /** The cached directory: it holds `files`, and our indexes of them. */
  base: string;
  checkouts: readonly Checkout[];
  /** Untracked paths that stay. */
  keep: readonly string[];
  /** The path at which commands will find a checkout's objects. */
  objectsOf: (checkout: Checkout) => string;
}

/** What git does not notice when it updates a tree: changed attributes or filters, and submodules that came or went. */
async function fingerprintOf(checkouts: readonly Checkout[]): Promise<string> {
  const parts = checkouts.map(async ({ path, repository, snapshot }) => [
    path,
    await conversionsOf(repository),
    snapshot.inBase((file) => file.endsWith('.gitattributes')),
  ]);
  return digest(JSON.stringify(await Promise.all(parts)));
}

/** Returns false when a filter complained, as LFS does when it leaves a pointer in place of a file. */
async function update(request: CheckoutRequest, checkout: Checkout, reused: boolean): Promise<boolean> {
  const { path, repository, snapshot } = checkout;
  const files = join(request.base, 'files', path);
  const index = join(request.base, path ? `index-${shortDigest(path)}` : 'index');
  // A git that outlives a killed supervisor must find no index or lock of the next run's to write to.
  const options = { index: `${index}.${randomUUID()}`, workTree: files };
  unlessMissing(() => renameSync(index, options.index));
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
  renameSync(options.index, index);
  const settings = await settingsOf(repository);
  writeGitDirectory(checkout, files, { refs, objects: request.objectsOf(checkout), settings });
  pointGitAt(files, snapshot.commit, index);
  await recordFilteredBase({ repository, snapshot, files, index });
  return !/error/i.test(written.stderr);
}

/** The files are moved away first. A git that is still writing them goes with them, as it works from inside. */
async function startAfresh(base: string): Promise<void> {
  moveToTrash(base, join(base, 'files'));
  const stale = namesIn(base).map((name) => join(base, name));
  if (stale.length > 0) await removeTrees(stale);
  writeFileSync(join(base, AGE_MARKER), '');
}

/** Brings the cached directory to exactly these commits. One that cannot be updated is made afresh. */
export async function checkOut(request: CheckoutRequest): Promise<void> {
  const { base, checkouts } = request;
  const marker = join(base, 'shape');
  const fingerprint = await fingerprintOf(checkouts);
  const fill = async (reused: boolean): Promise<void> => {
    if (!reused) await startAfresh(base);
    let complete = true;
    for (const checkout of checkouts) if (!(await update(request, checkout, reused))) complete = false;
    if (complete) writeFileSync(marker, fingerprint);
  };
  const reusable = readIfThere(marker) === fingerprint && existsSync(join(base, 'index')) && hasAgeMarker(base);
  rmSync(marker, { force: true });
  await (reusable ? fill(true).catch(() => fill(false)) : fill(false));
}
