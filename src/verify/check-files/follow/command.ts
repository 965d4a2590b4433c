import { isScript, looksLikeCheck } from '../names.ts';
import { COMPILERS, PASSIVE_PROGRAMS, RUNNERS, runnerFor } from '../runners.ts';
import { childOf, isWithin, nameOf } from '../tree.ts';
import { parseArguments, valuesOf } from './arguments.ts';
import {
  followAwk,
  followNode,
  followOtherInterpreter,
  followPython,
  followRuby,
  followShellProgram,
} from './interpreters.ts';
import { followJust } from './just.ts';
import { followMake } from './make.ts';
import { followPackageManager, followScriptList } from './packages.ts';
import { followRunner, loadFiles } from './runner.ts';
import { absolute, childScope, movedTo, pathOf, type Scope, UNKNOWN } from './scope.ts';
import { followHelper, followScript } from './scripts.ts';
import { assign } from './shell.ts';
import { foundBy } from './shell-words.ts';
import type { Input, Trace } from './trace.ts';

type Follower = (trace: Trace, args: string[], scope: Scope, input?: Input) => Promise<void>;

const named =
  (follow: (trace: Trace, program: string, args: string[], scope: Scope) => Promise<void>) =>
  (program: string): [RegExp, Follower] => [
    new RegExp(`^${program}$`),
    (trace, args, scope) => follow(trace, program, args, scope),
  ];

const FOLLOWERS: [RegExp, Follower][] = [
  [/^(ba|da|z|k|a)?sh$/, followShellProgram],
  [/^(node|nodejs|tsx|ts-node|vite-node|zx)$/, followNode],
  [/^(python|pypy)[\d.]*$/, followPython],
  [/^ruby$/, followRuby],
  [/^(perl|php|lua|Rscript)$/, followOtherInterpreter],
  [/^[gm]?awk$/, followAwk],
  [/^g?make$/, followMake],
  [/^just$/, followJust],
  [/^find$/, followFind],
  [/^xargs$/, followXargs],
  [/^(\.|source)$/, followSource],
  [
    /^(eval|trap)$/,
    (trace, args, scope) => trace.shell(args.filter((word) => !/^[A-Z]+$|^\d+$/.test(word)).join(' '), scope),
  ],
  ...['npm', 'pnpm', 'yarn', 'bun', 'turbo', 'lerna'].map(named(followPackageManager)),
  ...['npm-run-all', 'run-s', 'run-p', 'concurrently'].map(named(followScriptList)),
];

const PASSES_CONTENT_ON = /^(cat|ln|cp|mv|sed|head|tail|sort)$/;
const WRAPPER =
  /^(env|cross-env|dotenv|exec|command|builtin|time|timeout|nice|nohup|stdbuf|setsid|xvfb-run|npx|pnpx|bunx|corepack|uvx|c8|nyc|coverage)$/;
const RUNS_WITH_SUBCOMMAND = /^((uv|poetry|pipenv|pdm|pipx|deno) run|bundle exec)$/;
const WRAPPER_DIRECTORY_FLAGS = ['-C', '--chdir', '--directory'];
const WRAPPER_VALUED = [
  ...WRAPPER_DIRECTORY_FLAGS,
  ...'-u -s -k -n -e -r -x -p --signal --package --with --python --group --extra --project --from'.split(' '),
  ...'--reporter --include --exclude --lines --source --rcfile --omit --env-file'.split(' '),
];

