import { expandGlob, isGlob, matcher } from '../globs.ts';
import { RUNNERS, type Runner, withUsed } from '../runners.ts';
import type { FileChange, TreeReader } from '../tree.ts';
import { pathOf, ROOT, type Scope, UNKNOWN } from './scope.ts';

const MOST_STEPS = 20_000;
const DEEPEST_CALL = 40;
const LONGEST_SCRIPT = 1_000_000;

/**
 * How a file takes part in a check, weakest first: an executed script that may be the product, such a script whose exit
 * code decides the check, a test that a runner or a loop collects, a check script, configuration.
 */
const ROLES = ['product', 'deciding', 'collected', 'check', 'config'] as const;
export type Role = (typeof ROLES)[number];

interface Followers {
  shell(trace: Trace, text: string, scope: Scope): Promise<void>;
  command(trace: Trace, words: readonly string[], scope: Scope, input?: Input): Promise<void>;
}

/** What a command reads on its standard input. */
export interface Input {
  /** A here-document. */
  text?: string;
  /** The files whose content comes in. */
  files: string[];
  /** The words that the command before it prints. */
  words: string[];
}

/** What a check command reaches on the base. */
export class Trace {
  readonly base: TreeReader;
  readonly result: TreeReader;
  readonly changes: ReadonlyMap<string, FileChange>;
  readonly roles = new Map<string, Role>();
  /** Each runner that it starts, with the directories where it does. */
  readonly runners = new Map<Runner, Set<string>>();
  /** Globs of the places where a runner is told to look for tests. */
  readonly testGlobs: string[] = [];
  /** Globs of what is only read, by a linter or the likes of `grep`. */
  readonly readGlobs: string[] = [];
  /** Globs of the operands of `diff` and `cmp`. */
  readonly comparedGlobs: string[] = [];
  /** Globs of the files whose content is passed on, as by `cat`, `ln` or `<`. */
  readonly copiedGlobs: string[] = [];
  /** Directories that come before the standard library on Python's path. */
  readonly modulePath = new Set<string>();
  /** Directories where a package's scripts are asked for. */
  readonly packages = new Set<string>();
  /** The base's files that were read on the way. */
  readonly opened = new Set<string>();
  /** It runs more than shell scripts that we have read, so it may run any test. */
  runsCode = false;
  /** It runs something that we cannot follow, which may start any runner. */
  runsUnknownCode = false;

  readonly #followers: Followers;
  readonly #visited = new Set<string>();
  #steps = 0;

  constructor(changes: readonly FileChange[], base: TreeReader, result: TreeReader, followers: Followers) {
    this.changes = new Map(changes.map((change) => [change.path, change]));
    this.base = {
      list: (directory) => base.list(directory),
      read: async (path) => {
        const text = await base.read(path);
        if (text !== undefined) this.opened.add(path);
        return text;
      },
    };
    this.result = result;
    this.#followers = followers;
  }

  async shell(text: string, scope: Scope): Promise<void> {
    if (this.step(scope)) await this.#followers.shell(this, this.truncated(text), scope);
  }

  async command(words: readonly string[], scope: Scope, input?: Input): Promise<void> {
    if (words.length > 0 && this.step(scope)) await this.#followers.command(this, words, scope, input);
  }

  /** Whether there is room for one more step. Past the limits we assume the worst. */
  step(scope: Scope): boolean {
    const room = ++this.#steps <= MOST_STEPS && scope.depth <= DEEPEST_CALL;
    if (!room) this.markUnknownCode();
    return room;
  }

  truncated(text: string): string {
    if (text.length > LONGEST_SCRIPT) this.markUnknownCode();
    return text.slice(0, LONGEST_SCRIPT);
  }

  markUnknownCode(): void {
    this.runsUnknownCode = true;
    this.runsCode = true;
  }

  /** True the first time only, which ends cycles. */
  firstVisit(...what: unknown[]): boolean {
    const known = this.#visited.size;
    return this.#visited.add(JSON.stringify(what)).size > known;
  }

  mark(path: string, role: Role): void {
    if (ROLES.indexOf(role) >= ROLES.indexOf(this.roles.get(path) ?? role)) this.roles.set(path, role);
  }

  start(runner: Runner, directory: string): void {
    if (runner.role === 'tests' || runner.role === 'types') this.runsCode = true;
    for (const used of withUsed(runner)) {
      this.runners.set(used, (this.runners.get(used) ?? new Set<string>()).add(directory));
    }
  }

  /** The runners whose files count. */
  activeRunners(): Runner[] {
    return this.runsUnknownCode ? Object.values(RUNNERS) : [...this.runners.keys()];
  }

  /** The paths that a word may name, on the base or among the changes. A plain path is given whether or not it exists. */
  async pathsOf(word: string, directory: string): Promise<string[]> {
    const path = pathOf(word, directory);
    if (path === undefined) return this.#guess(word);
    if (!isGlob(path)) return [path];
    return [...new Set([...(await expandGlob(this.base, path)), ...[...this.changes.keys()].filter(matcher([path]))])];
  }

  async exists(path: string): Promise<boolean> {
    return this.changes.has(path) || (await this.base.read(path)) !== undefined;
  }

  /** `$SOMEWHERE/ci/run.sh`, or the checkout's own absolute path: the longest ending that is one of our files. */
  async #guess(word: string): Promise<string[]> {
    if (word.startsWith(ROOT) && !word.includes(UNKNOWN)) return [];
    this.markUnknownCode();
    const segments = word.split('/').slice(-12);
    for (const [start] of segments.entries()) {
      const ending = segments.slice(start).join('/');
      if (ending !== '' && pathOf(ending, '') === ending && (await this.exists(ending))) return [ending];
    }
    const name = (segments.at(-1) ?? '').replaceAll(UNKNOWN, '*');
    return /^[^.]*\w/.test(name) ? [...this.changes.keys()].filter(matcher([`**/${name}`])) : [];
  }
}
