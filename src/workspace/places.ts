import { delimiter, join } from 'node:path';
import type { Mount, Place } from '../sandbox/contract.ts';
import { privateDirectory } from '../support/files.ts';
import type { BaseCheckout, WorkspacesOptions } from './base-checkout.ts';
import { cacheRoot, toolCache } from './cache/cache.ts';
import { userDirectories } from './git/repository.ts';
import { copy } from './toolchains/filling.ts';
import { Tools } from './toolchains/tools.ts';
import { movesTo } from './trees/copied.ts';
import { type FileTree, namesIn } from './trees/file-tree.ts';
import { type Relocate, relocation } from './trees/relocation.ts';
import { PROGRAM_SHIMS, PYTHON_SHIMS } from './trees/shims.ts';

export type CacheUser = 'workers' | 'witness';

const before = (first: string, list: string | undefined): string => (list ? first + delimiter + list : first);

/** How commands meet a run's workspaces: at which path, with which variables, and with which tool cache. */
export class Places {
  readonly #options: WorkspacesOptions;
  readonly #foundation: BaseCheckout;
  readonly #tools: Tools;
  readonly #borrowed: Mount[];
  readonly #hidden: string[];
  #made = 0;

  constructor(options: WorkspacesOptions, foundation: BaseCheckout) {
    const { repository, base } = options.history;
    this.#options = options;
    this.#foundation = foundation;
    this.#tools = new Tools(base, { provided: new Set(foundation.provided.map(({ path }) => path)) });
    this.#borrowed = [...foundation.objects, ...this.#tools.mounts()];
    this.#hidden = [...userDirectories(repository), cacheRoot(repository), options.home];
  }

  /** The path at which commands see a tree. */
  cwd({ files }: FileTree): string {
    return this.#options.sandbox.kind === 'bubblewrap' ? this.#options.history.repository.root : files;
  }

  /** Makes a command or a variable that names the user's checkout name this tree. */
  relocate(tree: FileTree): Relocate {
    const { root } = this.#options.history.repository;
    return this.cwd(tree) === root ? (text) => text : relocation(movesTo(tree.files, root, this.#foundation.provided));
  }

  of(tree: FileTree, user: CacheUser): Place {
    const cwd = this.cwd(tree);
    const place = this.#bare(user);
    return {
      ...place,
      cwd,
      mounts: [...tree.mounts(cwd), ...place.mounts],
      adapt: (allowed, online) => {
        const relocate = this.relocate(tree);
        const given = Object.fromEntries(Object.entries(allowed).map(([name, value]) => [name, relocate(value)]));
        const variables = { ...given, ...this.#tools.variables({ given, cwd, cache: place.cache, online }) };
        if (cwd === tree.files) variables.PYTHONPATH = before(join(cwd, PYTHON_SHIMS), given.PYTHONPATH);
        if (user === 'workers' && this.#options.sandbox.withMounts && !cwd.includes(delimiter))
          variables.PATH = before(join(cwd, PROGRAM_SHIMS), given.PATH);
        return variables;
      },
    };
  }

  /** Lets both tool caches serve what the user has downloaded. */
  async seedCaches(): Promise<void> {
    const commands = this.#tools.seed();
    if (commands.length > 0) await Promise.all([this.#fill('witness', commands), this.#fill('workers', commands)]);
  }

  /** Passes on to the workers what a setup has downloaded. Nothing goes the other way. */
  async shareDownloads(): Promise<void> {
    const source = this.#cache('witness');
    const commands = namesIn(source).map((name) => copy(source, name, '.'));
    if (commands.length > 0) await this.#fill('workers', commands);
  }

  #cache(user: CacheUser): string {
    return privateDirectory(toolCache(this.#options.history.repository, user));
  }

  #bare(user: CacheUser): Place {
    const cache = this.#cache(user);
    // What a setup installs may refer to its cache by path.
    const source = user === 'workers' && this.#options.hasSetup && this.#cache('witness');
    const setups: Mount[] = source ? [{ kind: 'bind', source, target: source, writable: false }] : [];
    const temp = join(this.#options.scratch, `temp-${this.#made++}`);
    return { cwd: cache, mounts: [...this.#borrowed, ...setups], hidden: this.#hidden, cache, temp };
  }

  /** What it fails to copy is missed by the tool that needs it, which then says so. */
  async #fill(user: CacheUser, commands: string[]): Promise<void> {
    const place = this.#bare(user);
    const argv = ['/bin/sh', '-c', commands.join('\n')];
    await this.#options.sandbox.run({ argv, place, network: 'closed', logPath: `${place.temp}.log` });
  }
}
