// Git runs programs that the user chose: hooks, filters, merge drivers and a signing program. These are often scripts of
// the tree, or call some, and once work has landed the user's checkout may hold an agent's version of them. So they run
// in a copy of the commit at which the user launched.

import * as fs from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { unlessMissing } from '../../support/errors.ts';
import { isWithin, listIfThere } from '../../support/files.ts';
import { isProgram } from '../../support/installation.ts';
import { isNamedLikeSecret } from '../../support/secret-names.ts';
import { literalPattern } from '../../support/text.ts';
import { parentsOf, splitRecords, statsAt } from '../file-names.ts';
import { LINKED_DEPENDENCIES } from '../git/checkout-status.ts';
import { filtersOf, git, type Repository } from '../git/git.ts';
import { userDirectories } from '../git/repository.ts';
import { GITLINK } from '../git/snapshot.ts';
import { userSettings } from './user-settings.ts';

const MAX_LINK_HOPS = 16;

export interface TrustedRequest {
  /** The commit at which the user launched. */
  commit: string;
  /** What `HEAD` names in the copy, since hooks often read the branch's name. */
  branch: string;
  /** The paths that agents wrote. `apply` may have put them in the user's checkout, even where git ignores them. */
  written: readonly string[];
  scratch: string;
}

/** A working tree of the user's repository that git does not list. It is made when a program first needs it. */
export class TrustedCheckout {
  readonly #root: string;
  readonly #user: Repository;
  readonly #request: TrustedRequest;
  /** Matches the path of each of the user's working trees, but not of their `.git`. */
  readonly #userTrees: RegExp;
  #made?: Promise<Repository>;

  constructor(user: Repository, request: TrustedRequest) {
    this.#user = user;
    this.#request = request;
    this.#root = join(fs.realpathSync.native(fs.mkdtempSync(join(request.scratch, 'trusted-'))), 'checkout');
    const roots = userDirectories(user).filter((directory) => directory !== user.commonDir);
    const anyRoot = roots.toSorted((a, b) => b.length - a.length).map(literalPattern);
    this.#userTrees = new RegExp(`(?<![\\w.-])(?:${anyRoot.join('|')})(?![\\w.-]|/\\.git(?![\\w.-]))`, 'g');
  }

  open(): Promise<Repository> {
    this.#made ??= this.#make();
    return this.#made;
  }

