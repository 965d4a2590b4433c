import type { Mount } from '../../sandbox/contract.ts';
import { realPaths } from '../../sandbox/secrets.ts';
import type { Snapshot } from '../git/snapshot.ts';
import type { CommandContext, Project, Toolchain } from './contract.ts';
import { go } from './go.ts';
import { gradle, maven } from './jvm.ts';
import { rust } from './rust.ts';
import { node, pnpm, python, ruby, yarn } from './scripting.ts';

const TOOLCHAINS = [node, pnpm, yarn, python, ruby, go, rust, maven, gradle];

/** The toolchains that a project uses. */
export class ProjectToolchains {
  readonly #used: Toolchain[];
  readonly #project: Project;

  constructor(base: Snapshot, project: Project) {
    const markers = new Set(TOOLCHAINS.flatMap((toolchain) => toolchain.markers));
    const nameOf = (path: string): string => path.slice(path.lastIndexOf('/') + 1);
    const found = new Set(base.inBase((path) => markers.has(nameOf(path))).map(([path]) => nameOf(path)));
    this.#used = TOOLCHAINS.filter((toolchain) => toolchain.markers.some((name) => found.has(name)));
    this.#project = project;
  }

  /** The user's caches, which may lie where the sandbox shows nothing. */
  mounts(): Mount[] {
    const directories = realPaths(this.#used.flatMap((toolchain) => toolchain.reads?.() ?? []));
    return directories.map((source) => ({ kind: 'bind', source, target: source, writable: false }));
  }

  seed(): string[] {
    return this.#used.flatMap((toolchain) => toolchain.seed?.() ?? []);
  }

  variables(context: CommandContext): Record<string, string> {
    const set = this.#used.flatMap((toolchain) => Object.entries(toolchain.variables(context, this.#project)));
    return Object.fromEntries(set.flatMap(([name, value]) => (value ? [[name, value]] : [])));
  }
}
