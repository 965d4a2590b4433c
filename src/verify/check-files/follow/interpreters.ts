import { RUNNERS, runnerFor } from '../runners.ts';
import { nameOf } from '../tree.ts';
import { type Arguments, parseArguments, valuesOf } from './arguments.ts';
import { followRunner, loadFiles } from './runner.ts';
import { absolute, childScope, pathOf, type Scope, UNKNOWN } from './scope.ts';
import { followCode, followScript, type Language, moduleFiles, startInterpreter } from './scripts.ts';
import type { Input, Trace } from './trace.ts';

const NODE_LOADS = ['-r', '--require', '--import', '--loader', '--experimental-loader'];
const NODE_CODE = ['-e', '--eval', '-p', '--print', '-pe'];
const NODE_VALUED = [...NODE_LOADS, ...NODE_CODE, '--run', '-C', '--conditions', '--env-file', '--test-reporter'];
const QUIET_MODULES = /^(py_compile|compileall|json\.tool|pip|venv|build)$/;

export async function followShellProgram(trace: Trace, args: string[], scope: Scope, input?: Input): Promise<void> {
  const parsed = parseArguments(args, ['-o', '-O', '-eo', '-euo', '-euxo', '-exo', '-ueo'], true);
  const has = (letter: string) => parsed.flags.some(([flag]) => /^-\w+$/.test(flag) && flag.includes(letter));
  const [first, ...rest] = parsed.rest;
  if (has('n')) return;
  if (has('c') && first !== undefined) {
    const inner = childScope(scope, { args: rest.slice(1) });
    inner.variables.set('0', rest[0] ?? UNKNOWN);
    return trace.shell(first, inner);
  }
  if (input?.text !== undefined && (first === undefined || has('s'))) return trace.shell(input.text, childScope(scope));
  await followProgramText(trace, parsed, [], 'shell', scope, input);
}

export async function followNode(trace: Trace, args: string[], scope: Scope, input?: Input): Promise<void> {
  const options = (scope.variables.get('NODE_OPTIONS') ?? '').split(' ').filter(Boolean);
  const parsed = parseArguments([...options, ...args], NODE_VALUED, true);
  for (const word of valuesOf(parsed, '--env-file')) {
    for (const path of await trace.pathsOf(word, scope.directory)) trace.mark(path, 'config');
  }
  const [script] = valuesOf(parsed, '--run');
  if (script !== undefined) return trace.command(['npm', 'run', script], scope);
  startInterpreter(trace, 'node', scope);
  await loadFiles(trace, valuesOf(parsed, ...NODE_LOADS), scope);
  if (args.includes('--test')) return followRunner(trace, RUNNERS.nodeTest, args, scope);
  if (valuesOf(parsed, '-c', '--check').length > 0) return;
  const [first = '', ...rest] = parsed.rest;
  const installed = /node_modules\/(?:\.bin\/)?([\w-]+)/.exec(first)?.[1];
  if (installed && runnerFor(installed, rest)) return trace.command([installed, ...rest], scope);
  await followProgramText(trace, parsed, NODE_CODE, 'node', scope, input);
}

export async function followPython(trace: Trace, args: string[], scope: Scope, input?: Input): Promise<void> {
  startInterpreter(trace, 'python', scope);
  const at = args.findIndex(
    (word, index) =>
      /^-[a-zA-Z]*m$|^-m./.test(word) || (!word.startsWith('-') && !/^-[WX]$/.test(args[index - 1] ?? '')),
  );
  if (!args[at]?.startsWith('-')) {
    return followProgramText(trace, parseArguments(args, ['-c', '-W', '-X'], true), ['-c'], 'python', scope, input);
  }
  const [module = '', ...rest] = [/^-m(.+)/.exec(args[at])?.[1] ?? [], args.slice(at + 1)].flat();
  trace.modulePath.add(scope.directory);
  if (runnerFor(module, rest)) return trace.command([module, ...rest], scope);
  let found = QUIET_MODULES.test(module);
  for (const directory of [scope.directory, pathOf('src', scope.directory) ?? '']) {
    for (const path of moduleFiles(module, 'python', directory).filter((file) => nameOf(file) !== '__init__.py')) {
      found = (await followScript(trace, absolute(path), { args: rest, language: 'python' }, scope)) || found;
    }
  }
  if (!found) trace.markUnknownCode();
}

export async function followRuby(trace: Trace, args: string[], scope: Scope, input?: Input): Promise<void> {
  const parsed = parseArguments(args, ['-e', '-I', '-r'], true);
  if (valuesOf(parsed, '-S').length > 0) return trace.command(parsed.rest, scope);
  startInterpreter(trace, 'ruby', scope);
  await loadFiles(trace, valuesOf(parsed, '-r'), scope);
  await followProgramText(trace, parsed, ['-e'], 'ruby', scope, input);
}

export function followOtherInterpreter(trace: Trace, args: string[], scope: Scope, input?: Input): Promise<void> {
  trace.runsCode = true;
  return followProgramText(trace, parseArguments(args, ['-e', '-r', '-I'], true), ['-e', '-r'], 'other', scope, input);
}

export async function followAwk(trace: Trace, args: string[], scope: Scope): Promise<void> {
  for (const script of valuesOf(parseArguments(args, ['-f']), '-f')) {
    await followScript(trace, script, { args: [], language: 'other' }, scope);
  }
}

/** An interpreter's program is given in a flag, as a file, or on its standard input. */
async function followProgramText(
  trace: Trace,
  parsed: Arguments,
  codeFlags: readonly string[],
  language: Language,
  scope: Scope,
  input?: Input,
): Promise<void> {
  const [file = '-', ...args] = parsed.rest;
  const code = valuesOf(parsed, ...codeFlags)[0] ?? (file === '-' ? input?.text : undefined);
  if (code !== undefined) {
    return followCode(trace, code, language, scope.directory, childScope(scope, { caller: 'check' }));
  }
  const words = file === '-' ? (input?.files ?? []) : [file];
  if (words.length === 0 && input?.words.length) trace.markUnknownCode();
  for (const word of words) {
    if (await followScript(trace, word, { args, language }, scope)) continue;
    // Node finds `check` as check.js, and its TypeScript loaders find `check.js` as check.ts.
    const others = language === 'node' ? moduleFiles(word, language, scope.directory).slice(1) : [];
    let found = false;
    for (const path of others) found = (await followScript(trace, absolute(path), { args, language }, scope)) || found;
    // A script that is built or installed may run any of ours.
    if (!found) trace.markUnknownCode();
  }
}
