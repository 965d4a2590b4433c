import { createInterface, type Interface } from 'node:readline';
import { Writable } from 'node:stream';

/** Keys that arrive this close together were typed ahead, or pasted. */
const BURST_MS = 50;

export interface Typed {
  text: string;
  /** The place of the cursor in the text. */
  cursor: number;
}

export interface KeyboardEvents {
  onChange(): void;
  onEnter(text: string): void;
}

/** Edits one line with the terminal's usual keys, and prints nothing: the live view draws the line itself. */
export class Keyboard {
  readonly #events: KeyboardEvents;
  #editor?: Interface;
  #opening?: NodeJS.Timeout;
  /** The lines of a paste, but for its last. */
  #pasted: string[] = [];
  #draft = '';

  constructor(events: KeyboardEvents) {
    this.#events = events;
  }

  /** Undefined unless it is reading keys. */
  get typed(): Typed | undefined {
    if (!this.#editor) return undefined;
    const before = this.#pasted.map((line) => `${line}\n`).join('');
    return { text: before + this.#editor.line, cursor: before.length + this.#editor.cursor };
  }

  /** What was typed and not sent, also while it is closed. */
  get draft(): string {
    return this.typed?.text ?? this.#draft;
  }

  set draft(text: string) {
    this.#draft = text;
    this.#pasted = text.split('\n');
    const last = this.#pasted.pop() ?? '';
    this.#editor?.write(null, { ctrl: true, name: 'e' });
    this.#editor?.write(null, { ctrl: true, name: 'u' });
    this.#editor?.write(last);
  }

  get isOpen(): boolean {
    return this.#opening !== undefined;
  }

  open(): void {
    if (this.isOpen) return;
    // Keys that were pressed before the question was shown are no answer.
    process.stdin.setRawMode(true).resume();
    this.#opening = setTimeout(() => this.#read(), BURST_MS);
  }

  close(): void {
    if (!this.isOpen) return;
    this.#draft = this.draft;
    clearTimeout(this.#opening);
    this.#opening = undefined;
    process.stdin.off('keypress', this.#onKey);
    const editor = this.#editor;
    this.#editor = undefined;
    if (editor) editor.close();
    else process.stdin.setRawMode(false).pause();
  }

  readonly #onKey = (): void => this.#events.onChange();

  #read(): void {
    const output = new Writable({ write: (_chunk, _encoding, written) => written() });
    const editor = createInterface({ input: process.stdin, output, terminal: true, prompt: '', historySize: 0 });
    this.#editor = editor;
    this.draft = this.#draft;
    editor.on('line', (line) => this.#takeLine(line));
    // Ctrl-D on an empty line closes the editor. The view opens another.
    editor.on('close', () => this.close());
    // A terminal that has gone is the business of the SIGHUP listener.
    editor.on('error', () => {});
    // In raw mode the terminal sends no signal for these keys, so it is sent here, to the same processes.
    for (const signal of ['SIGINT', 'SIGTSTP'] as const) {
      editor.on(signal, () => setImmediate(() => this.#signal(signal)));
    }
    process.stdin.on('keypress', this.#onKey);
    this.#events.onChange();
  }

  /** It runs after the frames that are due, so that none is drawn over the shell's lines when the job goes on. */
  #signal(name: NodeJS.Signals): void {
    this.close();
    process.kill(0, name);
  }

  /** A line end within a paste is part of the text. */
  #takeLine(line: string): void {
    const count = this.#pasted.push(line);
    setTimeout(() => {
      if (this.#pasted.length !== count || this.#editor?.line !== '') return;
      const text = this.#pasted.join('\n').trim();
      this.#pasted = [];
      this.#events.onEnter(text);
    }, BURST_MS).unref();
  }
}
