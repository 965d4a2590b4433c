import { posix } from 'node:path';

/** Stands for text that only running the command would tell. */
export const UNKNOWN = '\0';

/** Stands for the repository's absolute path. */
export const ROOT = '/@repository';

/** What a command inherits from those before it. */
export interface Scope {
  directory: string;
  variables: Map<string, string>;
  functions: Set<string>;
  args: readonly string[];
  /** Who runs the command: the check's own command line (with its task runners), a check script, or the product. */
  caller: 'command' | 'check' | 'product';
  /** Its output goes on to be examined, so its exit code is not the whole answer. */
  outputIsExamined: boolean;
  depth: number;
}

export function rootScope(): Scope {
  return {
    directory: '',
    variables: new Map(),
    functions: new Set(),
    args: [],
    caller: 'command',
    outputIsExamined: false,
    depth: 0,
  };
}

/** The scope of a child process, whose assignments and `cd` do not reach its parent. */
export function childScope(scope: Scope, differences: Partial<Scope> = {}): Scope {
  return { ...scope, variables: new Map(scope.variables), depth: scope.depth + 1, ...differences };
}

export function absolute(path: string): string {
  return posix.join(ROOT, path);
}

/** The repository's path for a word, or undefined when it leads outside or cannot be known. */
export function pathOf(word: string, directory: string): string | undefined {
  if (word.includes(UNKNOWN)) return undefined;
  const path = posix.resolve(ROOT, directory, word);
  return path === ROOT || path.startsWith(`${ROOT}/`) ? path.slice(ROOT.length + 1) : undefined;
}

/** The scope after a tool's own `-C directory`. */
export function movedTo(scope: Scope, directory: string | undefined): Scope {
  return childScope(scope, { directory: pathOf(directory ?? '.', scope.directory) ?? scope.directory });
}
