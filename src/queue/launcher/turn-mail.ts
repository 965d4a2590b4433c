import { paragraphs, section } from '../../support/prompt-layout.ts';
import { ignore } from '../connection.ts';
import type { JobOf } from '../jobs.ts';
import type { LineToWorker } from '../protocol.ts';

interface Message {
  text: string;
  resolve: (wasRead: boolean) => void;
}

/** The user's messages to one turn, which may still be waiting for a worker, or start again on another. */
export class TurnMail {
  readonly #turn: JobOf<'turn'>['turn'];
  readonly #unread = new Set<Message>();
  #taken?: { line: LineToWorker; ticket: string };

  constructor(turn: JobOf<'turn'>['turn']) {
    this.#turn = turn;
  }

  send(text: string): Promise<boolean> {
    return new Promise((resolve) => {
      const message = { text, resolve };
      this.#unread.add(message);
      this.#forward(message);
    });
  }

  /** A worker has taken the turn. */
  sendOver(line: LineToWorker, ticket: string): void {
    this.#taken = { line, ticket };
    for (const message of this.#unread) this.#forward(message);
  }

  close(): void {
    for (const { resolve } of this.#unread) resolve(false);
  }

  #forward(message: Message): void {
    if (!this.#taken) return;
    const { line, ticket } = this.#taken;
    line.call('tell', { ticket, caller: this.#turn.caller, text: message.text }).then((wasRead) => {
      this.#unread.delete(message);
      if (wasRead) this.#keepInBrief(message.text);
      message.resolve(wasRead);
    }, ignore);
  }

  /** The run takes it as delivered, so a turn that starts again has to have it too. */
  #keepInBrief(text: string): void {
    const { thread } = this.#turn;
    const added = section('A later message from the user', text);
    this.#turn.prompt = paragraphs(this.#turn.prompt, added);
    if (thread) thread.promptAfresh = paragraphs(thread.promptAfresh, added);
  }
}
