/** One simple command of a script, with its quoting removed and nothing expanded. */
export interface ShellCommand {
  words: string[];
  /** The targets of its output redirections. */
  writes: string[];
  /** The text of its here-documents and here-strings. */
  input: string[];
  /** The commands of the substitutions in its words. */
  substituted: ShellCommand[];
  /** The command that is piped into it. */
  pipedFrom?: ShellCommand;
}

/** How deep substitutions, and scripts within scripts, may nest. */
export const MAX_NESTING = 50;

const BLANKS = /(?:[ \t\r]|\\\n){1,1000}|#[^\n]*/y;
const SEPARATOR = /\|\||\|&?|&&|&(?!>)|[;\n()]/y;
const REDIRECTION = /\d{0,4}(?:<<<|<<-?|&>>?|>[>|&]?|<[>&]?)(?!\()/y;
const ARITHMETIC = /\$?\(\([^()]{0,1000}\)\)/y;
/** An array's value or the name of a function that is being defined: words that start nothing. */
const DEFINITION = /\w{1,100}\+?=\([^()`]{0,10000}\)|[\w:.-]{1,100} ?\(\)/y;
const CASE_HEAD = /case\s[^\n;]{1,200}?\sin\s|;;&?/y;
const CASE_PATTERN = /\s{0,200}(?!esac\b)\(?[^()\n;]{1,500}\)/y;
const UNQUOTED = /[^ \t\r\n|&;()<>'"`$\\]+|\$/y;
const DOUBLE_QUOTED = /[^"`$\\]+|\$/y;
const SINGLE_QUOTED = /'[^']*'?/y;
const ANSI_QUOTED = /\$'(?:[^'\\]+|\\[\s\S]){0,10000}'?/y;
const ESCAPED = /\\[\s\S]?/y;
const LINE = /[^\n]*\n?/y;

interface HereDocument {
  delimiter: string;
  reader: ShellCommand;
}

/** Reads as much of the shell's grammar as tells commands from data, in one pass. It accepts any text. */
class Scanner {
  readonly commands: ShellCommand[] = [];
  readonly #script: string;
  #at = 0;
  #depth = 0;
  #hereDocuments: HereDocument[] = [];

  constructor(script: string) {
    this.#script = script;
  }

  /** Reads commands up to `closer` or the end, and returns those of this level. */
  list(closer?: ')' | '`'): ShellCommand[] {
    if (++this.#depth > MAX_NESTING) throw new RangeError('the command nests too deeply');
    const level: ShellCommand[] = [];
    let command = emptyCommand();
    const finish = (pipes = false): void => {
      if (command.words.length + command.writes.length === 0) return;
      level.push(command);
      this.commands.push(command);
      command = emptyCommand(pipes ? command : undefined);
    };
    for (let groups = 0; this.#at < this.#script.length; ) {
      if (this.#take(BLANKS) || this.#take(ARITHMETIC)) continue;
      if (this.#take(DEFINITION, command.words.length === 0)) continue;
      if (this.#take(CASE_HEAD, command.words.length === 0 || this.#script[this.#at] === ';')) {
        finish();
        this.#take(CASE_PATTERN);
        continue;
      }
      if (closer && groups <= 0 && this.#skip(closer)) break;
      const separator = this.#take(SEPARATOR);
      if (!separator) {
        this.#part(command, closer === '`');
        continue;
      }
      finish(separator === '|' || separator === '|&');
      if (separator === '(') groups++;
      if (separator === ')') groups--;
      if (separator === '\n') this.#readHereDocuments();
    }
    finish();
    this.#depth--;
    return level;
  }

  #part(command: ShellCommand, inBackticks: boolean): void {
    const redirection = this.#take(REDIRECTION);
    if (redirection) this.#take(BLANKS);
    const start = this.#at;
    const word = this.#word(command, inBackticks);
    if (!redirection) {
      if (this.#at === start) this.#at++;
      else command.words.push(word);
    } else if (redirection.endsWith('<<<')) command.input.push(word);
    else if (redirection.includes('<<')) this.#hereDocuments.push({ delimiter: word, reader: command });
    else if (redirection.includes('>')) command.writes.push(word);
  }

  #word(command: ShellCommand, inBackticks: boolean): string {
    let word = '';
    for (let quoted = false; ; ) {
      if (this.#skip('"')) {
        quoted = !quoted;
        continue;
      }
      const piece =
        this.#take(ARITHMETIC, quoted || this.#script[this.#at] === '$') ??
        this.#substitution(command, quoted, inBackticks) ??
        this.#take(ESCAPED)?.slice(1).replace('\n', '') ??
        this.#take(ANSI_QUOTED, !quoted)?.slice(2, -1) ??
        this.#take(SINGLE_QUOTED, !quoted)?.slice(1, -1) ??
        this.#take(quoted ? DOUBLE_QUOTED : UNQUOTED);
      if (piece === undefined) return word;
      word += piece;
    }
  }

  #substitution(command: ShellCommand, quoted: boolean, inBackticks: boolean): string | undefined {
    const parenthesised = this.#skip('$(') || (!quoted && (this.#skip('<(') || this.#skip('>(')));
    if (!parenthesised && (inBackticks || !this.#skip('`'))) return undefined;
    for (const inner of this.list(parenthesised ? ')' : '`')) command.substituted.push(inner);
    return '$_';
  }

  #readHereDocuments(): void {
    for (const { delimiter, reader } of this.#hereDocuments.splice(0)) {
      let body = '';
      for (let line = this.#take(LINE); line && line.trim() !== delimiter; line = this.#take(LINE)) body += line;
      reader.input.push(body);
    }
  }

  #take(pattern: RegExp, applies = true): string | undefined {
    if (!applies) return undefined;
    pattern.lastIndex = this.#at;
    const found = pattern.exec(this.#script)?.[0];
    this.#at += found?.length ?? 0;
    return found;
  }

  #skip(text: string): boolean {
    const found = this.#script.startsWith(text, this.#at);
    if (found) this.#at += text.length;
    return found;
  }
}

function emptyCommand(pipedFrom?: ShellCommand): ShellCommand {
  return { words: [], writes: [], input: [], substituted: [], pipedFrom };
}

/** Every simple command in a script, those in substitutions included. */
export function parseShell(script: string): ShellCommand[] {
  const scanner = new Scanner(script);
  scanner.list();
  return scanner.commands;
}
