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

interface CommitSettings {
  hooks: { name: string; path: string }[];
  signs: boolean;
  signingPrograms: Map<string, string>;
  hasIdentity: boolean;
}

/** Where a program runs, for which commit, and what to say if it fails. */
interface Call {
  directory: string;
  source: StoredCommit;
  input?: string;
  failure: string;
  advice?: string;
}

/** Makes commits as `git commit -m` would for the user: through their message hooks, and signed if theirs are. */
export class UserCommits {
  readonly #repository: Repository;
  readonly #trusted: TrustedCheckout;
  readonly #signal: AbortSignal;
  readonly #settings: CommitSettings;

  private constructor(repository: Repository, trusted: TrustedCheckout, signal: AbortSignal, settings: CommitSettings) {
    this.#repository = repository;
    this.#trusted = trusted;
    this.#signal = signal;
    this.#settings = settings;
  }

  static async open(repository: Repository, trusted: TrustedCheckout, signal: AbortSignal): Promise<UserCommits> {
    const [hooks, signs, signingPrograms, identity] = await Promise.all([
      trusted.hooks(Object.keys(MESSAGE_HOOKS)),
      gitAnswer(repository, 'config', '--type=bool', 'commit.gpgSign'),
      userSettings(repository, SIGNING_PROGRAMS),
      gitAnswer(repository, '-c', 'user.useConfigOnly=true', 'var', 'GIT_COMMITTER_IDENT'),
    ]);
    const settings = { hooks, signs: signs === 'true', signingPrograms, hasIdentity: identity !== undefined };
    return new UserCommits(repository, trusted, signal, settings);
  }

  /** Commits the steps on top of `parent`, and returns the newest commit. One that needs no change is kept as it is. */
  async commit(parent: string, steps: readonly Step[]): Promise<string> {
    let newest = parent;
    for (const { tree, source } of steps) {
      const message = await this.#throughHooks(source);
      const isSame = source.parent === newest && source.tree === tree && source.message === message;
      newest =
        isSame && !this.#settings.signs
          ? source.commit
          : await this.#write({ ...source, tree, parent: newest, message });
    }
    return newest;
  }

  async #throughHooks(source: StoredCommit): Promise<string> {
    if (this.#settings.hooks.length === 0) return source.message;
    const { root, gitDir } = await this.#trusted.open();
    const file = join(gitDir, 'COMMIT_EDITMSG');
    writeFileSync(file, source.message);
    for (const { name, path } of this.#settings.hooks) {
      // The shell starts a hook that has no `#!` line, as git would.
      const command = ['/bin/sh', '-c', '"$0" "$@"', path, file, ...(MESSAGE_HOOKS[name] ?? [])];
      const failure = `Your ${name} hook refused the commit "${oneLine(source.message.split('\n')[0] ?? '')}"`;
      const advice = 'To word the commit yourself, take the result with `fak apply`.';
      await this.#run(command, { directory: root, source, failure, advice });
    }
    const message = (await git(this.#repository, ['stripspace'], { input: readFileSync(file) })).toString();
    if (!message) throw new FakError("Your message hooks left a commit's message empty, so nothing has landed.");
    return message;
  }

  async #write(source: StoredCommit): Promise<string> {
    const programs = this.#settings.signs ? [...this.#settings.signingPrograms] : [];
    const { root } = programs.length > 0 ? await this.#trusted.open() : this.#repository;
    const settings = [
      'i18n.commitEncoding=UTF-8',
      'core.fsync=committed',
      ...programs.map(
        ([key, command]) =>
          `${key}=${isAbsolute(command) ? this.#trusted.follow(command) : this.#trusted.relocate(command)}`,
      ),
      ...(this.#settings.hasIdentity ? [] : [`committer.name=${source.name}`, `committer.email=${source.email}`]),
    ];
    const command = ['git', ...settings.flatMap((setting) => ['-c', setting]), 'commit-tree'];
    const signing = this.#settings.signs ? '--gpg-sign' : '--no-gpg-sign';
    const failure = this.#settings.signs ? 'Git could not sign a commit' : 'Git could not make a commit';
    const options = { directory: root, source, failure, input: source.message };
    return this.#run([...command, signing, '-p', source.parent, source.tree], options);
  }

  /** Unlike fak's other commands, these keep the user's terminal, where they may ask for a passphrase. */
  async #run(
    [file = '', ...args]: string[],
    { directory, source, failure, advice, input = '' }: Call,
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
    throw new FakError([`${failure}, so nothing has landed.`, output, advice].filter(Boolean).join('\n'));
  }
}
