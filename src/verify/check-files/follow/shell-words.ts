import { posix } from 'node:path';
import { parseArguments, valuesOf } from './arguments.ts';
import { absolute, pathOf, ROOT, type Scope, UNKNOWN } from './scope.ts';
import type { Command, Piece, Word } from './shell-syntax.ts';

const LONGEST_VALUE = 4000;

/** The arguments that a word expands to. Globs are left for whoever uses them as paths. */
export function expandWord(word: Word, scope: Scope): string[] {
  const fields = [''];
  for (const piece of word) {
    const value = valueOf(piece, scope);
    const splits = !('text' in piece) && (!piece.quoted || ('variable' in piece && piece.variable === '@'));
    const [first, ...others] = splits ? value.split(/\s+/) : [value];
    fields.push(`${fields.pop()}${first}`, ...others);
  }
  return fields.filter((field) => field !== '');
}

export function expandWords(words: readonly Word[], scope: Scope): string[] {
  return words.flatMap((word) => expandWord(word, scope));
}

/** The commands that expanding a word runs. */
export function substitutionsIn(word: Word): Command[][] {
  return word.flatMap((piece) => {
    if ('commands' in piece) return [piece.commands];
    return 'operand' in piece ? substitutionsIn(piece.operand) : [];
  });
}

function valueOf(piece: Piece, scope: Scope): string {
  if ('text' in piece) return piece.text;
  const value = 'commands' in piece ? printedBy(piece.commands, scope).join(' ') : parameterValue(piece, scope);
  return value.length > LONGEST_VALUE ? UNKNOWN : value;
}

function parameterValue({ variable, operator, operand }: Extract<Piece, { variable: string }>, scope: Scope): string {
  const value = variableValue(variable, scope);
  const given = expandWord(operand, scope).join(' ');
  if (/[-=]/.test(operator)) return value || given;
  if (operator.includes('+')) return value ? given : '';
  if (value === undefined) return UNKNOWN;
  if (operator === '%' && given === '/*') return posix.dirname(value);
  return given === '' || operator.includes('?') ? value : UNKNOWN;
}

function variableValue(name: string, scope: Scope): string | undefined {
  if (name === '@' || name === '*') return scope.args.join(' ');
  if (/^[1-9]$/.test(name)) return scope.args[Number(name) - 1];
  return name === 'PWD' ? absolute(scope.directory) : scope.variables.get(name);
}

/** What commands print, for the few that scripts use to find their way about. */
export function printedBy(commands: readonly Command[], scope: Scope): string[] {
  let { directory } = scope;
  const printed: string[] = [];
  for (const command of commands) {
    const words = expandWords(command.words, { ...scope, directory }).filter((word) => !word.startsWith('CDPATH='));
    const [program, ...args] = words;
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
  return parseArguments(args, [], true)
    .rest.slice(
      0,
      Math.max(
        0,
        [...args, '-'].findIndex((word) => /^[-(!]/.test(word)),
      ),
    )
    .map((start) => `${start}/**/${name}`);
}
