import { RUNNERS } from '../runners.ts';
import { isWithin } from '../tree.ts';
import { parseArguments, valuesOf } from './arguments.ts';
import { expandMake, parseMakefile } from './make-syntax.ts';
import { absolute, childScope, movedTo, pathOf, type Scope, UNKNOWN } from './scope.ts';
import { followHelper } from './scripts.ts';
import type { Trace } from './trace.ts';

const BUILT_IN: Record<string, string> = { MAKE: 'make', CC: 'cc', CXX: 'c++', RM: 'rm', AR: 'ar', SHELL: 'sh' };
const FILE_FLAGS = ['-f', '--file', '--makefile'];
const DIRECTORY_FLAGS = ['-C', '--directory'];

interface Rule {
  prerequisites: string[];
  recipe: string[];
}

export async function followMake(trace: Trace, args: string[], outer: Scope): Promise<void> {
  const parsed = parseArguments(args, [...FILE_FLAGS, ...DIRECTORY_FLAGS, '-I']);
  const scope = valuesOf(parsed, ...DIRECTORY_FLAGS).reduce(movedTo, childScope(outer));
  if (!trace.firstVisit('make', scope.directory, args, scope.outputIsExamined)) return;
  trace.start(RUNNERS.make, scope.directory);
  const makefile = new Makefile(
    trace,
    scope,
    parsed.operands.filter((word) => word.includes('=')),
  );
  const named = valuesOf(parsed, ...FILE_FLAGS);
  for (const name of named) await makefile.include(name);
  for (const name of named.length > 0 ? [] : RUNNERS.make.entry) {
    if (await makefile.include(name)) break;
  }
  const goals = parsed.operands.filter((word) => !/=|^\d+$/.test(word));
  for (const goal of goals.length > 0 ? goals : makefile.defaultGoal()) await makefile.build(goal);
}

class Makefile {
  readonly #trace: Trace;
  readonly #scope: Scope;
  readonly #overrides: Map<string, string>;
  readonly #variables = new Map<string, string>();
  readonly #rules = new Map<string, Rule[]>();
  readonly #patterns = new Set<string>();
  readonly #seen = new Set<string>();

  constructor(trace: Trace, scope: Scope, assignments: readonly string[]) {
    this.#trace = trace;
    this.#scope = scope;
    this.#overrides = new Map(assignments.map((word) => [word.replace(/=[^]*/, ''), word.replace(/^[^=]*=/, '')]));
    this.#variables.set('CURDIR', absolute(scope.directory)).set('PWD', absolute(scope.directory));
  }

