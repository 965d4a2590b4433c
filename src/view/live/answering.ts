import type { SendMessage } from '../../app/observer.ts';
import { openQuestions } from '../../status/questions.ts';
import type { Status } from '../../status/schema.ts';
import { errorMessage } from '../../support/errors.ts';
import { questionKey } from '../messages.ts';
import { unsentAnswers } from '../prompts.ts';
import { Keyboard, type Typed } from './keyboard.ts';

/** The question that the live view shows, and what has been typed for it. */
export interface Asking {
  assignment: string;
  typed?: Typed;
  /** Why the last answer was not sent. */
  failure?: string;
}

interface Question {
  /** The assignment that asks. */
  id: string;
  key: string;
}

/** Lets the user answer the workers' questions in the live view. It reads keys only while there is a question. */
export class Answering {
  readonly #send: SendMessage;
  readonly #redraw: () => void;
  readonly #keyboard: Keyboard;
  /** Those that have been answered here, which the status shows only a moment later. */
  readonly #answered = new Set<string>();
  #questions: Question[] = [];
  #current?: Question;
  #failure?: string;

  constructor(send: SendMessage, redraw: () => void) {
    this.#send = send;
    this.#redraw = redraw;
    this.#keyboard = new Keyboard({ onChange: redraw, onEnter: (text) => this.#enter(text) });
  }

  get asking(): Asking | undefined {
    return this.#current && { assignment: this.#current.id, typed: this.#keyboard.typed, failure: this.#failure };
  }

  /** `ownsTerminal` is asked before keys are read, since a job in the background is stopped for that. */
  update(status: Status, ownsTerminal: () => boolean): void {
    this.#questions = openQuestions(status)
      .map((asking) => ({ id: asking.id, key: questionKey(asking) }))
      .filter(({ key }) => !this.#answered.has(key));
    if (!this.#questions.some(({ key }) => key === this.#current?.key)) this.#turnTo(this.#questions[0]);
    if (!this.#current) this.#keyboard.close();
    else if (!this.#keyboard.isOpen && ownsTerminal()) this.#keyboard.open();
  }

  /** An answer that is half typed when the run ends goes on at the prompt that follows. */
  close(): void {
    this.#turnTo(undefined);
    this.#keyboard.close();
  }

  #turnTo(question: Question | undefined): void {
    if (this.#current) unsentAnswers.set(this.#current.key, this.#keyboard.draft);
    this.#current = question;
    this.#keyboard.draft = (question && unsentAnswers.get(question.key)) ?? '';
  }

  #enter(text: string): void {
    const question = this.#current;
    if (!question) return;
    const place = this.#questions.findIndex(({ key }) => key === question.key);
    const others = [...this.#questions.slice(place + 1), ...this.#questions.slice(0, place)];
    this.#failure = undefined;
    this.#turnTo(others[0] ?? (text ? undefined : question));
    if (text) void this.#answer(question, text);
    this.#redraw();
  }

  async #answer({ id, key }: Question, text: string): Promise<void> {
    this.#answered.add(key);
    this.#questions = this.#questions.filter((question) => question.key !== key);
    // If the run ends before it takes the answer, the prompt that follows offers it again.
    unsentAnswers.set(key, text);
    try {
      await this.#send({ text, assignment: id });
    } catch (error) {
      this.#answered.delete(key);
      this.#failure = errorMessage(error);
    }
  }
}
