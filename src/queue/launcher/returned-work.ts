import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as z from 'zod';
import type { WorkerTree } from '../../jobs/job.ts';
import { shortDigest } from '../../support/digest.ts';
import { FakError } from '../../support/errors.ts';
import { privateDirectory, readIfThere, replaceFile } from '../../support/files.ts';
import { isNamedLikeSecret } from '../../support/secret-names.ts';
import { oneLine } from '../../support/text.ts';
import { nameToBytes, parentsOf } from '../../workspace/file-names.ts';
import type { Change } from '../../workspace/git/change.ts';
import { git } from '../../workspace/git/git.ts';
import type { History } from '../../workspace/git/history.ts';
import { GITLINK, type Snapshot } from '../../workspace/git/snapshot.ts';
import { MAX_EFFECT_BYTES, MAX_EFFECT_FILES } from '../../workspace/readback.ts';
import { lookUp } from '../git-objects.ts';
import { blobsOf, Work } from '../jobs.ts';

const Stored = Work.extend({ start: z.string() });

/** Git would take a file in place of a directory, or the other way round, and delete what no change lists. */
function assertWhole(start: Snapshot, changes: readonly Change[]): void {
  const end = start.with(start, changes);
  const seen = new Set<string>();
  for (const { path, before, after } of changes) {
    const isInTheWay = end.children(path).length > 0 || parentsOf(path).some((parent) => end.entry(parent));
    const isWrong = after === undefined ? before === undefined : after.startsWith(GITLINK) || isInTheWay;
    if (isWrong || before !== start.entry(path) || seen.has(path))
      throw new FakError(`its change to ${oneLine(path)} does not fit the tree that it was given`);
    seen.add(path);
  }
}

/**
 * What the workers' turns left, by assignment. It stands in for their trees, which go with the turn: it is on this
 * machine's disk until it is discarded, so it outlasts a dead worker, a stop and a crash.
 */
export class ReturnedWork {
  readonly #history: History;
  readonly #directory: string;

  constructor(history: History, directory: string) {
    this.#history = history;
    this.#directory = directory;
  }

  /** Takes a worker's word for nothing that git can tell. */
  async accept(tree: WorkerTree, { effect, cwd }: Work, pack: string | undefined): Promise<void> {
    if (effect.fits) {
      assertWhole(this.#history.base.with(tree.start, tree.start.changes), effect.changes);
      const secrets = effect.changes.filter((change) => this.#replacesUsersSecret(change));
      const changes = effect.changes.filter((change) => !secrets.includes(change));
      await this.#store(changes, pack);
      effect = { fits: true, changes, dropped: [...effect.dropped, ...secrets.map(({ path }) => path)] };
    }
    const path = this.#pathOf(tree.name);
    privateDirectory(dirname(path));
    replaceFile(path, JSON.stringify({ start: tree.start.commit, effect, cwd }));
  }

  find({ name, start }: WorkerTree): Work | undefined {
    const text = readIfThere(this.#pathOf(name));
    const stored = text ? Stored.parse(JSON.parse(text)) : undefined;
    return stored?.start === start.commit ? stored : undefined;
  }

  discard(name: string): void {
    rmSync(this.#pathOf(name), { force: true });
  }

  /** An agent's thread stays on the worker that opened it. */
  noteThread(thread: string, worker: string): void {
    writeFileSync(join(privateDirectory(this.#directory), `thread-${shortDigest(thread)}`), worker, { mode: 0o600 });
  }

  workerWith(thread: string): string | undefined {
    return readIfThere(join(this.#directory, `thread-${shortDigest(thread)}`));
  }

  #pathOf(name: string): string {
    return join(this.#directory, `${name}.json`);
  }

  #replacesUsersSecret({ path, before }: Change): boolean {
    return !before && isNamedLikeSecret(path) && existsSync(nameToBytes(join(this.#history.repository.root, path)));
  }

  async #store(changes: readonly Change[], pack: string | undefined): Promise<void> {
    const { repository } = this.#history;
    if (changes.length > MAX_EFFECT_FILES) throw new FakError('it changes too many files');
    const unpack = ['unpack-objects', '-q', '--strict', `--max-input-size=${2 * MAX_EFFECT_BYTES}`];
    if (pack) await git(repository, unpack, { input: Buffer.from(pack, 'base64') });
    const ids = blobsOf(changes);
    const blobs = [...(await lookUp(repository, ids)).values()].filter(({ type }) => type === 'blob');
    if (blobs.length < ids.length) throw new FakError('it names a file that it did not send');
    if (blobs.reduce((sum, { bytes }) => sum + bytes, 0) > MAX_EFFECT_BYTES) throw new FakError('it is too large');
  }
}