  /** A command or a script that names the user's working trees, made to name the copy. */
  relocate(text: string): string {
    return text.replace(this.#userTrees, () => this.#root);
  }

  /** Follows the links in an absolute path until it enters a tree of the user's, where they may be an agent's. */
  follow(path: string, hops = 0): string {
    if (this.relocate(path) !== path || hops > MAX_LINK_HOPS) return this.relocate(path);
    const parts = path.split('/');
    for (let length = 2; length <= parts.length; length++) {
      const start = parts.slice(0, length).join('/');
      if (!statsAt(start)?.isSymbolicLink()) continue;
      return this.follow(resolve(dirname(start), fs.readlinkSync(start), ...parts.slice(length)), hops + 1);
    }
    return path;
  }

  /** The hooks of these names that git would have run at the launch, each with the program to start. */
  async hooks(names: readonly string[]): Promise<{ name: string; path: string }[]> {
    const directory = this.follow(await this.#hooksDirectory());
    // The work may have deleted a hook that the tree held.
    if (!isWithin(directory, this.#root) && !names.some((name) => statsAt(join(directory, name)))) return [];
    await this.open();
    const copy = this.#inOwnGitDirectory(directory) ?? directory;
    return names
      .map((name) => ({ name, path: join(copy, name), program: this.follow(join(copy, name)) }))
      .filter(({ program }) => isProgram(program))
      .map(({ name, path, program }) => ({
        name,
        // A script that several hooks link to tells them apart by the path that it was started under.
        path: unlessMissing(() => fs.realpathSync.native(path)) === program ? path : program,
      }));
  }

  async #hooksDirectory(): Promise<string> {
    const { root, commonDir } = this.#user;
    const chosen = (await userSettings(this.#user, '^core\\.hookspath$', 'path')).get('core.hookspath');
    return chosen === undefined ? join(commonDir, 'hooks') : resolve(root, chosen);
  }

  #inOwnGitDirectory(path: string): string | undefined {
    const { commonDir } = this.#user;
    return isWithin(path, commonDir) ? join(this.#root, '.git', relative(commonDir, path)) : undefined;
  }

  async #make(): Promise<Repository> {
    const user = this.#user;
    const { commit, branch } = this.#request;
    const copy = { root: this.#root, gitDir: join(this.#root, '.git'), commonDir: user.commonDir };
    fs.mkdirSync(copy.gitDir, { recursive: true });
    fs.writeFileSync(join(copy.gitDir, 'commondir'), `${user.commonDir}\n`);
    fs.writeFileSync(join(copy.gitDir, 'HEAD'), `ref: refs/heads/${branch}\n`);
    this.#copyHooks(join(user.gitDir, 'config.worktree'), join(copy.gitDir, 'config.worktree'));

    const unfiltered = (await filtersOf(user)).flatMap(({ name }) =>
      ['smudge=', 'clean=', 'process=', 'required=false'].map((setting) => `filter.${name}.${setting}`),
    );
    const config = [...unfiltered, 'core.sparseCheckout=false', 'submodule.recurse=false'];
    await git(copy, ['read-tree', '--reset', '-u', commit], { config });

    const hooks = this.follow(await this.#hooksDirectory());
    // A hook elsewhere may pass the message on to the one in `.git/hooks`.
    for (const directory of new Set([join(user.commonDir, 'hooks'), hooks])) {
      const target = this.#inOwnGitDirectory(directory);
      if (target) this.#copyHooks(directory, target);
    }
    for (const path of await this.#pathsOutsideGit(copy)) this.#link(path, relative(this.#root, hooks));
    return copy;
  }

  /** A hook often finds the tree from its own path, or has the tree's path written in it, so a link to it would not do. */
  #copyHooks(source: string, target: string): void {
    const stats = statsAt(source);
    if (!stats || statsAt(target)) return;
    fs.mkdirSync(dirname(target), { recursive: true });
    if (stats.isSymbolicLink()) fs.symlinkSync(this.follow(resolve(dirname(source), fs.readlinkSync(source))), target);
    if (stats.isDirectory())
      for (const name of listIfThere(source)) this.#copyHooks(join(source, name), join(target, name));
    if (!stats.isFile()) return;
    const content = fs.readFileSync(source);
    fs.writeFileSync(target, content.includes(0) ? content : this.relocate(content.toString()), { mode: stats.mode });
  }

  /** Programs need what the user installed, their keys and their submodules. No commit holds those. */
  async #pathsOutsideGit(copy: Repository): Promise<string[]> {
    // `git status` would start the filters in the user's checkout.
    const list = (repository: Repository, ...flags: string[]): Promise<string[]> =>
      git(repository, ['ls-files', '-z', ...flags]).then(splitRecords);
    const [ignored, untracked, entries] = await Promise.all([
      list(this.#user, '--others', '--exclude-standard', '--ignored', '--directory'),
      list(this.#user, '--others', '--exclude-standard'),
      list(copy, '--stage'),
    ]);
    const leftOutOfBase = untracked.filter((path) => isNamedLikeSecret(path) || LINKED_DEPENDENCIES.test(path));
    const submodules = entries
      .filter((record) => record.startsWith(GITLINK))
      .map((record) => record.slice(record.indexOf('\t') + 1));
    for (const path of submodules) fs.rmSync(join(this.#root, path), { recursive: true, force: true });
    return [...ignored, ...leftOutOfBase, ...submodules].map((path) => path.replace(/\/$/, ''));
  }

  /** Puts a path of the user's checkout in the copy, less what agents wrote under it. `hooks` is the hooks' directory. */
  #link(path: string, hooks: string): void {
    const { written } = this.#request;
    const source = join(this.#user.root, path);
    const target = join(this.#root, path);
    // Nothing is written through a link of the commit's.
    const isBehindLink = parentsOf(path).some((parent) => statsAt(join(this.#root, parent))?.isSymbolicLink());
    if (written.includes(path) || isBehindLink || statsAt(target)) return;
    const isSplit = path === hooks || [hooks, ...written].some((each) => each.startsWith(`${path}/`));
    if (isSplit && statsAt(source)?.isDirectory()) {
      for (const name of listIfThere(source)) this.#link(`${path}/${name}`, hooks);
    } else if (dirname(path) === hooks) this.#copyHooks(source, target);
    else {
      fs.mkdirSync(dirname(target), { recursive: true });
      fs.symlinkSync(source, target);
    }
  }
}
