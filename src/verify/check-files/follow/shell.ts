import { type Command, type For, type Pipeline, parse, type SyntaxNode } from 'unbash';
import { childrenOf, hereDocumentText } from '../../../support/shell-tree.ts';
import { isGlob } from '../globs.ts';
import { childScope, pathOf, type Scope, UNKNOWN } from './scope.ts';
import { expandCommand, expandWords, printedBy } from './shell-words.ts';
import type { Input, Trace } from './trace.ts';

const DECLARATIONS = new Set(['export', 'local', 'readonly', 'declare', 'typeset']);
const PASSES_OUTPUT_ON = new Set(['tee', 'cat', 'head', 'tail', 'sed']);
const MOST_LOOP_TURNS = 200;

/** Follows every command of a shell script, in every branch. Its assignments and `cd`s change `scope`. */
export function followShell(trace: Trace, text: string, scope: Scope): Promise<void> {
  return follow(trace, parse(text.replaceAll('\r\n', '\n')), scope);
}

async function follow(trace: Trace, node: SyntaxNode, outer: Scope, pipedFrom?: SyntaxNode): Promise<void> {
  if (node.type === 'Statement' && !trace.step(outer)) return;
  if (node.type === 'Pipeline' && node.commands.length > 1) return followPipeline(trace, node, outer);
  if (node.type === 'For') return followLoop(trace, node, outer);
  if (node.type === 'Function') outer.functions.add(node.name.value);
  // The parser may skip commands after a syntax error.
  if (node.type === 'Script' && node.errors?.length) trace.markUnknownCode();

  let scope = outer;
  if (node.type === 'Subshell') scope = childScope(outer);
  if (node.type === 'CommandExpansion' || node.type === 'ProcessSubstitution') {
    scope = childScope(outer, { outputIsExamined: true });
  }
  for (const child of childrenOf(node)) await follow(trace, child, scope);
  if (node.type === 'Command') await followSimple(trace, node, scope, pipedFrom);
  if (node.type === 'Redirect' && node.operator === '<') {
    trace.copiedGlobs.push(...expandWords([node.target], scope).flatMap((word) => pathOf(word, scope.directory) ?? []));
  }
  if (node.type === 'TestUnary') await trace.command(['test', ...expandWords([node.operand], scope)], scope);
}

async function followPipeline(trace: Trace, { commands: stages }: Pipeline, scope: Scope): Promise<void> {
  const lastExaminer = stages.findLastIndex(
    (stage) => stage.type !== 'Command' || !PASSES_OUTPUT_ON.has(stage.name?.value ?? '') || savesOutput(stage),
  );
  for (const [index, stage] of stages.entries()) {
    const outputIsExamined = scope.outputIsExamined || index < lastExaminer;
    await follow(trace, stage, childScope(scope, { outputIsExamined }), stages[index - 1]);
  }
}

async function followLoop(trace: Trace, { name, wordlist, body }: For, scope: Scope): Promise<void> {
  for (const word of wordlist ?? []) await follow(trace, word, scope);
  const listed = wordlist ? expandWords(wordlist, scope) : scope.args;
  // A glob stays one turn, so that what it runs is known to be collected rather than named.
  const values = listed.length > 0 ? [...new Set(listed)] : [UNKNOWN];
  if (values.length > MOST_LOOP_TURNS) trace.markUnknownCode();
  for (const value of values.slice(0, MOST_LOOP_TURNS)) {
    const turn = childScope(scope);
    turn.variables.set(name.value, value);
    await follow(trace, body, turn);
  }
}

async function followSimple(trace: Trace, command: Command, scope: Scope, pipedFrom?: SyntaxNode): Promise<void> {
  const [program, ...args] = expandCommand(command, scope);
  const assignments = command.prefix.filter((node) => node.type === 'Assignment');
  // Assignments before a program hold for that program alone.
  const own = program !== undefined && assignments.length > 0 ? childScope(scope) : scope;
  for (const assignment of assignments) assign(expandWords([assignment], own).join(' '), own);

  if (program === undefined) return;
  if (DECLARATIONS.has(program)) return args.forEach((word) => assign(word, scope));
  if (program === 'read') return args.forEach((name) => scope.variables.delete(name));
  if (program === 'cd' || program === 'pushd') return changeDirectory(trace, args.at(-1) ?? UNKNOWN, scope);
  if (program === 'popd') return changeDirectory(trace, '-', scope);
  const inner = savesOutput(command) ? { ...own, outputIsExamined: true } : own;
  const input = inputOf(command, pipedFrom, scope);
  const directories = isGlob(scope.directory) ? await trace.pathsOf(scope.directory, '') : [];
  if (directories.length === 0) return trace.command([program, ...args], inner, input);
  for (const directory of directories) await trace.command([program, ...args], { ...inner, directory }, input);
}

export function assign(assignment: string, scope: Scope): void {
  const [, name, appends, value] = /^(\w+)(\+?)=([^]*)/.exec(assignment) ?? [];
  if (name) scope.variables.set(name, `${appends ? `${scope.variables.get(name) ?? ''} ` : ''}${value}`);
}

function changeDirectory(trace: Trace, target: string, scope: Scope): void {
  const previous = scope.directory;
  const directory = target === '-' ? scope.variables.get('OLDPWD') : pathOf(target, scope.directory);
  // Somewhere unknown is most often the root, or a scratch directory from which paths are absolute.
  if (directory === undefined) trace.markUnknownCode();
  scope.directory = directory ?? '';
  scope.variables.set('OLDPWD', previous);
}

/** Whether its output goes to a file that a later command may examine. */
function savesOutput({ redirects }: Command): boolean {
  return redirects.some((redirect) => {
    if (redirect.type !== 'Redirect' || !/^&?>[>|]?$/.test(redirect.operator)) return false;
    const isStderr = redirect.descriptor?.type === 'FileDescriptor' && redirect.descriptor.value !== 1;
    return !isStderr && !/^\/dev\/|\.log$/.test(redirect.target?.value ?? '');
  });
}

function inputOf(command: Command, pipedFrom: SyntaxNode | undefined, scope: Scope): Input {
  const [program, ...args] = pipedFrom?.type === 'Command' ? expandCommand(pipedFrom, scope) : [];
  const input: Input = { files: program === 'cat' ? args : [], words: pipedFrom ? printedBy(pipedFrom, scope) : [] };
  for (const redirect of command.redirects) {
    if (redirect.type === 'HereDoc') input.text = hereDocumentText(redirect);
    else if (redirect.type === 'HereString') input.text = expandWords([redirect.target], scope).join(' ');
    else if (redirect.operator === '<') input.files = expandWords([redirect.target], scope);
  }
  return input;
}
