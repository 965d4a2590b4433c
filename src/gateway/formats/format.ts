import type { Usage } from '../events.ts';

/** What one event of a streamed reply says. `Reported` is the usage object as the provider writes it. */
export interface ReplyEvent<Reported> {
  usage?: Reported | null;
  /** The output count in `usage` is the reply's total. */
  usageIsFinal?: boolean;
  /** The pieces of text, reasoning or tool call that the model has just generated. Only strings count. */
  generated?: unknown[];
  /** The event repeats, in full, a part of the reply that has ended. */
  endsItem?: boolean;
  /** The model has stopped, so the reply is complete even if its last event never comes. */
  stopped?: boolean;
  last?: boolean;
  failure?: { error: unknown };
}

/** How to read one API's replies, and how to turn its clients away. */
export interface Format<Reported extends object = object> {
  /** The error at which an agent ends at once and shows our message. */
  refusal: { status: number; type: string };
  /** Its agent would retry a 404 for minutes, so it gets a refusal instead. */
  retriesNotFound?: boolean;
  /** An event that keeps a waiting agent from giving up. */
  ping?: string;
  readEvent(data: string): ReplyEvent<Reported>;
  readUsage(reported: Reported): Usage;
}

/** A token count as a provider reported it, or 0 if it is nonsense. */
export function count(value: unknown): number {
  return typeof value === 'number' && value > 0 && Number.isFinite(value) ? Math.ceil(value) : 0;
}
