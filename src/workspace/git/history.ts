import { Blobs } from './blobs.ts';
import type { Change } from './change.ts';
import { type CommitDraft, writeCommits } from './commits.ts';
import type { Repository } from './git.ts';
import type { Snapshot } from './snapshot.ts';

/** An assignment's changes, saved as a commit. */
export interface EffectCommit extends CommitDraft {
  commit: string;
}

/** The commits of one run: its base, the effects, and any combination of them. */
export class History {
  readonly repository: Repository;
  readonly base: Snapshot;
  readonly blobs: Blobs;
  readonly #author: string;
  readonly #snapshots = new Map<string, Promise<Snapshot>>();

  constructor(repository: Repository, base: Snapshot, author: string) {
    this.repository = repository;
    this.base = base;
    this.blobs = new Blobs(repository);
    this.#author = author;
  }

  async pin(start: Snapshot, draft: CommitDraft, ref?: string): Promise<Snapshot> {
    const pinned = await this.#write(start, [draft], ref);
    if (start === this.base) this.#snapshots.set(pinned.commit, Promise.resolve(pinned));
    return pinned;
  }

  /** The base plus one commit for each effect. Leases keep effects apart or in order, so nothing is merged. */
  compose(effects: readonly EffectCommit[]): Promise<Snapshot> {
    const current = new Map<string, string | undefined>();
    for (const { path, before, after } of effects.flatMap(({ changes }) => changes)) {
      if (before !== (current.has(path) ? current.get(path) : this.base.entry(path))) {
        throw new Error(`Two effects that are not in order both change ${path}`);
      }
      current.set(path, after);
    }
    return this.#writeOnce(effects.map(({ commit }) => commit).join(' '), this.base, effects);
  }

  /** A tree that only checks run on, such as the result with the base's tests. */
  withChanges(snapshot: Snapshot, changes: readonly Change[]): Promise<Snapshot> {
    const drafts = changes.length > 0 ? [{ changes, message: 'Variant\n', date: Math.floor(Date.now() / 1000) }] : [];
    return this.#writeOnce(JSON.stringify([snapshot.commit, changes]), snapshot, drafts);
  }

  #writeOnce(key: string, parent: Snapshot, drafts: readonly CommitDraft[]): Promise<Snapshot> {
    if (drafts.length === 0) return Promise.resolve(parent);
    const snapshot = this.#snapshots.get(key) ?? this.#write(parent, drafts);
    this.#snapshots.set(key, snapshot);
    return snapshot;
  }

  async #write(parent: Snapshot, drafts: readonly CommitDraft[], ref?: string): Promise<Snapshot> {
    const written = await writeCommits(this.repository, { parent: parent.commit, drafts, author: this.#author, ref });
    const changes = drafts.flatMap((draft) => draft.changes);
    return parent.with(written, changes);
  }
}
