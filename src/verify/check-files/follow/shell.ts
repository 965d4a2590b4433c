import { isGlob } from '../globs.ts';
import { childScope, pathOf, type Scope, UNKNOWN } from './scope.ts';
import { type Command, literalOf, parseShell } from './shell-syntax.ts';
import { expandWord, expandWords, printedBy, substitutionsIn } from './shell-words.ts';
import type { Input, Trace } from './trace.ts';

const KEYWORDS = new Set(['if', 'then', 'elif', 'else', 'fi', 'while', 'until', 'do', 'done', '{', '}', '!']);
const DECLARATIONS = new Set(['export', 'local', 'readonly', 'declare', 'typeset']);
const PASSES_OUTPUT_ON = new Set(['tee', 'cat', 'head', 'tail', 'sed']);
const MOST_LOOP_TURNS = 200;

/** Follows every command of a shell script. Its assignments and `cd`s change `scope`. */
export function followShell(trace: Trace, text: string, scope: Scope): Promise<void> {
  return followAll(trace, parseShell(text), scope);
}

async function followAll(trace: Trace, commands: readonly Command[], scope: Scope): Promise<void> {
  for (let at = 0; at < commands.length && trace.step(scope); at++) {
    const command = commands[at] as Command;
    const redirected = [command.input ?? [], command.output ?? []];
    for (const inner of [...command.words, ...redirected].flatMap(substitutionsIn)) {
      await followAll(trace, inner, childScope(scope, { observed: true }));
    }
    if (command.subshell) await followAll(trace, command.subshell, childScope(scope));
    const words = withoutKeywords(command);
    const first = literalOf(words[0]);
    if (first === 'for') {
      const end = endOfLoop(commands, at);
      await followLoop(trace, words, commands.slice(at + 1, end), scope);
      at = end - 1;
    } else if (first === 'function') scope.functions.add(literalOf(words[1]));
    else if (first !== 'case') await followSimple(trace, { ...command, words }, scope);
  }
}

function withoutKeywords({ words }: Command): Command['words'] {
  const start = words.findIndex((word) => !KEYWORDS.has(literalOf(word)));
  return start === -1 ? [] : words.slice(start);
}

function endOfLoop(commands: readonly Command[], start: number): number {
  let depth = 0;
  for (let at = start + 1; at < commands.length; at++) {
    const keyword = literalOf(commands[at]?.words[0]);
    if (keyword === 'do') depth++;
    if (keyword === 'done' && --depth === 0) return at;
  }
  return commands.length;
}

async function followLoop(trace: Trace, head: Command['words'], body: Command[], scope: Scope): Promise<void> {
  const listed = head.length > 2 ? expandWords(head.slice(3), scope) : scope.args;
  // A glob stays one turn, so that what it runs is known to be collected rather than named.
  const values = listed.length > 0 ? [...new Set(listed)] : [UNKNOWN];
  if (values.length > MOST_LOOP_TURNS) trace.loseSight();
  for (const value of values.slice(0, MOST_LOOP_TURNS)) {
    const turn = childScope(scope);
    turn.variables.set(literalOf(head[1]), value);
    await followAll(trace, body, turn);
  }
}

async function followSimple(trace: Trace, command: Command, scope: Scope): Promise<void> {
  const declares = DECLARATIONS.has(literalOf(command.words[0]));
  const words = declares ? command.words.slice(1) : command.words;
  const count = declares ? words.length : [...words, []].findIndex((word) => !/^\w+\+?=/.test(literalOf(word)));
  const [program, ...args] = expandWords(words.slice(count), scope);
  const own = program === undefined || count === 0 ? scope : childScope(scope);
  for (const word of words.slice(0, count)) assign(expandWord(word, own).join(' '), own);

  if (program === undefined) return;
  if (program === 'cd' || program === 'pushd') return changeDirectory(trace, args.at(-1) ?? UNKNOWN, scope);
  if (program === 'popd') return changeDirectory(trace, '-', scope);
  if (program === 'read') {
    for (const name of args) scope.variables.delete(name);
    return;
  }
  const observed = scope.observed || isObserved(command);
  const input = inputOf(command, scope);
  const directories = isGlob(scope.directory) ? await trace.pathsOf(scope.directory, '') : [];
  if (directories.length === 0) {
    return trace.command([program, ...args], observed === own.observed ? own : { ...own, observed }, input);
  }
  for (const directory of directories) await trace.command([program, ...args], { ...own, observed, directory }, input);
}

export function assign(assignment: string, scope: Scope): void {
  const [, name, appends, value] = /^(\w+)(\+?)=([^]*)/.exec(assignment) ?? [];
  if (name) scope.variables.set(name, `${appends ? `${scope.variables.get(name) ?? ''} ` : ''}${value}`);
}

function changeDirectory(trace: Trace, target: string, scope: Scope): void {
  const previous = scope.directory;
  const directory = target === '-' ? scope.variables.get('OLDPWD') : pathOf(target, scope.directory);
  // Somewhere unknown is most often the root, or a scratch directory from which paths are absolute.
  if (directory === undefined) trace.loseSight();
  scope.directory = directory ?? '';
  scope.variables.set('OLDPWD', previous);
}

function isObserved(command: Command): boolean {
  let last = command;
  while (last.pipedTo) {
    last = last.pipedTo;
    if (!PASSES_OUTPUT_ON.has(literalOf(last.words[0]))) return true;
  }
  return last.output !== undefined && !/^\/dev\/|\.log$/.test(literalOf(last.output));
}

function inputOf(command: Command, scope: Scope): Input {
  const before = command.pipedFrom;
  const [program, ...args] = expandWords(before?.words ?? [], scope);
  return {
    text: command.hereDocument,
    files: program === 'cat' ? args : expandWord(command.input ?? [], scope),
    words: before ? printedBy([before], scope) : [],
  };
}