  /** Reads the makefiles that a word names, and says whether the base has one. Adding a missing one is an edit too. */
  async include(word: string): Promise<boolean> {
    let found = false;
    for (const path of await this.#trace.pathsOf(word, this.#scope.directory)) {
      this.#trace.mark(path, 'config');
      const text = await this.#trace.base.read(path);
      found ||= text !== undefined;
      if (text !== undefined && this.#isNew(`file ${path}`)) await this.#read(this.#trace.truncated(text));
    }
    return found;
  }

  defaultGoal(): string[] {
    const first = [...this.#rules.keys()].filter((target) => !/^\.|%/.test(target)).slice(0, 1);
    return this.#variables.has('.DEFAULT_GOAL') ? this.#words('$(.DEFAULT_GOAL)') : first;
  }

  async build(target: string, depth = 0): Promise<void> {
    const scope = childScope(this.#scope, { args: [] });
    if (!this.#isNew(`target ${target}`) || !this.#trace.step({ ...scope, depth })) return;
    if (target.includes(UNKNOWN)) return this.#trace.markUnknownCode();
    const path = pathOf(target, scope.directory);
    const rules = this.#rulesFor(target);
    if (path && rules.length === 0) await followHelper(this.#trace, path, scope);
    if (path && rules.length > 0) await this.#markFilesNamedAsTarget(target, path);
    for (const { prerequisites, recipe, stem } of rules) {
      for (const prerequisite of prerequisites) await this.build(prerequisite, depth + 1);
      const automatic = { '@': target, '<': prerequisites[0] ?? '', '^': prerequisites.join(' '), '*': stem };
      const lines = recipe.flatMap((line) => this.#expand(line, automatic).split('\n'));
      const commands = lines.map((line) => line.replace(/^[\s@+-]+/, ''));
      for (const command of this.#rules.has('.ONESHELL') ? [commands.join('\n')] : commands) {
        await this.#trace.shell(command, childScope(scope));
      }
    }
  }

  /** A new file or directory with a target's name makes the target up to date, and its recipe is not run. */
  async #markFilesNamedAsTarget(target: string, path: string): Promise<void> {
    if (this.#rules.get('.PHONY')?.some(({ prerequisites }) => prerequisites.includes(target))) return;
    const added = [...this.#trace.changes.values()].filter(
      (change) => change.status === 'added' && isWithin(change.path, path),
    );
    if (added.length === 0 || (await this.#trace.base.list(path)).length > 0) return;
    for (const change of added) this.#trace.mark(change.path, change.path === path ? 'config' : 'check');
  }

  #rulesFor(target: string): (Rule & { stem: string })[] {
    const own = (this.#rules.get(target) ?? []).map((rule) => ({ ...rule, stem: '' }));
    if (own.some(({ recipe }) => recipe.length > 0)) return own;
    const byPattern = [...this.#patterns].flatMap((pattern) => {
      const [prefix = '', suffix = ''] = pattern.split('%');
      if (pattern === '%' || !target.startsWith(prefix) || !target.endsWith(suffix)) return [];
      const stem = target.slice(prefix.length, target.length - suffix.length);
      return (this.#rules.get(pattern) ?? []).map(({ prerequisites, recipe }) => ({
        prerequisites: prerequisites.map((word) => word.replace('%', () => stem)),
        recipe,
        stem,
      }));
    });
    return [...own, ...byPattern];
  }

  async #read(text: string): Promise<void> {
    for (const statement of parseMakefile(text)) {
      if (!this.#trace.step(this.#scope)) return;
      if (statement.kind === 'include') {
        for (const word of this.#words(statement.files)) await this.include(word);
      } else if (statement.kind === 'variable') {
        const { name, operator, value } = statement;
        const before = this.#lookUp(name);
        if (operator === '+') this.#variables.set(name, `${before ?? ''} ${value}`);
        else if (operator.startsWith(':')) this.#variables.set(name, this.#expand(value).replaceAll('$', '$$$$'));
        else if (operator !== '?' || before === undefined) this.#variables.set(name, value);
      } else if (!statement.prerequisites.includes('=') || statement.prerequisites.includes('$(')) {
        const rule = {
          prerequisites: this.#words(statement.prerequisites.replace(/\||^[^$]*:/g, ' ')),
          recipe: statement.recipe,
        };
        for (const target of this.#words(statement.targets)) {
          const rules = this.#rules.get(target) ?? [];
          rules.push(rule);
          this.#rules.set(target, rules);
          if (target.includes('%')) this.#patterns.add(target);
        }
      }
    }
  }

  #isNew(key: string): boolean {
    const known = this.#seen.size;
    return this.#seen.add(key).size > known;
  }

  #lookUp(name: string): string | undefined {
    const builtIn = Object.hasOwn(BUILT_IN, name) ? BUILT_IN[name] : undefined;
    return this.#overrides.get(name) ?? this.#variables.get(name) ?? this.#scope.variables.get(name) ?? builtIn;
  }

  #expand(text: string, automatic: Record<string, string> = {}): string {
    return expandMake(text, (name) => (Object.hasOwn(automatic, name) ? automatic[name] : this.#lookUp(name)));
  }

  #words(text: string): string[] {
    return this.#expand(text)
      .replace(/\$\(.*\)/, UNKNOWN)
      .split(/\s+/)
      .filter(Boolean);
  }
}
