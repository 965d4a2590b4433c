import { copyFileSync, existsSync, mkdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { shortDigest } from '../journal/layout.ts';
import { unlessMissing } from '../support/errors.ts';
import { removeTrees } from '../support/files.ts';
import { objectId } from './blobs.ts';
import { git, type Repository } from './git.ts';
import { findRepository, resolveCommit } from './repository.ts';
import { GITLINK, Snapshot } from './snapshot.ts';

export interface CheckoutRequest {
  repository: Repository;
  snapshot: Snapshot;
  files: string;
  /** Where our index of `files` is kept between runs. */
  index: string;
  /** Untracked paths that stay. */
  keep: readonly string[];
  /** The path at which commands will find an object directory of the user's. */
  shareObjects: (directory: string) => string;
}

/**
 * Git reads again every file that is as new as its index, in case it changed within that second. Nothing changes
 * these files, so the index is dated ahead.
 */
export function trustIndex(index: string): void {
  const soon = Date.now() / 1000 + 2;
  utimesSync(index, soon, soon);
}

/** Makes git in a workspace see this commit as checked out. */
export function pointGitAt(files: string, commit: string, index: string): void {
  mkdirSync(join(files, '.git'), { recursive: true });
  writeFileSync(join(files, '.git/HEAD'), `${commit}\n`);
  copyFileSync(index, join(files, '.git/index'));
}

/** A git directory of the workspace's own, which borrows the user's objects and knows their branches and tags. */
function writeGitDirectory({ repository, snapshot, files, shareObjects }: CheckoutRequest, refs: Buffer): void {
  const users = (name: string): Buffer | undefined =>
    unlessMissing(() => readFileSync(join(repository.commonDir, name)));
  const format = snapshot.commit.length === 40 ? '0' : '1\n[extensions]\nobjectFormat = sha256';
  const contents = {
    config: `[core]\nrepositoryFormatVersion = ${format}\n`,
    'packed-refs': refs,
    'objects/info/alternates': `${shareObjects(join(repository.commonDir, 'objects'))}\n`,
    'info/exclude': users('info/exclude'),
    shallow: users('shallow'),
  };
  mkdirSync(join(files, '.git/refs'), { recursive: true });
  for (const [name, content] of Object.entries(contents)) {
    const path = join(files, '.git', name);
    mkdirSync(dirname(path), { recursive: true });
    if (content === undefined) rmSync(path, { force: true });
    else writeFileSync(path, content);
  }
}

async function syncFiles({ repository, snapshot, files, index, keep }: CheckoutRequest): Promise<void> {
  // Git does not write a file again because its attributes changed.
  const attributes = JSON.stringify(snapshot.inBase((path) => path.endsWith('.gitattributes')));
  const marker = `${index}.attributes`;
  const reusable = unlessMissing(() => readFileSync(marker, 'utf8')) === attributes && existsSync(index);
  if (!reusable && (existsSync(files) || existsSync(index))) await removeTrees([files, index]);
  rmSync(marker, { force: true });
  rmSync(`${index}.lock`, { force: true });
  mkdirSync(files, { recursive: true });
  const options = { index, workTree: files };
  await git(repository, ['read-tree', '--reset', '-u', snapshot.commit], options);
  trustIndex(index);
  const kept = keep.flatMap((path) => ['-e', `/${path.replace(/[\\*?[ ]/g, '\\$&')}`]);
  if (reusable) await git(repository, ['clean', '-ffdxq', ...kept], options);
  writeFileSync(marker, attributes);
}

async function checkOutSubmodule(parent: CheckoutRequest, path: string, commit: string): Promise<string[]> {
  const [root, files] = [join(parent.repository.root, path), join(parent.files, path)];
  const repository = existsSync(join(root, '.git')) ? await findRepository(root) : undefined;
  if (!repository || !(await resolveCommit(repository, commit))) {
    await removeTrees([files]);
    mkdirSync(files);
    return [path];
  }
  const snapshot = await Snapshot.read(repository, { commit, tree: commit });
  const index = `${parent.index}-${shortDigest(path)}`;
  return (await checkOut({ ...parent, repository, snapshot, files, index, keep: [] })).map(
    (inner) => `${path}/${inner}`,
  );
}

/** Brings a cached directory to exactly this commit, submodules included. Returns those that the user does not have. */
export async function checkOut(request: CheckoutRequest): Promise<string[]> {
  const { repository, snapshot, files, index } = request;
  const listRefs = ['for-each-ref', '--format=%(objectname) %(refname)', 'refs/heads', 'refs/tags', 'refs/remotes'];
  const [refs] = await Promise.all([git(repository, listRefs), syncFiles(request)]);
  writeGitDirectory(request, refs);
  pointGitAt(files, snapshot.commit, index);
  const missing: string[] = [];
  for (const [path, entry] of snapshot.inBase((_, each) => each.startsWith(GITLINK))) {
    missing.push(...(await checkOutSubmodule(request, path, objectId(entry))));
  }
  return missing;
}
