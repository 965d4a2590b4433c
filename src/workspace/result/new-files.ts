import { chmodSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { joinRecords, nameToBytes, parentsOf } from '../file-names.ts';
import { modeOf } from '../git/blobs.ts';
import type { Change } from '../git/change.ts';
import { contentOf } from '../git/filtered-files.ts';
import { git, type Repository } from '../git/git.ts';
import { indexOf } from '../git/store-files.ts';
import { lstatIn } from './apply-plan.ts';

/** Copies the user's attribute files that apply to these steps and that stay as they are. */
function copyAttributes(root: string, steps: readonly Change[], workTree: string): void {
  const changed = new Set(steps.map(({ path }) => path));
  const directories = new Set(['', ...steps.flatMap(({ path, after }) => (after ? parentsOf(path) : []))]);
  for (const path of [...directories].map((directory) => join(directory, '.gitattributes'))) {
    const content = changed.has(path) ? undefined : contentOf(root, path);
    mkdirSync(nameToBytes(dirname(join(workTree, path))), { recursive: true });
    if (content) writeFileSync(nameToBytes(join(workTree, path)), content);
  }
}

/** Writes the new files to `new` in `staging`, with the line ends and filters that hold once they are applied. */
export async function writeNewFiles(repository: Repository, steps: readonly Change[], staging: string): Promise<void> {
  const written = steps.filter(({ after }) => after);
  const index = await indexOf(repository, new Map(written.map(({ path, after }) => [path, after])), staging);
  const workTree = join(staging, 'new');
  copyAttributes(repository.root, steps, workTree);
  const input = joinRecords(written.map(({ path }) => path));
  // A pointer must not take the place of the user's file.
  const config = ['lfs.skipdownloaderrors=false'];
  await git(repository, ['checkout-index', '-z', '--stdin'], { index, workTree, input, config });
  for (const { path, before, after } of written) {
    const [old, made] = [lstatIn(repository.root, path), lstatIn(staging, `new/${path}`)];
    if (!old?.isFile() || !made?.isFile()) continue;
    // Git knows only whether a file is executable. Who may read and write it is the user's choice.
    const executeBits = made.mode & 0o100 ? (old.mode & 0o444) >> 2 : 0;
    const sameGitMode = modeOf(before ?? '') === modeOf(after ?? '');
    const mode = sameGitMode ? old.mode & 0o777 : (old.mode & 0o666) | executeBits;
    chmodSync(nameToBytes(join(staging, 'new', path)), mode);
  }
}
