import { closeSync, openSync, readSync, statSync } from 'node:fs';
import { join } from 'node:path';
import pLimit from 'p-limit';
import { listIfThere } from '../../support/files.ts';
import { ignore } from '../connection.ts';
import type { LineToRun } from '../protocol.ts';

const EVERY_MS = 250;
const PIECE_BYTES = 2 ** 20;

/** Sends the run what is added to the logs in a directory, so that it can show them as its own. */
export class LogSender {
  readonly #line: LineToRun;
  readonly #directory: string;
  readonly #sentBytes = new Map<string, number>();
  readonly #oneAtATime = pLimit(1);

  constructor(line: LineToRun, directory: string) {
    this.#line = line;
    this.#directory = directory;
  }

  /** All that `work` has logged is sent before this returns. */
  async during<T>(work: () => Promise<T>): Promise<T> {
    const send = (): Promise<void> => this.#oneAtATime(() => this.#sendAll()).catch(ignore);
    const timer = setInterval(() => this.#oneAtATime.pendingCount === 0 && void send(), EVERY_MS);
    return work().finally(() => {
      clearInterval(timer);
      return send();
    });
  }

  async #sendAll(): Promise<void> {
    for (const name of listIfThere(this.#directory).filter((each) => /\.(log|jsonl)$/.test(each))) {
      const path = join(this.#directory, name);
      const { size } = statSync(path);
      for (let from = this.#sentBytes.get(name) ?? 0; from < size; from += PIECE_BYTES) {
        const piece = Buffer.alloc(Math.min(PIECE_BYTES, size - from));
        const fd = openSync(path, 'r');
        readSync(fd, piece, 0, piece.length, from);
        closeSync(fd);
        this.#sentBytes.set(name, from + piece.length);
        const text = { name, base64: piece.toString('base64') };
        // A long log waits for the run, so that it does not pile up in Redis.
        if (piece.length === PIECE_BYTES) await this.#line.call('log', text);
        else this.#line.notify('log', text);
      }
    }
  }
}
