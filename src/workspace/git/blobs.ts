import { posix } from 'node:path';
import { git, type Repository } from './git.ts';
import { GITLINK, type Snapshot, SYMLINK } from './snapshot.ts';

const MAX_LINK_HOPS = 8;
/** Scripts and settings are read again and again, so the first small objects are kept. */
const KEPT = { objects: 200, bytes: 2 ** 16 };
const BATCH_BYTES = 4 * 2 ** 20;

/** An entry of a tree is `<mode> <object id>`. */
export const modeOf = (entry: string): string => entry.slice(0, 6);
export const objectId = (entry: string): string => entry.slice(7);

/** Reads git's objects. Reads that start together share one process. */
export class Blobs {
  readonly #repository: Repository;
  readonly #kept = new Map<string, Buffer>();
  #batch?: { ids: Set<string>; contents: Promise<Map<string, Buffer>> };

  constructor(repository: Repository) {
    this.#repository = repository;
  }

  async read(entry: string): Promise<Buffer> {
    const kept = this.#kept.get(objectId(entry));
    if (kept) return kept;
    if (!this.#batch) {
      const ids = new Set<string>();
      const contents = new Promise((resolve) => setImmediate(resolve)).then(() => {
        this.#batch = undefined;
        return this.#fetch([...ids]);
      });
      this.#batch = { ids, contents };
    }
    this.#batch.ids.add(objectId(entry));
    return (await this.#batch.contents).get(objectId(entry)) ?? Buffer.alloc(0);
  }

  /** Reads many objects in order, and holds only a few megabytes of them at a time, or one that is larger. */
  async *readInTurn(entries: readonly string[]): AsyncGenerator<Buffer> {
    if (entries.length === 0) return;
    const input = `${entries.map(objectId).join('\n')}\n`;
    const listing = await git(this.#repository, ['cat-file', '--batch-check=%(objectsize)'], { input });
    const sizes = listing.toString().split('\n').map(Number);
    let batch: string[] = [];
    let bytes = 0;
    for (const [at, entry] of entries.entries()) {
      batch.push(entry);
      bytes += sizes[at] ?? 0;
      if (bytes < BATCH_BYTES && at < entries.length - 1) continue;
      yield* await Promise.all(batch.map((each) => this.read(each)));
      [batch, bytes] = [[], 0];
    }
  }

  /** Where a path leads, through links that stay in the tree. Undefined if nothing is there. */
  async follow(snapshot: Snapshot, path: string, hops = 0): Promise<string | undefined> {
    const entry = snapshot.entry(path);
    if (!entry?.startsWith(SYMLINK)) return snapshot.has(path) ? path : undefined;
    const target = (await this.read(entry)).toString();
    if (hops >= MAX_LINK_HOPS || posix.isAbsolute(target)) return undefined;
    return this.follow(snapshot, posix.join(posix.dirname(path), target).replace(/\/$/, ''), hops + 1);
  }

  async text(snapshot: Snapshot, path: string): Promise<string | undefined> {
    const entry = snapshot.entry((await this.follow(snapshot, path)) ?? '');
    return !entry || entry.startsWith(GITLINK) ? undefined : (await this.read(entry)).toString();
  }

  async store(content: string | Buffer): Promise<string> {
    return (await git(this.#repository, ['hash-object', '-w', '--stdin'], { input: content })).toString().trim();
  }

  async #fetch(ids: string[]): Promise<Map<string, Buffer>> {
    const output = await git(this.#repository, ['cat-file', '--batch=%(objectsize)'], { input: `${ids.join('\n')}\n` });
    const contents = new Map<string, Buffer>();
    let at = 0;
    for (const id of ids) {
      const start = output.indexOf('\n', at) + 1;
      const size = Number(output.toString('latin1', at, start));
      if (Number.isNaN(size)) throw new Error(`The object ${id} is missing from the repository`);
      const content = output.subarray(start, start + size);
      contents.set(id, content);
      if (size < KEPT.bytes && this.#kept.size < KEPT.objects) this.#kept.set(id, Buffer.from(content));
      at = start + size + 1;
    }
    return contents;
  }
}