/** Follows one command, given as its expanded words. */
export async function followCommand(
  trace: Trace,
  words: readonly string[],
  scope: Scope,
  input?: Input,
): Promise<void> {
  const [word = '', ...args] = words;
  const program = nameOf(word).replace(/(?<=.)@[\w.^~-]+$/, '');
  if (scope.functions.has(word)) return followUnknown(trace, args, scope);
  await followEnvironment(trace, word, scope);
  if (word.includes('/') && (await followLocalProgram(trace, word, args, scope))) return;

  const runner = runnerFor(program, args);
  if (runner) await followRunner(trace, runner, args, scope);
  if (WRAPPER.test(program)) return followWrapped(trace, program, args, scope, input);
  if (RUNS_WITH_SUBCOMMAND.test(`${program} ${args[0]}`))
    return followWrapped(trace, program, args.slice(1), scope, input);
  if (COMPILERS.has(program) || /^(go run|cargo run|rustc)\b/.test(`${program} ${args[0]}`)) {
    return followCompiled(trace, args, scope);
  }
  if (runner) return;
  const follower = followerFor(program);
  if (follower) return follower(trace, args, scope, input);
  if (PASSIVE_PROGRAMS.has(program)) {
    const operands = pathsAmong(args, scope);
    const withContents = operands.flatMap((path) => [path, childOf(path, '**')]);
    trace.readGlobs.push(...withContents);
    if (program === 'diff' || program === 'cmp') trace.comparedGlobs.push(...withContents);
    if (PASSES_CONTENT_ON.test(program)) trace.copiedGlobs.push(...operands);
    return;
  }
  // A program in the repository that git does not have was built from it.
  if (word.includes('/') && pathOf(word, scope.directory) && !isInstalled(word)) trace.runsCode = true;
  else trace.markUnknownCode();
  await followUnknown(trace, args, scope, word.includes(UNKNOWN));
}

function followerFor(program: string): Follower | undefined {
  return FOLLOWERS.find(([pattern]) => pattern.test(program))?.[1];
}

function isInstalled(word: string): boolean {
  return /(^|\/)(node_modules|\.?venv|vendor)\//.test(word) || /^\/(usr|bin|opt)\//.test(word);
}

function pathsAmong(args: readonly string[], scope: Scope): string[] {
  return args.flatMap((word) => (word.startsWith('-') ? [] : (pathOf(word, scope.directory) ?? [])));
}

/** A program named by its path. A runner's own launcher, such as `./gradlew`, is still that runner. */
async function followLocalProgram(trace: Trace, word: string, args: string[], scope: Scope): Promise<boolean> {
  if (!runnerFor(nameOf(word), args) && !isInstalled(word)) return followScript(trace, word, { args }, scope);
  const path = pathOf(word, scope.directory);
  if (path) trace.mark(path, 'config');
  return false;
}

/** Variables that put the repository's files in a program's way. */
async function followEnvironment(trace: Trace, word: string, scope: Scope): Promise<void> {
  const directories = (name: string) => pathsAmong(scope.variables.get(name)?.split(':').filter(Boolean) ?? [], scope);
  for (const directory of directories('PYTHONPATH')) trace.modulePath.add(directory);
  const options = scope.variables.get('NODE_OPTIONS')?.split(/[ =]/) ?? [];
  await loadFiles(
    trace,
    options.filter((option) => option.startsWith('.')),
    scope,
    true,
  );
  for (const directory of word.includes('/') ? [] : directories('PATH')) {
    const path = childOf(directory, word);
    if (PASSIVE_PROGRAMS.has(word) || runnerFor(word, []) || followerFor(word)) trace.mark(path, 'config');
    else await followScript(trace, absolute(path), { args: [] }, scope);
  }
}

async function followWrapped(
  trace: Trace,
  program: string,
  args: string[],
  outer: Scope,
  input?: Input,
): Promise<void> {
  if (program === 'command' && /^-[vV]/.test(args[0] ?? '')) return;
  if (program === 'coverage')
    return args[0] === 'run' ? followPython(trace, pythonArgumentsOfCoverage(args), outer) : undefined;
  if (program.endsWith('npx')) trace.start(RUNNERS.npm, outer.directory);
  const parsed = parseArguments(args, [...WRAPPER_VALUED, '-c'], true);
  const scope = movedTo(outer, valuesOf(parsed, ...WRAPPER_DIRECTORY_FLAGS).at(-1));
  for (const line of valuesOf(parsed, '-c')) await trace.shell(line, scope);
  const start = [...parsed.rest, ''].findIndex((word) => !/^\w+=|^[\d.]+[smhd]?$|^-/.test(word));
  for (const word of parsed.rest.slice(0, start)) assign(word, scope);
  const [first, ...rest] = parsed.rest.slice(start);
  if (program === 'uv' && valuesOf(parsed, '-m').length > 0) return followPython(trace, ['-m', ...parsed.rest], scope);
  if (first !== undefined) await trace.command([asProgram(first), ...rest], scope, input);
}

