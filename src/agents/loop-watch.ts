import type { TranscriptStep } from './contract.ts';

/** More than any agent that is at work repeats itself. */
export const MAX_REPEATS = 20;
/** An agent that polls for something is not stuck. */
const WAITS = /\b(?:sleep|wait)\b/;

/**
 * Notices an agent that keeps running one command and getting the same output, as small models do. Its prompt is
 * cached, so the token cap would let it go on until the run is out of time.
 */
export class LoopWatch {
  /** The command, once it has run `MAX_REPEATS` times with nothing in between. */
  stuckOn: string | undefined;
  #command: string | undefined;
  #output = '';
  #earlierOutput = '';
  #repeats = 0;

  take({ kind, text }: TranscriptStep): void {
    if (kind === 'output' || kind === 'error') this.#output += text;
    else if (kind === 'edit' || kind === 'tool') this.#command = undefined;
    else if (kind === 'command') this.#start(text);
  }

  #start(command: string): void {
    if (command !== this.#command) this.#repeats = 1;
    else this.#repeats = this.#output === this.#earlierOutput ? this.#repeats + 1 : 2;
    this.#command = command;
    this.#earlierOutput = this.#output;
    this.#output = '';
    if (this.#repeats >= MAX_REPEATS && !WAITS.test(command)) this.stuckOn ??= command;
  }
}
