import { isGlob } from '../globs.ts';
import { isAmongChecks, isInProductSource, isInTooling, looksLikeCheck, looksLikeHelper } from '../names.ts';
import { RUNNERS } from '../runners.ts';
import { quotedIn } from '../source-text.ts';
import { childOf, directoryOf } from '../tree.ts';
import { absolute, childScope, pathOf, type Scope } from './scope.ts';
import { roleOf } from './script-role.ts';
import type { Trace } from './trace.ts';

export type Language = 'shell' | 'node' | 'python' | 'ruby' | 'other';

const LANGUAGES: [Language, extension: RegExp, shebang: RegExp][] = [
  ['node', /\.[cm]?[jt]sx?$/, /\b(node|tsx|bun|deno|zx)\b/],
  ['python', /\.py$/, /\b(python[\d.]*|uv)\b/],
  ['ruby', /\.rb$/, /\bruby\b/],
  ['shell', /(^|\/)[^.]+$|\.(sh|bash|zsh)$/, /\b(ba|da|z|k)?sh\b/],
];
const NODE_ENDINGS = ['', '.js', '.ts', '.mjs', '.cjs', '/index.js', '/index.ts'];
const STARTS_PROCESSES = /child_process|\bexeca\b|\bzx\b|subprocess|\bos\.(system|exec)|\bsystem\b|\bOpen3\b/;
const PROCESS_START =
  /(?:\b(?:(?:execFile|spawn|fork|execa)(?:Sync)?|execSync|subprocess\.\w+|os\.exec\w+|check_call|check_output|system)|(?<![.\w])(?:exec|run|sh))[ (]([^)\n]{0,300})|\$(`[^`\n]{1,300}`)/g;

interface Call {
  args: readonly string[];
  /** The interpreter's language; without one, the script says. */
  language?: Language;
  sourced?: boolean;
}

/** Records the scripts that a word names as executed, and follows them on the base. Says whether there was any. */
export async function followScript(trace: Trace, word: string, call: Call, scope: Scope): Promise<boolean> {
  const named = await trace.pathsOf(word, scope.directory);
  const present = await Promise.all(named.map((path) => trace.exists(path)));
  const paths = named.filter((_, index) => present[index]);
  for (const path of paths) await execute(trace, path, call, scope, isGlob(word));
  return paths.length > 0;
}

async function execute(trace: Trace, path: string, call: Call, scope: Scope, collected: boolean): Promise<void> {
  const { args, sourced = false } = call;
  const original = await trace.base.read(path);
  const text = trace.truncated(original ?? (await trace.result.read(path)) ?? '');
  const language = call.language ?? languageOf(path, text);
  const isShell = language === 'shell';
  const role = roleOf({ path, text, isShell, hasArguments: args.length > 0, sourced }, scope);
  if (role) trace.mark(path, role === 'check' && collected ? 'collected' : role);
  if (!isShell) startInterpreter(trace, language, scope);
  let { caller } = scope;
  if (role === 'check') caller = 'check';
  else if (isInProductSource(path)) caller = 'product';
  if (
    original === undefined ||
    !trace.firstVisit('script', path, scope.directory, args, caller, scope.outputIsExamined)
  )
    return;

  if (!isShell) {
    if (caller === 'product') return;
    const inner = childScope(scope, { caller });
    return role === 'check'
      ? followCode(trace, text, language, directoryOf(path), inner)
      : followSpawnedCommands(trace, text, inner);
  }
  // A sourced script shares its caller's variables.
  const inner = sourced ? { ...scope, caller, depth: scope.depth + 1 } : childScope(scope, { caller, args });
  const outerSource = scope.variables.get('BASH_SOURCE');
  for (const name of sourced ? ['BASH_SOURCE'] : ['BASH_SOURCE', '0']) inner.variables.set(name, absolute(path));
  await trace.shell(text, inner);
  if (sourced) scope.directory = inner.directory;
  if (outerSource) scope.variables.set('BASH_SOURCE', outerSource);
}

export function languageOf(path: string, text = ''): Language {
  const shebang = /^#!.{0,200}/.exec(text)?.[0];
  const found = LANGUAGES.find(([, extension, program]) => (shebang ? program.test(shebang) : extension.test(path)));
  return found?.[0] ?? 'other';
}

export function startInterpreter(trace: Trace, language: Language, scope: Scope): void {
  trace.runsCode = true;
  if (language === 'shell' || language === 'other') return;
  trace.start(RUNNERS[language], scope.directory);
}

/** Follows a check written in another language than the shell's: the helpers that it imports and what it starts. */
export async function followCode(
  trace: Trace,
  text: string,
  language: Language,
  directory: string,
  scope: Scope,
): Promise<void> {
  if (language === 'python') {
    trace.modulePath.add(directory);
    if (/\bpytest\.main\b/.test(text)) trace.start(RUNNERS.pytest, scope.directory);
    if (/\bdoctest\b/.test(text)) trace.start(RUNNERS.doctest, scope.directory);
  }
  const imported = importsOf(text, language, [directory, scope.directory]);
  await Promise.all(imported.map((path) => followHelper(trace, path, scope)));
  await followSpawnedCommands(trace, text, scope);
}

/** A file that a check imports or compiles. The product's are no part of the check. */
export async function followHelper(trace: Trace, path: string, scope: Scope): Promise<void> {
  if (directoryOf(path) !== scope.directory && !isAmongChecks(path)) return;
  if (isInProductSource(path)) return;
  const isCheck = looksLikeCheck(path) || (isInTooling(path) && looksLikeHelper(path));
  if (!isCheck && !isInTooling(path)) return;
  trace.mark(path, isCheck ? 'collected' : 'product');
  if (!isCheck || !trace.firstVisit('helper', path) || !trace.step(scope)) return;
  const text = await trace.base.read(path);
  if (text !== undefined)
    await followCode(trace, trace.truncated(text), languageOf(path, text), directoryOf(path), scope);
}

/** The files that a module's name may stand for. */
export function moduleFiles(name: string, language: Language, directory: string): string[] {
  if (language === 'python') {
    const [, dots = '', module = ''] = /^(\.*)(.*)/.exec(name) ?? [];
    const path = pathOf(`${'../'.repeat(Math.max(0, dots.length - 1))}./${module.replaceAll('.', '/')}`, directory);
    return path === undefined ? [] : [`${path}.py`, childOf(path, '__init__.py'), childOf(path, '__main__.py')];
  }
  const path = pathOf(name, directory);
  if (!path) return [];
  if (language === 'ruby') return [path, `${path}.rb`];
  if (/\.[cm]?[jt]sx?$|\.json$/.test(path)) return [...new Set([path, path.replace(/js(x?)$/, 'ts$1')])];
  return NODE_ENDINGS.map((ending) => path + ending);
}

export function importsOf(text: string, language: Language, directories: readonly string[]): string[] {
  const [own = ''] = directories;
  if (language !== 'python') {
    const imports =
      /(?:\b(?:from|import|require|load)[ (]{0,3}['"](?=\.)|\brequire_relative[ (]{1,3}['"])([^'"\n]{1,200})/g;
    return [...text.matchAll(imports)].flatMap((match) => moduleFiles(match[1] ?? '', language, own));
  }
  const imports = /(?:^|;)[ \t]*(?:from ([\w.]+) )?import ([\w., ]{1,200})/gm;
  return [...text.matchAll(imports)].flatMap(([, from, list = '']) => {
    const names = list.split(',').map((name) => name.trim().split(' ')[0] ?? '');
    const modules = from ? [from, ...names.map((name) => `${from.replace(/\.$/, '')}.${name}`)] : names;
    return [...new Set(directories)].flatMap((directory) =>
      modules.flatMap((name) => moduleFiles(name, language, directory)),
    );
  });
}

/** Reads each call that starts a process as the command line that its literals spell. */
async function followSpawnedCommands(trace: Trace, text: string, scope: Scope): Promise<void> {
  if (!STARTS_PROCESSES.test(text)) return;
  // Only the string literals of each call are read, so it may run more than we find.
  trace.markUnknownCode();
  for (const [, call, template] of text.matchAll(PROCESS_START)) {
    const spelled = (call ?? template ?? '')
      .replace('process.execPath', '"node"')
      .replace('sys.executable', '"python"');
    const line = quotedIn(spelled.replace(/, *\{.*/, '')).join(' ');
    if (line !== '') await trace.shell(line, childScope(scope, { outputIsExamined: true }));
  }
}
