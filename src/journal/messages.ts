import type { Entry } from './events.ts';

/** Something that the user said to a run after its launch. */
export interface UserMessage {
  id: string;
  text: string;
  /** Unset if it is for the whole run. Then every worker gets it with its next turn, if it has one. */
  assignment?: string;
  /** The assignments that get a turn for it, unless a running turn of theirs reads it. */
  to: string[];
  readBy: Set<string>;
  /** It is the text of its assignment. */
  isFollowUp: boolean;
}

const concerns = (message: UserMessage, assignment: string): boolean =>
  !message.isFollowUp && (message.assignment ?? assignment) === assignment;

/** The user's messages in a journal, and who has read each. */
export class Messages {
  readonly all: UserMessage[] = [];

  add({ id, text, assignment, to = [] }: Entry<'messaged'>): void {
    this.all.push({
      id: id ?? String(this.all.length + 1),
      text,
      assignment,
      to: assignment === undefined ? to : [assignment],
      readBy: new Set(),
      isFollowUp: false,
    });
  }

  addFollowUp(id: string, assignment: string, text: string): void {
    this.all.push({ id, text, assignment, to: [assignment], readBy: new Set([assignment]), isFollowUp: true });
  }

  find(id: string): UserMessage | undefined {
    return this.all.find((message) => message.id === id);
  }

  forWholeRun(): UserMessage[] {
    return this.all.filter(({ assignment }) => assignment === undefined);
  }

  /** Those that name this assignment. */
  forOnly(assignment: string): UserMessage[] {
    return this.all.filter((message) => message.assignment !== undefined && concerns(message, assignment));
  }

  readBy(assignment: string): UserMessage[] {
    return this.all.filter((message) => concerns(message, assignment) && message.readBy.has(assignment));
  }

  unreadBy(assignment: string): UserMessage[] {
    return this.all.filter((message) => concerns(message, assignment) && !message.readBy.has(assignment));
  }

  /** Whether the assignment is owed a turn for a message. */
  waitFor(assignment: string): boolean {
    return this.unreadBy(assignment).some(({ to }) => to.includes(assignment));
  }

  /** Notes that an attempt was given these messages, and keeps their text with it. */
  markRead(attempt: { assignment: string; message?: string }, messages: readonly UserMessage[]): void {
    for (const message of messages) {
      const isShared = message.assignment === undefined && message.to.some((id) => id !== attempt.assignment);
      const text = isShared ? `To all workers: ${message.text}` : message.text;
      message.readBy.add(attempt.assignment);
      attempt.message = attempt.message === undefined ? text : `${attempt.message}\n\n${text}`;
    }
  }
}
