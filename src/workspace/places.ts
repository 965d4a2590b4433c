import { existsSync, lstatSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { delimiter, dirname, join, relative } from 'node:path';
import { AllowList } from '../sandbox/allow-list.ts';
import type { Mount, Place, UserFiles } from '../sandbox/contract.ts';
import { realPaths, withinAny } from '../sandbox/hidden.ts';
import { privateDirectory, readOrEmpty } from '../support/files.ts';
import type { Warning } from '../support/warning.ts';
import type { BaseCheckout, WorkspacesOptions } from './base-checkout.ts';
import { cacheRoot, toolCache } from './cache/cache.ts';
import { userDirectories } from './git/repository.ts';
import { SYMLINK } from './git/snapshot.ts';
import { openPrivateLayer, type PrivateLayer } from './private-layers.ts';
import { BUILD_PROGRAMS } from './toolchains/contract.ts';
import { gitSettings } from './toolchains/git-settings.ts';
import { writeHomeTemplate } from './toolchains/home.ts';
import { findSiblings, MANIFEST, type SiblingsRequest } from './toolchains/siblings.ts';
import { ProjectToolchains } from './toolchains/tools.ts';
import { pathMoves } from './trees/copied.ts';
import type { FileTree } from './trees/file-tree.ts';
import { type Relocate, relocation } from './trees/relocation.ts';
import { PROGRAM_SHIMS, PYTHON_SHIMS } from './trees/shims.ts';
import type { Workspace } from './workspace.ts';

/**
 * Whose code runs. `trusted` is a setup or a check on exactly the commit at which the user launched, and only that
 * writes to the tool cache. `untrusted` is one on any other tree. An `agent` is never trusted, whatever its tree.
 */
export type Trust = 'trusted' | 'untrusted' | 'agent';

const PRIVATE_HOME = '/run/fak-home';
const MOUNTED_PROGRAMS = '/run/fak-programs';

const prependPath = (first: string, list: string | undefined): string => (list ? first + delimiter + list : first);
const bind = (source: string, writable: boolean): Mount => ({ kind: 'bind', source, target: source, writable });

/** It lies outside the tree's files, where no command can have put a link of its own on the way. */
function linkBeside({ directory }: FileTree, name: string, target: string): string {
  const link = join(directory, `link-to-${name}`);
  rmSync(link, { force: true });
  symlinkSync(target, link);
  return link;
}

/** Decides the path, the variables, the home and the tool cache with which a command runs in a workspace. */
export class Places {
  readonly warnings: Warning[] = [];
  readonly toolchains: ProjectToolchains;
  readonly #options: WorkspacesOptions;
  readonly #baseCheckout: BaseCheckout;
  readonly #hidden: string[];
  readonly #cache: string;
  readonly #homeTemplate: string;
  #userFiles: UserFiles = { readable: [], links: [], secrets: [] };
  #siblings: string[] = [];
  #tempCount = 0;

  constructor(options: WorkspacesOptions, baseCheckout: BaseCheckout) {
    const { repository, base } = options.history;
    this.#options = options;
    this.#baseCheckout = baseCheckout;
    this.toolchains = new ProjectToolchains({
      base,
      included: new Set(baseCheckout.included.map(({ path }) => path)),
    });
    const { tempRoot } = options.sandbox;
    const tempOfAllRuns = tempRoot ? [dirname(tempRoot)] : [];
    this.#hidden = [...userDirectories(repository), cacheRoot(repository), options.home, ...tempOfAllRuns];
    this.#cache = realpathSync.native(privateDirectory(toolCache(repository)));
    this.#homeTemplate = realpathSync.native(privateDirectory(options.scratch, 'home'));
  }

  /** Done once, before the first command. */
  async prepare(): Promise<void> {
    await this.#findUserFiles();
    await this.#seedCache();
  }

  /** What the user or their manifests let commands read beside the repository. */
  get shownPaths(): string[] {
    return [...(this.#options.allowRead ?? []), ...this.#siblings];
  }

  /** Whether a compiler has left anything in the tool cache. */
  hasCompiledCode(): boolean {
    return this.toolchains.compilerCaches().some((path) => existsSync(join(this.#cache, path)));
  }

  /**
   * The path at which commands see a tree. At any other than the checkout's, editable installs and absolute links lead
   * back to the user's files unless they are rewritten. The one path also keeps Go's and the provider's caches warm.
   */
  cwd({ files }: FileTree): string {
    return this.canMount ? this.#options.history.repository.root : files;
  }

  /** Replaces the path of the user's checkout by that of this tree, in a command or a variable. */
  relocate(tree: FileTree): Relocate {
    const { root } = this.#options.history.repository;
    if (this.canMount) return (text) => text;
    return relocation(pathMoves(tree.files, root, this.#baseCheckout.included));
  }

  async of({ tree, snapshot, ancestors }: Workspace, trust: Trust): Promise<Place> {
    const { sandbox } = this.#options;
    const cwd = this.cwd(tree);
    const layerOver = (name: 'home' | 'cache', origin: string, path: string): Promise<PrivateLayer> => {
      const target = this.canMount ? path : undefined;
      return openPrivateLayer({ name, origin, tree, ancestors, target, overlay: Boolean(sandbox.withMounts) });
    };
    const shared: PrivateLayer = { mount: bind(this.#cache, true), directories: [this.#cache], inherited: [] };
    const cache = trust === 'trusted' ? shared : await layerOver('cache', this.#cache, this.#cache);
    const home = sandbox.kind === 'none' ? undefined : await layerOver('home', this.#homeTemplate, PRIVATE_HOME);
    // Without mounts, what a setup installed names the cache and the home by the paths that they had then.
    const earlier = this.canMount ? [] : [this.#cache, ...cache.inherited, ...(home?.inherited ?? [])];
    if (!this.canMount) this.#linkSiblings(tree);
    const cacheAtFixedPath = this.canMount ? cache.mount.target : linkBeside(tree, 'cache', cache.mount.target);

    const readOnly = [this.#homeTemplate, ...earlier].map((path) => bind(path, false));
    const programs = this.canMount ? MOUNTED_PROGRAMS : BUILD_PROGRAMS;
    if (this.toolchains.hasPrograms) readOnly.push({ ...bind(BUILD_PROGRAMS, false), target: programs });
    const trustedCommit = trust === 'trusted' ? snapshot.commit : undefined;
    return {
      ...this.#withoutWorkspace(),
      cwd,
      mounts: [
        ...tree.mounts(cwd),
        ...this.#baseCheckout.objects,
        ...readOnly,
        cache.mount,
        ...(home ? [home.mount] : []),
      ],
      cache: cache.mount.target,
      home: home?.mount.target,
      adjustEnvironment: (allowed, online) => {
        const relocate = this.relocate(tree);
        const given = Object.fromEntries(Object.entries(allowed).map(([name, value]) => [name, relocate(value)]));
        const isCached = (path: string): boolean => cache.directories.some((each) => existsSync(join(each, path)));
        const paths = { cwd, cache: cache.mount.target, cacheAtFixedPath, programs };
        const context = { ...paths, given, snapshot, trustedCommit, isCached, online };
        return this.#withShims({ ...given, ...this.toolchains.variables(context) }, cwd, trust);
      },
    };
  }

  #withShims(variables: Record<string, string>, cwd: string, trust: Trust): Record<string, string> {
    const result = { ...variables };
    // An agent that starts through a shim of mise needs these settings too, and it does not get the private home.
    const mise = join(this.#homeTemplate, '.config/mise');
    if (existsSync(mise)) result.MISE_CONFIG_DIR = mise;
    if (!this.canMount) result.PYTHONPATH = prependPath(join(cwd, PYTHON_SHIMS), variables.PYTHONPATH);
    if (trust === 'agent' && this.#options.sandbox.withMounts && !cwd.includes(delimiter))
      result.PATH = prependPath(join(cwd, PROGRAM_SHIMS), variables.PATH);
    return result;
  }

  /** Whether commands see every workspace at the checkout's path. */
  get canMount(): boolean {
    return this.#options.sandbox.kind === 'bubblewrap';
  }

  async #findUserFiles(): Promise<void> {
    const { history, sandbox, allowRead = [], isLent } = this.#options;
    const { repository } = history;
    const { included } = this.#baseCheckout;

    const allowList = new AllowList(this.#hidden);
    for (const path of allowRead) {
      allowList.addForUser(path);
      if (!realPaths([path]).some((real) => withinAny(real, realPaths(this.#hidden)))) continue;
      const message = `--allow-read cannot show ${path}, which is in a checkout or in fak's own files. List an ignored file in .worktreeinclude.`;
      this.warnings.push({ code: 'unreadable_path', message });
    }
    allowList.add(...this.toolchains.reads());
    // A virtual environment links to a Python that need not be on PATH.
    for (const { source } of included) allowList.addProgram(join(source, 'bin/python'));

    const manifests = isLent ? [] : await this.#readManifests();
    const siblings = await findSiblings({ root: repository.root, manifests, allowList });
    allowList.add(...siblings.paths);
    this.#siblings = siblings.paths;
    if (sandbox.kind === 'none') return;

    const files = allowList.files();
    this.#userFiles = { ...files, secrets: [...files.secrets, ...siblings.hidden] };
    this.warnings.push(...siblings.warnings);
    const readable = [...allowList.named, ...(this.canMount ? [repository.root] : [])];
    writeHomeTemplate({ directory: this.#homeTemplate, readable, gitSettings: await gitSettings(repository) });
  }

  /** Those of the commit at which the user launched, since an agent could name any path in one. */
  #readManifests(): Promise<SiblingsRequest['manifests']> {
    const { history, launchBase = history.base } = this.#options;
    const { files } = this.#baseCheckout.store.root;
    const read = async ([path, entry]: [string, string]) => {
      const isCheckedOut = history.base.entry(path) === entry;
      return { path, text: isCheckedOut ? readOrEmpty(join(files, path)) : String(await history.blobs.read(entry)) };
    };
    return Promise.all(launchBase.inBase((path, entry) => MANIFEST.test(path) && !entry.startsWith(SYMLINK)).map(read));
  }

  /** Makes `../sibling` resolve from a tree that runs at its own path. */
  #linkSiblings({ files }: FileTree): void {
    const parent = dirname(this.#options.history.repository.root);
    for (const sibling of this.#siblings.filter((path) => dirname(path) === parent)) {
      const link = join(files, '..', relative(parent, sibling));
      if (!lstatSync(link, { throwIfNoEntry: false })) symlinkSync(sibling, link);
    }
  }

  /** Makes the user's downloads available in the cache. Failures are ignored: the tool that misses a file reports it. */
  async #seedCache(): Promise<void> {
    const commands = this.toolchains.seed();
    if (commands.length === 0) return;
    const place = this.#withoutWorkspace();
    const argv = ['/bin/sh', '-c', commands.join('\n')];
    await this.#options.sandbox.run({ argv, place, network: 'closed', logPath: `${place.temp}.log` });
  }

  #withoutWorkspace(): Place {
    const cache = this.#cache;
    const { sandbox, scratch } = this.#options;
    const temp = join(sandbox.tempRoot ?? scratch, `temp-${this.#tempCount++}`);
    return { cwd: cache, mounts: [bind(cache, true)], hidden: this.#hidden, userFiles: this.#userFiles, cache, temp };
  }
}
