import { closeSync, fstatSync, openSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { privateDirectory } from '../support/files.ts';

const MAX_LOG_BYTES = 32 * 2 ** 20;
const MAX_LINE_BYTES = 8 * 2 ** 20;
const KEPT_END_BYTES = 64 * 2 ** 10;
const NEWLINE = 0x0a;

/** Regroups a stream's chunks into blocks of whole lines, so that no secret or event is ever split between two. */
export class LineBlocks {
  readonly #emit: (block: Buffer) => void;
  #open: Buffer[] = [];
  #openBytes = 0;

  constructor(emit: (block: Buffer) => void) {
    this.#emit = emit;
  }

  push(chunk: Buffer): void {
    let rest = chunk;
    if (this.#openBytes > 0) {
      const lineEnd = chunk.indexOf(NEWLINE) + 1;
      this.#hold(lineEnd ? chunk.subarray(0, lineEnd - 1) : chunk);
      if (!lineEnd) return;
      this.end();
      rest = chunk.subarray(lineEnd);
    }
    const whole = rest.lastIndexOf(NEWLINE) + 1;
    if (whole) this.#emit(rest.subarray(0, whole));
    this.#hold(rest.subarray(whole));
  }

  end(): void {
    if (this.#openBytes === 0) return;
    const ending = this.#openBytes > MAX_LINE_BYTES ? ` [fak cut this line of ${this.#openBytes} bytes]\n` : '\n';
    const line = Buffer.concat([...this.#open, Buffer.from(ending)]);
    this.#open = [];
    this.#openBytes = 0;
    this.#emit(line);
  }

  #hold(part: Buffer): void {
    if (part.length > 0 && this.#openBytes <= MAX_LINE_BYTES) this.#open.push(part);
    this.#openBytes += part.length;
  }
}

/** A log that keeps the start and the end of what a process prints, and says how much it left out between them. */
export class OutputLog {
  readonly #fd: number;
  readonly #redact: (text: string) => string;
  #room: number;
  #end: Buffer[] = [];
  #endBytes = 0;
  #unwritten = 0;

  constructor(path: string, redact: (text: string) => string) {
    privateDirectory(dirname(path));
    this.#fd = openSync(path, 'a', 0o600);
    this.#redact = redact;
    this.#room = MAX_LOG_BYTES - fstatSync(this.#fd).size;
  }

  write(block: Buffer): void {
    this.#end.push(block);
    this.#endBytes += block.length;
    while (this.#endBytes - (this.#end[0]?.length ?? 0) >= KEPT_END_BYTES) {
      this.#endBytes -= this.#end.shift()?.length ?? 0;
    }
    this.#room -= block.length;
    if (this.#room >= 0) writeFileSync(this.#fd, this.#redact(block.toString()));
    else this.#unwritten += block.length;
  }

  /** Returns the end of the output. */
  close(): string {
    const end = this.#redact(Buffer.concat(this.#end).toString()).slice(-KEPT_END_BYTES);
    try {
      if (this.#unwritten > 0) {
        const notice = `[fak cut ${this.#unwritten} bytes here: a log keeps ${MAX_LOG_BYTES / 2 ** 20} MB. The end follows.]`;
        writeFileSync(this.#fd, `${notice}\n${end.slice(-this.#unwritten)}`);
      }
    } finally {
      closeSync(this.#fd);
    }
    return end;
  }
}
