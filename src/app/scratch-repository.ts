import { FakError } from '../support/errors.ts';
import { tryGit } from '../workspace/git/git.ts';

const AS_NOBODY = ['user.name=fak', 'user.email=fak@localhost', 'commit.gpgSign=false'];

/** Makes a directory of our own into a repository with one commit. */
export async function commitScratchRepository(directory: string, message: string): Promise<void> {
  const steps = [
    ['init', '-q', '-b', 'main'],
    ['add', '--force', '.'],
    ['commit', '-q', '--allow-empty', '-m', message],
  ];
  for (const args of steps) {
    const { code, stderr } = await tryGit(directory, args, { config: AS_NOBODY });
    if (code !== 0) throw new FakError(`git cannot make a repository in ${directory}: ${stderr}`);
  }
}
