import { relative } from 'node:path';
import { mentionsCredential } from '../../sandbox/credentials.ts';
import { grouped, listed, oneLine } from '../../support/text.ts';
import type { Warning } from '../../support/warning.ts';
import type { InstructionFile } from './contract.ts';
import type { Found, Sources } from './sources.ts';

/** Who chose a file's path. The `agent` looks for it by name, and the other two import it. */
export type Chooser = 'agent' | 'user' | 'repository';

export interface OpenFile extends Found {
  name: string;
  text: string;
}

/** For each kind of setting that a run goes without, the names or files of that kind. */
export type LeftOut = Record<string, string[]>;

/** All that was found of what one plain agent loads. */
export interface AgentSetup {
  reader: Reader;
  files: InstructionFile[];
  skillFiles: string[];
  leftOut: LeftOut;
}

const isMarkdown = (path: string): boolean => /\.(md|markdown|mdc)$/i.test(path);

/** Opens the files that may be sent to a model, and keeps a note of each one that may not. */
export class Reader {
  readonly sources: Sources;
  readonly #allowsOutside: boolean;
  readonly #leftOut = new Map<string, Set<string>>();

  /** `allowsOutside` if the user has told the agent that this repository may import files from outside itself. */
  constructor(sources: Sources, allowsOutside = false) {
    this.sources = sources;
    this.#allowsOutside = allowsOutside;
  }

  async open(path: string, chooser: Chooser = 'agent'): Promise<OpenFile | undefined> {
    const found = await this.sources.find(path);
    if (!found || found.isDirectory) return undefined;
    const name = this.sources.name(found.origin === 'base' ? found.path : path);
    const refusal = this.#refusal(found, found.linkedFromBase ? 'repository' : chooser);
    const text = refusal ? undefined : await this.sources.read(found);
    if (text !== undefined) return { ...found, name, text };
    this.leaveOut(name, refusal ?? 'only a readable text file of up to 4 MB can be sent');
    return undefined;
  }

  /** Cuts the files that are for all work to `limit` bytes together, and each of the others to that by itself. */
  withinLimit(files: InstructionFile[], limit: number): InstructionFile[] {
    const counted = new Map<string, string>();
    let left = limit;
    return files.map((file) => {
      const text = counted.get(file.name) ?? this.cut(file, file.scope ? limit : left, limit);
      if (!file.scope && !counted.has(file.name)) left -= Buffer.byteLength(text);
      if (!file.scope) counted.set(file.name, text);
      return { ...file, text };
    });
  }

  cut({ name, text }: Pick<OpenFile, 'name' | 'text'>, bytes: number, limit = bytes): string {
    if (Buffer.byteLength(text) <= bytes) return text;
    this.leaveOut(bytes > 0 ? `the end of ${name}` : name, `they may have ${grouped(limit)} bytes`);
    return Buffer.from(text).toString('utf8', 0, Math.max(0, bytes));
  }

  leaveOut(name: string, why: string): void {
    this.#leftOut.set(why, (this.#leftOut.get(why) ?? new Set<string>()).add(oneLine(name)));
  }

  get warnings(): Warning[] {
    return [...this.#leftOut].map(([why, names]) => ({
      code: 'instructions_left_out',
      message: `The instructions leave out ${listed([...names], 10)}: ${why}.`,
    }));
  }

  /** Agents can read the base anyway. Of the user's other files, a repository can only ask for plain notes. */
  #refusal({ path, origin }: Found, chooser: Chooser): string | undefined {
    if (origin === 'base' || chooser === 'user') return undefined;
    if (chooser === 'repository' && origin === 'outside' && !this.#allowsOutside)
      return 'a project may not import or link a file from outside the repository. To send one, use --attach';
    const mayBeSecret =
      !isMarkdown(path) || (chooser === 'repository' && mentionsCredential(relative(this.sources.root, path)));
    return mayBeSecret ? 'an untracked file of such a name may hold a secret. To send one, use --attach' : undefined;
  }
}
