import { workDiffs } from '../app/report.ts';
import type { Status } from '../status/schema.ts';
import { shortDigest } from '../support/digest.ts';
import { type FileDiff, fileDiffs } from '../view/report/diff.ts';
import { OPEN_LINES } from '../view/report/html-diff.ts';
import type { Repository } from '../workspace/git/git.ts';

/** Of one assignment or rival. */
const MOST_LINES = 200_000;
const MOST_RUNS = 8;

/** By assignment or rival. */
export type Files = Map<string, FileDiff[]>;

async function readFiles(repository: Repository, status: Status): Promise<Files> {
  const diffs = await workDiffs(repository, status);
  const files = new Map([...diffs].map(([owner, diff]) => [owner, fileDiffs(diff, MOST_LINES, MOST_LINES)]));
  const all = [...files.values()].flat();
  if (all.reduce((sum, { lines }) => sum + lines.length, 0) <= OPEN_LINES) return files;
  // Named by its content, a file that is open on the page stays open while other work comes in.
  for (const file of all) file.address = shortDigest(JSON.stringify(file));
  return files;
}

/** The diffs of the runs that were looked at last. A page asks every second, and they change only with a commit. */
export class RunDiffs {
  readonly #kept = new Map<string, Files>();

  async of(repository: Repository, status: Status): Promise<Files> {
    const key = JSON.stringify([
      status.run_id,
      [...status.assignments, ...(status.rivals ?? [])].map(({ commit }) => commit),
    ]);
    const files = this.#kept.get(key) ?? (await readFiles(repository, status));
    this.#kept.delete(key);
    this.#kept.set(key, files);
    for (const old of [...this.#kept.keys()].slice(0, -MOST_RUNS)) this.#kept.delete(old);
    return files;
  }
}
