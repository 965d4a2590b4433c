import { readFileSync, writeFileSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { FakError } from '../../support/errors.ts';
import { oneLine, printable } from '../../support/text.ts';
import { git, gitAnswer, type Repository, userEnvironment } from '../git/git.ts';
import type { Step, StoredCommit } from './replay.ts';
import type { TrustedCheckout } from './trusted-checkout.ts';
import { userSettings } from './user-settings.ts';

/** In git's order, each with what it is given after the message's file. */
const MESSAGE_HOOKS: Record<string, string[]> = { 'prepare-commit-msg': ['message'], 'commit-msg': [] };
const SIGNING_PROGRAMS = '^gpg\\.(.+\\.)?(program|defaultkeycommand)$';
const SHOWN_LINES = 20;

/** Makes commits as `git commit -m` would for the user: through their message hooks, and signed if theirs are. */
export class UserCommits {
  readonly #repository: Repository;
  readonly #trusted: TrustedCheckout;
  readonly #signal: AbortSignal;
  readonly #hooks: { name: string; path: string }[];
  readonly #signs: boolean;
  readonly #signingPrograms: Map<string, string>;
  readonly #hasIdentity: boolean;

  private constructor(
    repository: Repository,
    trusted: TrustedCheckout,
    signal: AbortSignal,
    [hooks, signs, signingPrograms, identity]: Awaited<ReturnType<typeof UserCommits.readSettings>>,
  ) {
    this.#repository = repository;
    this.#trusted = trusted;
    this.#signal = signal;
    this.#hooks = hooks;
    this.#signs = signs === 'true';
    this.#signingPrograms = signingPrograms;
    this.#hasIdentity = identity !== undefined;
  }

  private static readSettings(repository: Repository, trusted: TrustedCheckout) {
    return Promise.all([
      trusted.hooks(Object.keys(MESSAGE_HOOKS)),
      gitAnswer(repository, 'config', '--type=bool', 'commit.gpgSign'),
      userSettings(repository, SIGNING_PROGRAMS),
      gitAnswer(repository, '-c', 'user.useConfigOnly=true', 'var', 'GIT_COMMITTER_IDENT'),
    ]);
  }

  static async open(repository: Repository, trusted: TrustedCheckout, signal: AbortSignal): Promise<UserCommits> {
    return new UserCommits(repository, trusted, signal, await UserCommits.readSettings(repository, trusted));
  }

  /** Commits the steps on top of `parent`, and returns the newest commit. One that needs no change is kept as it is. */
  async commit(parent: string, steps: readonly Step[]): Promise<string> {
    let newest = parent;
    for (const { tree, source } of steps) {
      const message = await this.#throughHooks(source);
      const isSame = source.parent === newest && source.tree === tree && source.message === message;
      newest = isSame && !this.#signs ? source.commit : await this.#write({ ...source, tree, parent: newest, message });
    }
    return newest;
  }

  async #throughHooks(source: StoredCommit): Promise<string> {
    if (this.#hooks.length === 0) return source.message;
    const { root, gitDir } = await this.#trusted.open();
    const file = join(gitDir, 'COMMIT_EDITMSG');
    writeFileSync(file, source.message);
    for (const { name, path } of this.#hooks) {
      // The shell starts a hook that has no `#!` line, as git would.
      const command = ['/bin/sh', '-c', '"$0" "$@"', path, file, ...(MESSAGE_HOOKS[name] ?? [])];
      const failure = `Your ${name} hook refused the commit "${oneLine(source.message.split('\n')[0] ?? '')}"`;
      await this.#run(command, { directory: root, source, failure });
    }
    const message = (await git(this.#repository, ['stripspace'], { input: readFileSync(file) })).toString();
    if (!message) throw new FakError("Your message hooks left a commit's message empty, so nothing has landed.");
    return message;
  }

  async #write(source: StoredCommit): Promise<string> {
    const programs = this.#signs ? [...this.#signingPrograms] : [];
    const { root } = programs.length > 0 ? await this.#trusted.open() : this.#repository;
    const settings = [
      'i18n.commitEncoding=UTF-8',
      'core.fsync=committed',
      ...programs.map(
        ([key, command]) =>
          `${key}=${isAbsolute(command) ? this.#trusted.follow(command) : this.#trusted.relocate(command)}`,
      ),
      ...(this.#hasIdentity ? [] : [`committer.name=${source.name}`, `committer.email=${source.email}`]),
    ];
    const command = ['git', ...settings.flatMap((setting) => ['-c', setting]), 'commit-tree'];
    const signing = this.#signs ? '--gpg-sign' : '--no-gpg-sign';
    const failure = this.#signs ? 'Git could not sign a commit' : 'Git could not make a commit';
    const options = { directory: root, source, failure, input: source.message };
    return this.#run([...command, signing, '-p', source.parent, source.tree], options);
  }

  /** Unlike fak's other commands, these keep the user's terminal, where they may ask for a passphrase. */
  async #run(
    [file = '', ...args]: string[],
    {
      directory,
      source,
      failure,
      input = '',
    }: { directory: string; source: StoredCommit; failure: string; input?: string },
  ): Promise<string> {
    const { execa } = await import('execa');
    const inCopy = directory !== this.#repository.root;
    const env = {
      ...userEnvironment(),
      ...(inCopy && { PATH: this.#trusted.relocate(process.env.PATH ?? '') }),
      PWD: directory,
      GIT_EDITOR: ':',
      GIT_AUTHOR_NAME: source.name,
      GIT_AUTHOR_EMAIL: source.email,
      GIT_AUTHOR_DATE: `@${source.date}`,
    };
    const options = { cwd: directory, env, extendEnv: false, input, cancelSignal: this.#signal };
    const { failed, stdout, all } = await execa(file, args, { ...options, all: true, reject: false });
    this.#signal.throwIfAborted();
    if (!failed) return stdout;
    const output = printable(all ?? '')
      .trim()
      .split('\n')
      .slice(-SHOWN_LINES)
      .join('\n');
    throw new FakError(`${failure}, so nothing has landed.\n${output}`.trim());
  }
}