function pythonArgumentsOfCoverage(args: string[]): string[] {
  const { flags, rest } = parseArguments(
    args.slice(1),
    WRAPPER_VALUED.filter((flag) => flag.startsWith('--')),
    true,
  );
  return flags.some(([flag]) => flag === '-m') ? ['-m', ...rest] : rest;
}

/** `uv run check.py` runs a file of this directory, where `uv run pytest` runs a program. */
function asProgram(word: string): string {
  return /^[^/]+\.(py|[cm]?[jt]s|rb|sh)$/.test(word) ? `./${word}` : word;
}

/** The operands of a function or of a program that we do not know may be a command, or checks for it to run. */
async function followUnknown(trace: Trace, args: string[], scope: Scope, isInterpreter = false): Promise<void> {
  const start = args.findIndex(
    (word, at) =>
      followerFor(word) ?? runnerFor(word, args.slice(at + 1, at + 9)) ?? (isInterpreter && /\.\w+$/.test(word)),
  );
  if (start !== -1) return trace.command([asProgram(args[start] ?? ''), ...args.slice(start + 1)], childScope(scope));
  await Promise.all(
    pathsAmong(args, scope)
      .filter(isScript)
      .map((path) => followHelper(trace, path, scope)),
  );
}

/** Sources that are built into a program. Those that are named or placed like a check are one. */
async function followCompiled(trace: Trace, args: string[], scope: Scope): Promise<void> {
  trace.runsCode = true;
  const targets = valuesOf(parseArguments(args, ['--bin', '--example']), '--bin', '--example');
  const sources = targets.flatMap((name) => [`src/bin/${name}.rs`, `examples/${name}.rs`]);
  for (const path of pathsAmong(sources, scope)) {
    if (looksLikeCheck(path)) trace.mark(path, 'check');
  }
  const places = pathsAmong(args, scope).filter((path) => path !== scope.directory);
  const changed = [...trace.changes.keys()].filter((path) => places.some((place) => isWithin(path, place)));
  await Promise.all(changed.map((path) => followHelper(trace, path, scope)));
}

async function followSource(trace: Trace, [word = '', ...args]: string[], scope: Scope): Promise<void> {
  const found = await followScript(trace, word, { args, language: 'shell', sourced: true }, scope);
  if (!found) trace.runsCode = true;
}

async function followFind(trace: Trace, args: string[], scope: Scope): Promise<void> {
  const start = args.findIndex((word) => word.startsWith('-exec'));
  if (start === -1) return;
  const end = [...args, ';'].findIndex((word, at) => at > start && /^[;+]$/.test(word));
  await followEach(trace, args.slice(start + 1, end), '{}', foundBy(args), scope);
}

async function followXargs(trace: Trace, args: string[], scope: Scope, input?: Input): Promise<void> {
  const parsed = parseArguments(args, ['-n', '-P', '-I', '-L', '-d'], true);
  const [placeholder] = valuesOf(parsed, '-I');
  const command = placeholder ? parsed.rest : [...parsed.rest, '{}'];
  if (parsed.rest.length > 0)
    await followEach(trace, command, placeholder ?? '{}', input?.words.length ? input.words : [UNKNOWN], scope);
}

async function followEach(
  trace: Trace,
  command: string[],
  placeholder: string,
  values: string[],
  scope: Scope,
): Promise<void> {
  for (const value of values) {
    await trace.command(
      command.map((word) => word.split(placeholder).join(value)),
      childScope(scope),
    );
  }
}
