import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { errorMessage } from '../support/errors.ts';
import { briefly, ignore, SILENT_SECONDS } from './connection.ts';

const FRAME_CHARACTERS = 2 ** 19;
/** Room for the largest effect in base64. */
const MOST_MESSAGE_CHARACTERS = 2 ** 28;
const BEAT_SECONDS = 2;
const RESEND_MS = 250;

/** A piece of one line's text. An empty one is a heartbeat, and `last` hangs up. */
export const Frame = z.object({
  line: z.string().regex(/^[\w-]{1,64}$/),
  number: z.int(),
  text: z.string(),
  last: z.boolean().optional(),
});
export type Frame = z.infer<typeof Frame>;

const Message = z.union([
  z.object({ method: z.string(), input: z.looseObject({}), id: z.int().optional() }),
  z.object({ answers: z.int(), output: z.unknown().optional(), error: z.string().optional() }),
]);

/** What one end can be asked. Both ends check what the other sends. */
export type Methods = Record<string, { input: z.ZodType; output: z.ZodType }>;
type Input<Method extends Methods[string]> = z.infer<Method['input']>;
type Output<Method extends Methods[string]> = z.infer<Method['output']>;
export type Handlers<Own extends Methods> = {
  [Name in keyof Own]: (input: Input<Own[Name]>) => Output<Own[Name]> | Promise<Output<Own[Name]>>;
};

export interface LineOptions<Own extends Methods, Theirs extends Methods> {
  id: string;
  own: Own;
  theirs: Theirs;
  handlers: Handlers<Own>;
  /** Resolves to whether anyone was listening. */
  publish(frame: Frame): Promise<boolean>;
  /** Told of a fault in a handler whose answer nobody waits for. */
  onFailure(error: unknown): void;
}

/**
 * Calls between one run and one worker, in order and each once. A line that loses a frame or falls silent is broken
 * for good, and each end then gives up all that it had going with the other.
 */
export class Line<Own extends Methods, Theirs extends Methods> {
  readonly #options: LineOptions<Own, Theirs>;
  readonly #breaker = new AbortController();
  readonly #waiting = new Map<number, { resolve: (output: unknown) => void; reject: (error: unknown) => void }>();
  readonly #clock: NodeJS.Timeout;
  #outbox: string[] = [];
  #sending?: Promise<void>;
  #partial = '';
  #sent = 0;
  #received = 0;
  #calls = 0;
  #silentSeconds = 0;

  constructor(options: LineOptions<Own, Theirs>) {
    this.#options = options;
    setMaxListeners(0, this.broken);
    let seconds = 0;
    // Ticks are counted, and not the time, so that a process that was held up does not blame the other end.
    this.#clock = setInterval(() => {
      if (++this.#silentSeconds > SILENT_SECONDS) void this.close();
      else if (++seconds % BEAT_SECONDS === 0 && !this.#sending) this.#write('');
    }, 1000);
  }

  get broken(): AbortSignal {
    return this.#breaker.signal;
  }

  async call<Name extends keyof Theirs & string>(
    method: Name,
    input: Input<Theirs[Name]>,
  ): Promise<Output<Theirs[Name]>> {
    this.broken.throwIfAborted();
    const id = ++this.#calls;
    const answered = new Promise((resolve, reject) => this.#waiting.set(id, { resolve, reject }));
    this.#send({ method, input, id });
    const output = await answered;
    return this.#options.theirs[method]?.output.parse(output) as Output<Theirs[Name]>;
  }

  /** A call whose answer nobody waits for. */
  notify<Name extends keyof Theirs & string>(method: Name, input: Input<Theirs[Name]>): void {
    this.#send({ method, input });
  }

  receive({ number, text, last }: Frame): void {
    // A client that reconnects sends its last commands again.
    if (this.broken.aborted || (number < this.#received && !last)) return;
    if (last) return this.#break();
    if (number > this.#received++ || this.#partial.length > MOST_MESSAGE_CHARACTERS) return void this.close();
    this.#silentSeconds = 0;
    const [first = '', ...others] = text.split('\n');
    const messages = [this.#partial + first, ...others];
    this.#partial = messages.pop() ?? '';
    for (const message of messages) this.#take(message).catch(() => this.close());
  }

  async close(): Promise<void> {
    if (this.broken.aborted) return;
    this.#break();
    await briefly(this.#options.publish({ line: this.#options.id, number: this.#sent, text: '', last: true }));
  }

  #break(): void {
    clearInterval(this.#clock);
    this.#outbox = [];
    this.#breaker.abort(new Error('The line between the run and the worker is broken.'));
    for (const { reject } of this.#waiting.values()) reject(this.broken.reason);
  }

  async #take(text: string): Promise<void> {
    const message = Message.parse(JSON.parse(text));
    if ('answers' in message) {
      const caller = this.#waiting.get(message.answers);
      this.#waiting.delete(message.answers);
      return message.error === undefined ? caller?.resolve(message.output) : caller?.reject(new Error(message.error));
    }
    const { own, handlers } = this.#options;
    const { method, id } = message;
    if (!Object.hasOwn(own, method)) throw new Error('There is no such method');
    const input = own[method]?.input.parse(message.input);
    try {
      const output = await handlers[method]?.(input as never);
      if (id !== undefined) this.#send({ answers: id, output });
    } catch (error) {
      if (id === undefined) this.#options.onFailure(error);
      else this.#send({ answers: id, error: errorMessage(error) });
    }
  }

  #send(message: object): void {
    this.#write(`${JSON.stringify(message)}\n`);
  }

  #write(text: string): void {
    if (this.broken.aborted) return;
    this.#outbox.push(text);
    this.#sending ??= this.#drain();
  }

  async #drain(): Promise<void> {
    while (this.#outbox.length > 0) {
      const text = this.#outbox.splice(0).join('');
      for (let at = 0; at === 0 || at < text.length; at += FRAME_CHARACTERS)
        await this.#deliver(text.slice(at, at + FRAME_CHARACTERS));
    }
    this.#sending = undefined;
  }

  /** After Redis has restarted, the other end needs a moment to listen again. */
  async #deliver(text: string): Promise<void> {
    const frame = { line: this.#options.id, number: this.#sent++, text };
    while (!this.broken.aborted && !(await this.#options.publish(frame).catch(ignore))) {
      // The ticket was left by a run that is gone.
      if (this.#received === 0) return this.#break();
      await sleep(RESEND_MS);
    }
  }
}
