// Git runs programs that the user chose: hooks, filters, merge drivers and a signing program. These are often scripts of
// the tree, or call some, and once work has landed the user's checkout may hold an agent's version of them. So they run
// in a copy of the commit at which the user launched.
import {
  accessSync,
  constants,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { unlessMissing } from '../../support/errors.ts';
import { isWithin, listIfThere } from '../../support/files.ts';
import { literalPattern } from '../../support/text.ts';
import { splitRecords } from '../file-names.ts';
import { readCheckoutStatus } from '../git/checkout-status.ts';
import { filtersOf, git, type Repository, tryGit } from '../git/git.ts';
import { userDirectories } from '../git/repository.ts';
import { GITLINK } from '../git/snapshot.ts';

export interface TrustedRequest {
  /** The commit at which the user launched. */
  commit: string;
  /** What `HEAD` names in the copy, since hooks often read the branch's name. */
  branch: string;
  /** The paths that agents wrote. `apply` may have put them in the user's checkout, even where git ignores them. */
  written: readonly string[];
  scratch: string;
}

const isThere = (path: string): boolean => unlessMissing(() => lstatSync(path)) !== undefined;

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** The user's settings whose names fit a pattern, without those that fak adds to each command. */
export async function userSettings(
  repository: Repository,
  pattern: string,
  type?: string,
): Promise<Map<string, string>> {
  const query = ['config', '-z', '--show-scope', ...(type ? [`--type=${type}`] : []), '--get-regexp', pattern];
  const records = splitRecords((await tryGit(repository, query)).stdout);
  const settings = new Map<string, string>();
  for (let at = 0; at < records.length; at += 2) {
    const [key = '', ...value] = (records[at + 1] ?? '').split('\n');
    const isOurs = records[at] === 'command' && value[0] === '/dev/null';
    if (!isOurs) settings.set(key, value.join('\n'));
  }
  return settings;
}

/** A working tree of the user's repository that git does not list. It is made when a program first needs it. */
export class TrustedCheckout {
  readonly #user: Repository;
  readonly #request: TrustedRequest;
  readonly #root: string;
  #made?: Promise<Repository>;

  constructor(user: Repository, request: TrustedRequest) {
    this.#user = user;
    this.#request = request;
    this.#root = join(realpathSync.native(mkdtempSync(join(request.scratch, 'trusted-'))), 'checkout');
  }

  open(): Promise<Repository> {
    this.#made ??= this.#make();
    return this.#made;
  }

  /** A command or a script that names the user's working trees, made to name the copy. Their `.git` stays. */
  relocate(text: string): string {
    const roots = [...new Set(userDirectories(this.#user))]
      .filter((directory) => directory !== this.#user.commonDir)
      .sort((a, b) => b.length - a.length);
    const mention = new RegExp(`(?:${roots.map(literalPattern).join('|')})(?![\\w.-]|/\\.git\\b)`, 'g');
    return text.replace(mention, () => this.#root);
  }

  /** The hooks of these names that git would have run at the launch, each with the program to start. */
  async hooks(names: readonly string[]): Promise<{ name: string; path: string }[]> {
    const { root, commonDir } = this.#user;
    const chosen = (await userSettings(this.#user, '^core\\.hookspath$', 'path')).get('core.hookspath');
    const directory = chosen === undefined ? join(commonDir, 'hooks') : resolve(root, chosen);
    // The work may have deleted a hook that the tree held.
    const mayHaveSome = this.#placeOf(directory) !== directory && !isWithin(directory, commonDir);
    if (!mayHaveSome && !names.some((name) => isThere(join(directory, name)))) return [];
    await this.open();
    const copy = this.#placeOf(directory);
    for (const name of isWithin(copy, this.#root) ? listIfThere(directory) : [])
      this.#copyHook(join(directory, name), join(copy, name));
    return names
      .map((name) => ({ name, path: this.#followLink(join(copy, name)) }))
      .filter(({ path }) => isExecutable(path));
  }

  /** Where the copy has what the user has at this path. */
  #placeOf(path: string): string {
    const { commonDir } = this.#user;
    return isWithin(path, commonDir) ? join(this.#root, '.git', relative(commonDir, path)) : this.relocate(path);
  }

  /** A link that leads back into the user's checkout is followed into the copy. */
  #followLink(path: string): string {
    const real = unlessMissing(() => realpathSync.native(path)) ?? path;
    return isWithin(real, this.#root) || this.relocate(real) === real ? path : this.relocate(real);
  }

  /** A hook often finds the tree from its own path, or has the tree's path written in it. Tracked ones are there already. */
  #copyHook(source: string, target: string): void {
    const isInGitDirectory = isWithin(source, this.#user.commonDir);
    const real = unlessMissing(() => realpathSync.native(source));
    const leadsOut = !isWithin(unlessMissing(() => realpathSync.native(target)) ?? target, this.#root);
    if (!real || !(isInGitDirectory || leadsOut)) return;
    mkdirSync(dirname(target), { recursive: true });
    // Nothing is written through a link to one of the user's own directories.
    if (!isWithin(realpathSync.native(dirname(target)), this.#root)) return;
    rmSync(target, { force: true });
    const stats = lstatSync(source);
    const content = stats.isFile() ? readFileSync(source) : undefined;
    if (!content) return symlinkSync(stats.isDirectory() ? real : this.relocate(real), target);
    writeFileSync(target, content.includes(0) ? content : this.relocate(content.toString()), { mode: stats.mode });
  }

  async #make(): Promise<Repository> {
    const user = this.#user;
    const { commit, branch } = this.#request;
    const copy = { root: this.#root, gitDir: join(this.#root, '.git'), commonDir: user.commonDir };
    mkdirSync(copy.gitDir, { recursive: true });
    writeFileSync(join(copy.gitDir, 'commondir'), `${user.commonDir}\n`);
    writeFileSync(join(copy.gitDir, 'HEAD'), `ref: refs/heads/${branch}\n`);
    const ownSettings = unlessMissing(() => readFileSync(join(user.gitDir, 'config.worktree')));
    if (ownSettings) writeFileSync(join(copy.gitDir, 'config.worktree'), ownSettings);

    const unfiltered = (await filtersOf(user)).flatMap(({ name }) =>
      ['smudge=', 'clean=', 'process=', 'required=false'].map((setting) => `filter.${name}.${setting}`),
    );
    const config = [...unfiltered, 'core.sparseCheckout=false', 'submodule.recurse=false'];
    await git(copy, ['read-tree', '--reset', '-u', commit], { config });
    for (const path of await this.#pathsOutsideGit(copy)) this.#link(path);
    return copy;
  }

  /** Programs need what the user installed, their keys and their submodules. No commit holds those. */
  async #pathsOutsideGit(copy: Repository): Promise<string[]> {
    const [{ ignored, secrets }, entries] = await Promise.all([
      readCheckoutStatus(this.#user),
      git(copy, ['ls-files', '--stage', '-z']),
    ]);
    const submodules = splitRecords(entries)
      .filter((record) => record.startsWith(GITLINK))
      .map((record) => record.slice(record.indexOf('\t') + 1));
    for (const path of submodules) rmSync(join(this.#root, path), { recursive: true, force: true });
    return [...ignored, ...secrets, ...submodules].map((path) => path.replace(/\/$/, ''));
  }

  /** Links a path of the user's checkout into the copy, less what agents wrote under it. */
  #link(path: string): void {
    const { written } = this.#request;
    const source = join(this.#user.root, path);
    const target = join(this.#root, path);
    if (written.includes(path) || isThere(target)) return;
    if (written.some((each) => each.startsWith(`${path}/`))) {
      for (const name of listIfThere(source)) this.#link(`${path}/${name}`);
      return;
    }
    mkdirSync(dirname(target), { recursive: true });
    if (isWithin(realpathSync.native(dirname(target)), this.#root)) symlinkSync(source, target);
  }
}
