import { closeSync, fstatSync, openSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { privateDirectory } from '../support/files.ts';

const MAX_LOG_BYTES = 32 * 2 ** 20;
const MAX_LINE_BYTES = 8 * 2 ** 20;
const TAIL_BYTES = 64 * 2 ** 10;
const NEWLINE = 0x0a;

/** Regroups a stream's chunks into blocks of whole lines, so that no secret or event is ever split between two. */
export class LineBlocks {
  readonly #emit: (block: Buffer) => void;
  #partial: Buffer[] = [];
  #partialBytes = 0;

  constructor(emit: (block: Buffer) => void) {
    this.#emit = emit;
  }

  push(chunk: Buffer): void {
    let rest = chunk;
    if (this.#partialBytes > 0) {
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
    if (this.#partialBytes === 0) return;
    const ending = this.#partialBytes > MAX_LINE_BYTES ? ` [fak cut this line of ${this.#partialBytes} bytes]\n` : '\n';
    const line = Buffer.concat([...this.#partial, Buffer.from(ending)]);
    this.#partial = [];
    this.#partialBytes = 0;
    this.#emit(line);
  }

  #hold(part: Buffer): void {
    if (part.length > 0 && this.#partialBytes <= MAX_LINE_BYTES) this.#partial.push(part);
    this.#partialBytes += part.length;
  }
}

/** A log that keeps the start and the end of what a process prints, and says how much it left out between them. */
export class OutputLog {
  readonly #fd: number;
  readonly #redact: (text: string) => string;
  #bytesLeft: number;
  #tail: Buffer[] = [];
  #tailBytes = 0;
  #unwritten = 0;

  constructor(path: string, redact: (text: string) => string) {
    privateDirectory(dirname(path));
    this.#fd = openSync(path, 'a', 0o600);
    this.#redact = redact;
    this.#bytesLeft = MAX_LOG_BYTES - fstatSync(this.#fd).size;
  }

  write(block: Buffer): void {
    this.#tail.push(block);
    this.#tailBytes += block.length;
    while (this.#tailBytes - (this.#tail[0]?.length ?? 0) >= TAIL_BYTES) {
      this.#tailBytes -= this.#tail.shift()?.length ?? 0;
    }
    this.#bytesLeft -= block.length;
    if (this.#bytesLeft >= 0) writeFileSync(this.#fd, this.#redact(block.toString()));
    else this.#unwritten += block.length;
  }

  /** Returns the end of the output. */
  close(): string {
    const end = this.#redact(Buffer.concat(this.#tail).toString()).slice(-TAIL_BYTES);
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
