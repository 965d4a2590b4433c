import { type AndOr, type Pipeline, parse, type Statement, type SyntaxNode } from 'unbash';
import { childrenOf } from '../support/shell-tree.ts';

/** A writer that has more than this left when its reader ends, as `yes` has, is cut off. */
const MOST_DRAINED_BYTES = 16 * 1024 * 1024;

/**
 * The functions that the insertions call. They share the script's first line, which keeps its line numbers.
 *
 * - `__fak_line` ends the script if the line before it failed.
 * - `__fak_drain` reads what a pipe's reader left, so that the writer finishes and gives its true status.
 * - `__fak_pipe` takes the status of each stage and returns the pipe's. A writer that was cut off (141) has not failed.
 *   "Could not start" (126, 127) and "killed" (137, 143) come before any other failure.
 */
const HELPERS = `
  __fak_line() { [ "$1" = 0 ] || exit "$1"; };
  __fak_drain() { command head -c ${MOST_DRAINED_BYTES} >/dev/null 2>&1 || :; };
  __fak_pipe() {
    local failure=0;
    while [ -n "\${__fak_plain-}" ] && [ $# -gt 1 ]; do shift; done;
    while [ $# -gt 0 ]; do
      case $1 in 126|127|137|143) return "$1";; 0) ;; 141) [ $# -gt 1 ] || failure=$1;; *) failure=$1;; esac;
      shift;
    done;
    return "$failure";
  };
`.replace(/\s*\n\s*/g, ' ');

const CONDITION = /^(\[|test|which|type|hash|command -[vV]) /;

/**
 * A check's script with calls inserted where bash lets a failure pass: after each line, and around pipes. `set -e` is
 * not enough, as it skips `!` and `&&` lines, and `pipefail` turns a negated pipe round and fails `| head`. No line
 * break is inserted, so here-documents stay as they are.
 */
export function strictScript(source: string): string {
  const script = parse(source);
  // Bash reports the syntax error better than we could, and fails.
  if (script.errors?.length) return `set -e; ${source}`;
  const rewriter = new Rewriter(source, new Set(functionNames(script)));
  for (const [index, line] of script.commands.entries()) rewriter.line(line, script.commands[index + 1]);
  // Under `set -e`, bash 3.2 gives 1 for a path that cannot be executed, so it is on only where it adds something.
  const needsErrexit = hasInnerSequence(script) || source.includes('PIPESTATUS');
  return `${needsErrexit ? 'set -e;' : ''}${HELPERS}${rewriter.text()}`;
}

class Rewriter {
  readonly #source: string;
  readonly #functions: ReadonlySet<string>;
  readonly #insertions: { at: number; text: string }[] = [];

  constructor(source: string, functions: ReadonlySet<string>) {
    this.#source = source;
    this.#functions = functions;
  }

  text(): string {
    const sorted = this.#insertions.toSorted((one, other) => one.at - other.at);
    const parts = sorted.map(({ at, text }, index) => this.#source.slice(sorted[index - 1]?.at ?? 0, at) + text);
    return parts.join('') + this.#source.slice(sorted.at(-1)?.at ?? 0);
  }

  /** A top-level statement. The last one needs no guard, since its status is the script's. */
  line({ command, background }: Statement, next: Statement | undefined): void {
    if (!next || background) return this.#pipesIn(command);

    const nextTest = isCondition(next.command) ? this.#source.slice(next.pos, next.end) : '';
    if (nextTest.includes('PIPESTATUS')) return;
    // `tool --bad-flag; [ $? = 2 ]` is one line, and it passes.
    const sharesLine = !this.#source.slice(command.end, next.pos).includes('\n');
    if (sharesLine && nextTest.includes('$?')) {
      this.#pipesIn(command);
      return this.#insert(command.end, ' && :');
    }

    const conditionEnd = command.type === 'AndOr' ? endOfLeadingCondition(command) : undefined;
    if (conditionEnd !== undefined) this.#insert(command.pos, 'if ');
    this.#pipesIn(command);
    this.#insert(command.end, '; __fak_line $?');
    if (conditionEnd === undefined) return;
    this.#insert(conditionEnd, '; then :');
    this.#insert(command.end, '; fi');
  }

  #pipesIn(node: SyntaxNode): void {
    // The positions inside escaped backticks are not positions in the source.
    if (node.type === 'HereDoc' || (node.type === 'Script' && node.source !== undefined)) return;
    if (node.type === 'Pipeline' && node.prefixes.some(({ type }) => type === 'Negation')) return this.#keepPlain(node);
    if (node.type === 'Pipeline' && node.commands.length > 1) return this.#pipe(node);
    for (const child of childrenOf(node)) {
      if ('clause' in node && child === node.clause) this.#keepPlain(child);
      else this.#pipesIn(child);
    }
  }

  #pipe({ pos, end, commands: stages }: Pipeline): void {
    this.#insert(pos, '{ ');
    // `!` keeps `-e` from ending the script before `__fak_pipe` runs. It would also turn `-e` off inside a stage.
    const hasOnlyPrograms = stages.every((stage) => stage.type === 'Command' && !this.#callsFunction(stage));
    for (const [index, stage] of stages.entries()) {
      if (index === 0 && hasOnlyPrograms) this.#insert(stage.pos, '! ');
      if (index > 0) this.#insert(stage.pos, '( trap __fak_drain EXIT; ');
      this.#pipesIn(stage);
      if (index > 0) this.#insert(stage.end, ' )');
    }
    this.#insert(end, '; __fak_pipe "${PIPESTATUS[@]}"; }');
  }

  /** Under `!` or in a condition, a pipe has its last stage's status. So have the pipes of a function called there. */
  #keepPlain(node: SyntaxNode): void {
    if (node.type === 'Script' && node.source !== undefined) return;
    if (this.#callsFunction(node)) this.#insert(node.pos, '__fak_plain=1 ');
    for (const child of childrenOf(node)) this.#keepPlain(child);
  }

  #callsFunction(node: SyntaxNode): boolean {
    return node.type === 'Command' && this.#functions.has(node.name?.value ?? '');
  }

  #insert(at: number, text: string): void {
    this.#insertions.push({ at, text });
  }
}

function functionNames(node: SyntaxNode): string[] {
  const inner = childrenOf(node).flatMap(functionNames);
  return node.type === 'Function' ? [node.name.value, ...inner] : inner;
}

/** Whether a loop or a block runs one command after another, so that a later success could hide a failure. */
function hasInnerSequence(node: SyntaxNode): boolean {
  if (node.type === 'For' || node.type === 'ArithmeticFor' || node.type === 'While') return true;
  return (node.type === 'CompoundList' && node.commands.length > 1) || childrenOf(node).some(hasInnerSequence);
}

function isCondition(node: SyntaxNode): boolean {
  if (node.type === 'Command') return CONDITION.test(`${node.name?.value} ${node.args[0]?.text} `);
  if (node.type === 'Pipeline' || node.type === 'AndOr') return node.commands.every(isCondition);
  return node.type === 'TestCommand' || node.type === 'ArithmeticCommand';
}

/** Where the tests end in `[ -f x ] && action`. A line of tests alone is an assertion, and has no such place. */
function endOfLeadingCondition({ commands, operators }: AndOr): number | undefined {
  const action = commands.findIndex((command) => !isCondition(command));
  if (action < 1 || operators.slice(action - 1).includes('||')) return undefined;
  return commands[action - 1]?.end;
}
