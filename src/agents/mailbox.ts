import type { AgentMail } from '../gateway/contract.ts';

interface Message {
  text: string;
  /** The agent has been given it, which does not yet show that its model has. */
  handedOver: boolean;
  /** Cleared once the sender has been told whether it arrived. */
  settle?: (arrived: boolean) => void;
}

/** The user's messages for one running turn. */
export class Mailbox implements AgentMail {
  readonly #messages: Message[] = [];
  #onWaiting?: (isWaiting: boolean) => void;

  /** Resolves to true once a model request has held the whole text, and to false if the turn ends first. */
  send(text: string): Promise<boolean> {
    return new Promise((settle) => {
      this.#messages.push({ text: text.trim(), handedOver: false, settle });
      this.#onWaiting?.(true);
    });
  }

  /** Tells one listener whenever a message starts or stops waiting for the agent. */
  watch(onWaiting?: (isWaiting: boolean) => void): void {
    this.#onWaiting = onWaiting;
  }

  takeNew(): string {
    return this.#handOver(this.#messages.filter(({ handedOver }) => !handedOver));
  }

  /** For an agent that is being started. If that is a second start, it may be on a thread that has none of them. */
  takeAll(): string {
    return this.#handOver(this.#messages);
  }

  noteRequest(body: Buffer): void {
    for (const message of this.#messages) {
      if (!message.settle || !body.includes(JSON.stringify(message.text).slice(1, -1))) continue;
      message.settle(true);
      message.settle = undefined;
    }
  }

  close(): void {
    for (const { settle } of this.#messages) settle?.(false);
  }

  #handOver(messages: Message[]): string {
    for (const message of messages) message.handedOver = true;
    this.#onWaiting?.(false);
    return messages.map(({ text }) => text).join('\n\n');
  }
}
