/**
 * Enough of the shell's grammar to find every simple command. Control flow is flattened, since any branch may run.
 * Unlike the policy's scanner in guard/policy, it keeps variables and substitutions, so that they can be expanded.
 */

export type Piece = { quoted: boolean } & (
  | { text: string }
  | { variable: string; operator: string; operand: Word }
  | { commands: Command[] }
);
export type Word = Piece[];

export interface Command {
  words: Word[];
  /** The commands of a `( ... )`. */
  subshell?: Command[];
  input?: Word;
  output?: Word;
  hereDocument?: string;
  pipedFrom?: Command;
  pipedTo?: Command;
}

const DEEPEST_NESTING = 50;
const REDIRECTION = /(?:\d{0,2}|&)(<<<|<<-?|>>|>&|<&|>\||<>|>|<)(?!\()/y;
const PARAMETER = /[#!]?(\w+|[@*#?$!-])(?:\[[^\]\n]{0,40}\])?(:?[-=+?]|%%?|##?)?/y;

export function parseShell(text: string): Command[] {
  return new Parser(text).commands('');
}

export function literalOf(word: Word | undefined): string {
  return (word ?? []).map((piece) => ('text' in piece ? piece.text : '$')).join('');
}

class Parser {
  readonly #text: string;
  #at = 0;
  #depth = 0;
  #awaited: { command: Command; delimiter: string }[] = [];

  constructor(text: string) {
    this.#text = text;
  }

  commands(closer: string): Command[] {
    const commands: Command[] = [];
    let command: Command = { words: [] };
    let openCases = 0;
    const next = (following: Command = { words: [] }) => {
      if (command.words.length > 0 || command.subshell) commands.push(command);
      command = following;
    };
    if (++this.#depth > DEEPEST_NESTING) this.#at = this.#text.length;
    while (this.#at < this.#text.length) {
      if (this.#take(/[ \t\r]+|\\\n|#.*/y)) continue;
      const redirection = this.#take(REDIRECTION);
      if (redirection) this.#redirect(command, redirection);
      else if (this.#take(/\n/y)) {
        this.#readHereDocuments();
        if (command.words.length > 0 || command.subshell) next();
      } else if (this.#take(/&&|\|\||[;&]/y)) next();
      else if (this.#take(/\|&?/y)) {
        command.pipedTo = { words: [], pipedFrom: command };
        next(command.pipedTo);
      } else if (command.words.length > 0 && this.#take(/\(\s*\)/y)) {
        command.words = [[{ text: 'function', quoted: false }], ...command.words.slice(-1)];
        next();
      } else if (this.#take(/\(\([^()\n]*\)\)/y)) continue;
      else if (this.#take(/\(/y)) command.subshell = this.commands(')');
      else if (openCases > 0 && this.#take(/\)/y)) {
        // What came before was a case's patterns, not commands.
        for (let pattern = command.pipedFrom; pattern; pattern = pattern.pipedFrom) commands.pop();
        command = { words: [] };
      } else if (closer !== '' && this.#text[this.#at] === closer) {
        this.#at++;
        break;
      } else if (!this.#take(/\)/y)) {
        const word = this.#word(closer);
        const keyword = command.words.length < 2 ? literalOf(word) : '';
        if (keyword === 'case') openCases++;
        if (keyword === 'esac') openCases--;
        command.words.push(word);
      }
    }
    next();
    this.#depth--;
    return commands;
  }

  #take(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.#at;
    const match = pattern.exec(this.#text);
    if (match) this.#at = pattern.lastIndex;
    return match;
  }

  #redirect(command: Command, [whole, operator = '']: RegExpExecArray): void {
    this.#take(/[ \t]*/y);
    const target = this.#word('`');
    if (operator === '<') command.input = target;
    else if (operator === '<<<') command.hereDocument = literalOf(target);
    else if (operator.startsWith('<<')) this.#awaited.push({ command, delimiter: literalOf(target) });
    else if (/^[1&]?>[>|]?$/.test(whole)) command.output = target;
  }

  #readHereDocuments(): void {
    for (const { command, delimiter } of this.#awaited.splice(0)) {
      const lines: string[] = [];
      while (this.#at < this.#text.length) {
        const line = this.#take(/[^\n]*\n?/y)?.[0] ?? '';
        if (line.trim() === delimiter) break;
        lines.push(line);
      }
      command.hereDocument = lines.join('');
    }
  }

  /** One word, up to a separator or to `closer`. Inside `${...}`, whose closer is `}`, spaces separate nothing. */
  #word(closer: string): Word {
    const word: Word = [];
    let quoted = false;
    while (this.#at < this.#text.length) {
      const character = this.#text.charAt(this.#at);
      if (!quoted && this.#take(/[<>]\(/y)) word.push({ commands: this.commands(')'), quoted });
      else if (!quoted && (character === closer || (closer !== '}' && /[ \t\r\n;&|()<>]/.test(character)))) break;
      else if (this.#take(/"/y)) {
        quoted = !quoted;
        word.push({ text: '', quoted: true });
      } else word.push(this.#piece(quoted));
    }
    return word;
  }

  #piece(quoted: boolean): Piece {
    const literal = (!quoted && this.#take(/\$?'([^']*)'?/y)) || this.#take(quoted ? /\\([$`"\\\n])/y : /\\([^]?)/y);
    if (literal) return { text: literal[0] === '\\\n' ? '' : (literal[1] ?? ''), quoted: true };
    if (this.#take(/\$\(\([^()]*(\([^()]*\)[^()]*)*\)\)/y)) return { text: '0', quoted };
    if (this.#take(/\$\(/y)) return { commands: this.commands(')'), quoted };
    if (this.#take(/`/y)) return { commands: this.commands('`'), quoted };
    if (this.#depth < DEEPEST_NESTING && this.#take(/\$\{/y)) return this.#parameter(quoted);
    const variable = this.#take(/\$([A-Za-z_]\w*|[\d@*#?$!])/y)?.[1];
    if (variable) return { variable, operator: '', operand: [], quoted };
    const array = quoted ? null : this.#take(/=\(([^()]*)\)/y);
    if (array) return { text: `=${array[1]?.replace(/["']/g, '')}`, quoted: true };
    return { text: this.#take(/[\w./-]+|[^]/y)?.[0] ?? '', quoted };
  }

  #parameter(quoted: boolean): Piece {
    const [, variable = '', operator = ''] = this.#take(PARAMETER) ?? [];
    this.#depth++;
    const operand = this.#word('}');
    this.#depth--;
    this.#at++;
    return { variable, operator, operand, quoted };
  }
}
