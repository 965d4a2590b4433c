import { basename } from 'node:path';
import { MAX_NESTING, parseShell, type ShellCommand } from './shell-syntax.ts';

const KEYWORD_OR_ASSIGNMENT = /^(?:[!{]|if|then|elif|else|while|until|do)$|^\w+\+?=/;
const WRAPPER = /^(?:builtin|command|env|exec|ionice|nice|nohup|setsid|stdbuf|time|timeout|xargs|busybox)$/;
/** An option of a wrapper, or a number or placeholder that it takes. */
const WRAPPER_ARGUMENT = /^[-\d{%]/;
const WRAPPER_OPTION_WITH_NAME = /^(?:-[uCs]|--(?:unset|chdir|signal))$/;
const SHELL = /^(?:ba|da|z|k|a|fi)?sh$/;
const INTERPRETER = /^(?:python[\d.]*|node|perl|ruby|php|source|\.)$/;
const INLINE_CODE = /^-(?=[a-z]*c)[a-z]+$/;

/** The program that a command starts, without its directory, and its arguments. */
function invocation({ words }: ShellCommand): string[] {
  let wrapper: string | undefined;
  for (let at = 0; at < words.length; at++) {
    const word = words[at] ?? '';
    if (wrapper === 'command' && /^-[vV]$/.test(word)) return [wrapper, ...words.slice(at)];
    if (wrapper && WRAPPER_OPTION_WITH_NAME.test(word)) at++;
    if (KEYWORD_OR_ASSIGNMENT.test(word) || (wrapper && WRAPPER_ARGUMENT.test(word))) continue;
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
    return interprets && args.find((arg) => !arg.startsWith('-')) === '$_' ? command.substituted : [];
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
  for (const command of parseShell(script)) {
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
