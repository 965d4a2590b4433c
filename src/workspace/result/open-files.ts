import { lstatSync, readdirSync, readlinkSync, statSync } from 'node:fs';
import { capture } from '../../support/exec.ts';
import { isWithin } from '../../support/files.ts';

/** A process may end at any moment, or belong to someone else. */
function unlessHidden<T>(read: () => T[]): T[] {
  try {
    return read();
  } catch {
    return [];
  }
}

function fromProc(directory: string): string[] {
  const descriptors = readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .flatMap((pid) => unlessHidden(() => readdirSync(`/proc/${pid}/fd`).map((name) => `/proc/${pid}/fd/${name}`)));
  return descriptors.flatMap((link) =>
    unlessHidden(() => {
      // The link's own permissions say how the file was opened.
      const isWriting = isWithin(readlinkSync(link), directory) && lstatSync(link).mode & 0o200;
      return isWriting ? [String(statSync(link, { bigint: true }).ino)] : [];
    }),
  );
}

async function fromLsof(): Promise<string[]> {
  const { stdout } = await capture(['lsof', '-bnPw', '-Fai', '-u', String(process.getuid?.())]);
  return [...stdout.toString().matchAll(/^a[wu]\ni(\d+)$/gm)].map(([, inode = '']) => inode);
}

/** The inodes in a directory that are open for writing. Programs of other users or containers are not seen. */
export async function inodesBeingWritten(directory: string): Promise<Set<string>> {
  return new Set(process.platform === 'linux' ? fromProc(directory) : await fromLsof());
}
