import { cmake, typescript } from './compilers.ts';
import type { CommandContext, Project, Toolchain } from './contract.ts';
import { go } from './go.ts';
import { gradle, maven } from './jvm.ts';
import { rust } from './rust.ts';
import { browsers, node, pnpm, preCommit, python, ruby, yarn } from './scripting.ts';

// Some tools always start cold, since what they keep could change an answer:
// - Maven leaves a deleted resource in `target`, where tests still find it.
// - Jest's cache does not notice a change to a Babel plugin.
// - A plain Makefile may not list its headers, and nothing tells it of a changed flag.
// - Turborepo and Nx would repeat a test's pass without running it.
const TOOLCHAINS = [node, pnpm, yarn, python, ruby, browsers, preCommit, go, rust, maven, gradle, cmake, typescript];

/** The toolchains that a project uses. */
export class ProjectToolchains {
  readonly #used: Toolchain[];
  readonly #project: Project;

  constructor(project: Project) {
    const markers = new Set(TOOLCHAINS.flatMap((toolchain) => toolchain.markers));
    const nameOf = (path: string): string => path.slice(path.lastIndexOf('/') + 1);
    const found = new Set(project.base.inBase((path) => markers.has(nameOf(path))).map(([path]) => nameOf(path)));
    this.#used = TOOLCHAINS.filter((toolchain) => toolchain.markers.some((name) => found.has(name)));
    this.#project = project;
  }

  get usesCargo(): boolean {
    return this.#used.includes(rust);
  }

  /** Whether any of them compiles code that is kept for later builds. */
  get keepsCompiledCode(): boolean {
    return this.usesCargo || this.compilerCaches().length > 0;
  }

  get hasPrograms(): boolean {
    return this.#used.some(({ hasPrograms }) => hasPrograms);
  }

  compilerCaches(): string[] {
    return this.#used.flatMap((toolchain) => toolchain.compilerCache ?? []);
  }

  /** The user's download caches. */
  reads(): string[] {
    return this.#used.flatMap((toolchain) => toolchain.reads?.() ?? []);
  }

  seed(): string[] {
    return this.#used.flatMap((toolchain) => toolchain.seed?.() ?? []);
  }

  variables(context: CommandContext): Record<string, string> {
    const set = this.#used.flatMap((toolchain) => Object.entries(toolchain.variables(context, this.#project)));
    return Object.fromEntries(set.flatMap(([name, value]) => (value ? [[name, value]] : [])));
  }
}
