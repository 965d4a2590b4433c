import { basename } from 'node:path';
import { type Assignment, parse, type Redirection, type SyntaxNode, type Word, type WordPart } from 'unbash';
import { childrenOf, hereDocumentText } from '../support/shell-tree.ts';

/** One simple command of a script, with its quoting removed and nothing expanded. */
interface ShellCommand {
  words: string[];
  /** The targets of its output redirections. */
  writes: string[];
  /** The text of its here-documents and here-strings. */
  input: string[];
  /** The commands of the substitutions in its words. */
  substituted: ShellCommand[];
  pipedFrom?: ShellCommand;
}

/** How deep scripts within scripts, as in `sh -c`, may nest. */
const MAX_NESTING = 50;
/** Stands for the output of a substitution. */
const SUBSTITUTION = '$_';
const ASSIGNMENT = /^\w+\+?=/;
const WRAPPER = /^(?:builtin|command|env|exec|ionice|nice|nohup|setsid|stdbuf|time|timeout|xargs|busybox)$/;
/** An option of a wrapper, or a number or placeholder that it takes. */
const WRAPPER_ARGUMENT = /^[-\d{%]/;
const WRAPPER_OPTION_WITH_NAME = /^(?:-[uCs]|--(?:unset|chdir|signal))$/;
const SHELL = /^(?:ba|da|z|k|a|fi)?sh$/;
const INTERPRETER = /^(?:python[\d.]*|node|perl|ruby|php|source|\.)$/;
const INLINE_CODE = /^-(?=[a-z]*c)[a-z]+$/;

/** Every simple command under a node. Throws on a syntax error, since the parser may skip commands after one. */
function commandsIn(node: SyntaxNode, pipedFrom?: ShellCommand): ShellCommand[] {
  if (node.type === 'Script' && node.errors?.[0]) throw new SyntaxError(node.errors[0].message);
  if (node.type === 'Pipeline') {
    let previous = pipedFrom;
    return node.commands.flatMap((stage) => {
      const commands = commandsIn(stage, previous);
      previous = commands.at(-1);
      return commands;
    });
  }
  const inner = childrenOf(node).flatMap((child) => commandsIn(child, node.type === 'Command' ? undefined : pipedFrom));
  if (node.type !== 'Command' && node.type !== 'Redirected') return inner;
  const words = node.type === 'Command' && node.name ? [node.name, ...node.args].map(unquoted) : [];
  const writes = node.redirects.flatMap(
    (to) => (to.type === 'Redirect' && to.operator.includes('>') && to.target) || [],
  );
  const input = node.redirects.flatMap(inputText);
  return [...inner, { words, writes: writes.map(unquoted), input, substituted: inner, pipedFrom }];
}

function inputText(redirect: Redirection): string[] {
  if (redirect.type === 'HereDoc') return [hereDocumentText(redirect)];
  return redirect.type === 'HereString' && redirect.target ? [unquoted(redirect.target)] : [];
}

function unquoted(node: Word | WordPart | Assignment): string {
  if (node.type === 'CommandExpansion' || node.type === 'ProcessSubstitution') return SUBSTITUTION;
  if (node.type === 'Assignment')
    return node.value.type === 'Word' ? `${node.name}=${unquoted(node.value)}` : node.text;
  if (node.type === 'DoubleQuoted' || node.type === 'LocaleString') return node.parts.map(unquoted).join('');
  if (node.type === 'Word') return node.parts?.map(unquoted).join('') ?? node.value;
  return 'value' in node ? node.value : node.text;
}

/** The program that a command starts, without its directory, and its arguments. */
function invocation({ words }: ShellCommand): string[] {
  let wrapper: string | undefined;
  for (let at = 0; at < words.length; at++) {
    const word = words[at] ?? '';
    if (wrapper === 'command' && /^-[vV]$/.test(word)) return [wrapper, ...words.slice(at)];
    if (wrapper && WRAPPER_OPTION_WITH_NAME.test(word)) at++;
    if (ASSIGNMENT.test(word) || (wrapper && WRAPPER_ARGUMENT.test(word))) continue;
    if (!WRAPPER.test(basename(word))) return [basename(word), ...words.slice(at + 1)];
    wrapper = basename(word);
  }
  return wrapper ? [wrapper] : [];
}

function render(command: ShellCommand): string {
  const plain = (word: string): string => word.replace(/[\s|>]/g, '_');
  return [...invocation(command).map(plain), ...command.writes.map((target) => `> ${plain(target)}`)].join(' ');
}

/** The script that a command is given as an argument, as `sh -c` and `eval` are. */
function inlineScript(program: string, args: string[]): string | undefined {
  if (program === 'eval') return args.join(' ');
  const flag = SHELL.test(program) ? args.findIndex((arg) => INLINE_CODE.test(arg)) : -1;
  return flag < 0 ? undefined : args.slice(flag + 1).find((arg) => !arg.startsWith('-'));
}

function runsItsInput(program: string, args: string[]): boolean {
  if (INTERPRETER.test(program)) return args.length === 0 || args[0] === '-' || args[0] === '/dev/stdin';
  if (!SHELL.test(program)) return false;
  const operand = args.find((arg) => arg === '-' || arg === '-s' || !arg.startsWith('-'));
  return operand === undefined || ['-', '-s', '/dev/stdin'].includes(operand);
}

/** The commands whose output a command runs as code. */
function codeSources(command: ShellCommand, program: string, args: string[]): ShellCommand[] {
  if (!runsItsInput(program, args)) {
    const interprets = program === 'eval' || SHELL.test(program) || INTERPRETER.test(program);
    return interprets && args.find((arg) => !arg.startsWith('-')) === SUBSTITUTION ? command.substituted : [];
  }
  const sources = [...command.substituted];
  for (let source = command.pipedFrom; source; source = source.pipedFrom) {
    sources.push(source);
    const [earlier = '', ...earlierArgs] = invocation(source);
    if (runsItsInput(earlier, earlierArgs)) break;
  }
  return sources;
}

/**
 * What a script would run, one line for each command: `program arguments > target`. Wrappers such as `env` are
 * left out, and blanks within a word become `_`. Output that is run as code adds the line `producer … | interpreter`.
 */
export function* commandLines(script: string, depth = 0): Generator<string> {
  if (depth > MAX_NESTING) throw new RangeError('the command nests too deeply');
  for (const command of commandsIn(parse(script))) {
    yield render(command);
    const [program = '', ...args] = invocation(command);
    for (const source of codeSources(command, program, args)) yield `${render(source)} | ${program}`;
    const action = program === 'find' ? args.findIndex((arg) => /^-exec(?:dir)?$/.test(arg)) : -1;
    if (action >= 0) yield render({ ...command, words: args.slice(action + 1) });
    const inline = inlineScript(program, args);
    if (inline !== undefined) yield* commandLines(inline, depth + 1);
    else if (SHELL.test(program) && runsItsInput(program, args)) {
      for (const text of [...command.input, ...(command.pipedFrom?.input ?? [])]) yield* commandLines(text, depth + 1);
    }
  }
}
