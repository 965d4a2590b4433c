import { posix } from 'node:path';
import type { Assignment, Command, ParameterExpansionPart, SyntaxNode, Word, WordPart } from 'unbash';
import { childrenOf } from '../../../support/shell-tree.ts';
import { parseArguments, valuesOf } from './arguments.ts';
import { absolute, pathOf, ROOT, type Scope, UNKNOWN } from './scope.ts';

const LONGEST_VALUE = 4000;
/** Marks the places where an expansion splits a word. */
const FIELD_BREAK = '\x1f';

/** The arguments that words expand to. Globs are left for whoever uses them as paths. */
export function expandWords(words: readonly (Word | Assignment | undefined)[], scope: Scope): string[] {
  return words.flatMap((word) => {
    if (word === undefined) return [];
    if (word.type === 'Assignment') {
      const values = expandWords(word.value.type === 'Word' ? [word.value] : word.value.elements, scope);
      return `${word.name}${word.append ? '+=' : '='}${values.join(' ')}`;
    }
    const text = word.parts?.map((part) => expandPart(part, false, scope)).join('') ?? word.value;
    return text.split(FIELD_BREAK).filter((field) => field !== '');
  });
}

/** A command's program and arguments. */
export function expandCommand(command: Command, scope: Scope): string[] {
  return expandWords([command.name, ...command.args], scope);
}

function expandPart(part: WordPart, isQuoted: boolean, scope: Scope): string {
  const asFields = (value: string) => {
    if (value.length > LONGEST_VALUE) return UNKNOWN;
    const isList = /^\$\{?(@|\w+\[@\])/.test(part.text);
    return isQuoted && !isList ? value : value.replace(/\s+/g, FIELD_BREAK);
  };
  switch (part.type) {
    case 'DoubleQuoted':
    case 'LocaleString':
      return part.parts.map((inner) => expandPart(inner, true, scope)).join('');
    case 'SimpleExpansion':
      return asFields(variableValue(part.text.slice(1), scope) ?? UNKNOWN);
    case 'ParameterExpansion':
      return asFields(parameterValue(part, scope));
    case 'CommandExpansion':
    case 'ProcessSubstitution':
      return asFields(printedBy(part, scope).join(' '));
    case 'ArithmeticExpansion':
      return '0';
    default:
      return 'value' in part ? part.value : part.text;
  }
}

function parameterValue({ parameter, operation }: ParameterExpansionPart, scope: Scope): string {
  const value = variableValue(parameter, scope);
  if (operation === undefined || operation.operator.includes('?')) return value ?? UNKNOWN;
  if (operation.type === 'Default') {
    const operand = expandWords([operation.operand], scope).join(' ');
    if (operation.operator.includes('+')) return value ? operand : '';
    return value || operand;
  }
  const takesDirectory = operation.type === 'Remove' && operation.operator === '%' && operation.operand.value === '/*';
  return takesDirectory && value !== undefined ? posix.dirname(value) : UNKNOWN;
}

function variableValue(name: string, scope: Scope): string | undefined {
  if (name === '@' || name === '*') return scope.args.join(' ');
  if (/^[1-9]$/.test(name)) return scope.args[Number(name) - 1];
  return name === 'PWD' ? absolute(scope.directory) : scope.variables.get(name);
}

function commandsIn(node: SyntaxNode): Command[] {
  return node.type === 'Command' ? [node] : childrenOf(node).flatMap(commandsIn);
}

/** What the commands under a node print. Only those that scripts use to find paths are known. */
export function printedBy(node: SyntaxNode, scope: Scope): string[] {
  let { directory } = scope;
  const printed: string[] = [];
  for (const command of commandsIn(node)) {
    const [program, ...args] = expandCommand(command, { ...scope, directory });
    if (program === 'cd') {
      const target = pathOf(args.at(-1) ?? UNKNOWN, directory);
      if (target === undefined) return [UNKNOWN];
      directory = target;
    } else if (program !== 'sort') printed.push(...printedByProgram(program, args, directory));
  }
  return printed;
}

function printedByProgram(program: string | undefined, args: string[], directory: string): string[] {
  const operands = args.filter((word) => !word.startsWith('-'));
  switch (program) {
    case 'pwd':
      return [absolute(directory)];
    case 'dirname':
      return operands.map((word) => (word.includes('/') || !word.includes(UNKNOWN) ? posix.dirname(word) : UNKNOWN));
    case 'echo':
    case 'ls':
    case 'realpath':
    case 'readlink':
    case 'which':
    case 'command':
      return operands;
    case 'find':
      return foundBy(args);
    case 'git':
      return [args.includes('--show-toplevel') ? ROOT : UNKNOWN];
    default:
      return [UNKNOWN];
  }
}

/** Globs for what `find` prints. */
export function foundBy(args: readonly string[]): string[] {
  const [name = '*'] = valuesOf(parseArguments(args, ['-name', '-iname']), '-name', '-iname');
  const firstTest = args.findIndex((word) => /^[-(!]/.test(word));
  const directories = firstTest === -1 ? args : args.slice(0, firstTest);
  return directories.map((directory) => `${directory}/**/${name}`);
}
