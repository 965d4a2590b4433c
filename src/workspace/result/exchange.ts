import { spawn } from 'node:child_process';
import { linkSync, lstatSync, readlinkSync, renameSync, symlinkSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { joinRecords, nameToBytes } from '../file-names.ts';

/** The numbers of `renameat2` and of `renameatx_np`. With the flag 2, each swaps two names in one step. */
const SYSTEM_CALLS: Record<string, number> = {
  'linux x64': 316,
  'linux arm64': 276,
  'darwin x64': 488,
  'darwin arm64': 488,
};

/** Node cannot make that call. Perl can, and git brings it along. It answers each pair of absolute paths with 0 or -1. */
const PERL = String.raw`$/ = "\0"; $| = 1;
while (my $one = <STDIN>) {
  defined(my $other = <STDIN>) or last;
  print syscall($ARGV[0] + 0, 0, $one, 0, $other, 2), "\n";
}`;

/** Where the file that was at a path waits while a swap takes several steps. */
export const halfwayName = (slot: string): string => `${slot}.halfway`;

/** Gives a file a second name, and fails if that name is taken. On macOS, `link` would follow a symbolic link. */
export function addName(file: string, name: string): void {
  const [from, to] = [nameToBytes(file), nameToBytes(name)];
  if (process.platform === 'darwin' && lstatSync(from).isSymbolicLink()) symlinkSync(readlinkSync(from, 'buffer'), to);
  else linkSync(from, to);
}

/** Swaps files so that a path is never missing, and so that whatever was there is kept, even if it came just now. */
export class Exchanger {
  readonly #call = SYSTEM_CALLS[`${process.platform} ${process.arch}`];
  readonly #perl = spawn('perl', ['-e', PERL, String(this.#call)], {
    cwd: '/',
    env: { PATH: process.env.PATH },
    detached: true,
    stdio: ['pipe', 'pipe', 'ignore'],
  }).on('error', () => {});
  readonly #answers = createInterface({ input: this.#perl.stdout })[Symbol.asyncIterator]();

  constructor() {
    this.#perl.stdin.on('error', () => {});
  }

  /** `slot` is a file of our own, and `path` is the user's. */
  async exchange(slot: string, path: string): Promise<void> {
    if (this.#call && this.#perl.pid) {
      this.#perl.stdin.write(joinRecords([slot, path]));
      const answer = await this.#answers.next();
      if (answer.value === '0') return;
    }
    // Some file systems cannot swap, such as NFS. There, a save between the first two calls is lost. Any other cause
    // of the failure shows here as an error.
    addName(path, halfwayName(slot));
    renameSync(slot, nameToBytes(path));
    renameSync(halfwayName(slot), slot);
  }

  close(): void {
    this.#perl.stdin.end();
  }
}
