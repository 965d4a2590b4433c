import { delimiter, join } from 'node:path';
import type { Mount, Place } from '../sandbox/contract.ts';
import { privateDirectory } from '../support/files.ts';
import type { BaseCheckout, WorkspacesOptions } from './base-checkout.ts';
import { cacheRoot, toolCache } from './cache/cache.ts';
import { userDirectories } from './git/repository.ts';
import { copy } from './toolchains/filling.ts';
import { ProjectToolchains } from './toolchains/tools.ts';
import { pathMoves } from './trees/copied.ts';
import { type FileTree, namesIn } from './trees/file-tree.ts';
import { type Relocate, relocation } from './trees/relocation.ts';
import { PROGRAM_SHIMS, PYTHON_SHIMS } from './trees/shims.ts';

export type CacheUser = 'workers' | 'witness';

const prependPath = (first: string, list: string | undefined): string => (list ? first + delimiter + list : first);

/** Decides the path, the variables and the tool cache with which a command runs in a workspace. */
export class Places {
  readonly #options: WorkspacesOptions;
  readonly #baseCheckout: BaseCheckout;
  readonly #toolchains: ProjectToolchains;
  readonly #readOnlyMounts: Mount[];
  readonly #hidden: string[];
  #tempCount = 0;

  constructor(options: WorkspacesOptions, baseCheckout: BaseCheckout) {
    const { repository, base } = options.history;
    this.#options = options;
    this.#baseCheckout = baseCheckout;
    this.#toolchains = new ProjectToolchains(base, {
      included: new Set(baseCheckout.included.map(({ path }) => path)),
    });
    this.#readOnlyMounts = [...baseCheckout.objects, ...this.#toolchains.mounts()];
    this.#hidden = [...userDirectories(repository), cacheRoot(repository), options.home];
  }

  /** The path at which commands see a tree. */
  cwd({ files }: FileTree): string {
    return this.#options.sandbox.kind === 'bubblewrap' ? this.#options.history.repository.root : files;
  }

  /** Replaces the path of the user's checkout by that of this tree, in a command or a variable. */
  relocate(tree: FileTree): Relocate {
    const { root } = this.#options.history.repository;
    return this.cwd(tree) === root
      ? (text) => text
      : relocation(pathMoves(tree.files, root, this.#baseCheckout.included));
  }

  of(tree: FileTree, user: CacheUser): Place {
    const cwd = this.cwd(tree);
    const place = this.#withoutWorkspace(user);
    return {
      ...place,
      cwd,
      mounts: [...tree.mounts(cwd), ...place.mounts],
      adjustEnvironment: (allowed, online) => {
        const relocate = this.relocate(tree);
        const given = Object.fromEntries(Object.entries(allowed).map(([name, value]) => [name, relocate(value)]));
        const variables = { ...given, ...this.#toolchains.variables({ given, cwd, cache: place.cache, online }) };
        if (cwd === tree.files) variables.PYTHONPATH = prependPath(join(cwd, PYTHON_SHIMS), given.PYTHONPATH);
        if (user === 'workers' && this.#options.sandbox.withMounts && !cwd.includes(delimiter))
          variables.PATH = prependPath(join(cwd, PROGRAM_SHIMS), given.PATH);
        return variables;
      },
    };
  }

  /** Makes the user's downloads available in both tool caches. */
  async seedCaches(): Promise<void> {
    const commands = this.#toolchains.seed();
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

  #withoutWorkspace(user: CacheUser): Place {
    const cache = this.#cache(user);
    // What a setup installs may refer to its cache by path.
    const source = user === 'workers' && this.#options.hasSetup && this.#cache('witness');
    const setups: Mount[] = source ? [{ kind: 'bind', source, target: source, writable: false }] : [];
    const temp = join(this.#options.scratch, `temp-${this.#tempCount++}`);
    return { cwd: cache, mounts: [...this.#readOnlyMounts, ...setups], hidden: this.#hidden, cache, temp };
  }

  /** Failures are ignored: the tool that needs a missing file reports it. */
  async #fill(user: CacheUser, commands: string[]): Promise<void> {
    const place = this.#withoutWorkspace(user);
    const argv = ['/bin/sh', '-c', commands.join('\n')];
    await this.#options.sandbox.run({ argv, place, network: 'closed', logPath: `${place.temp}.log` });
  }
}
