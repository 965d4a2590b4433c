import type { IncomingHttpHeaders } from 'node:http';
import type { Caller, HaltCause } from '../../journal/guard-events.ts';

/** The API that an agent speaks: OpenAI's Responses or Anthropic's Messages. */
export type Wire = 'responses' | 'messages';

export interface Halt {
  cause: HaltCause;
  /** One sentence for the user, without secrets. */
  detail: string;
}

export interface AdmissionRequest {
  caller: Caller;
  wire: Wire;
  /** The API base URL for a request, which may depend on the kind of login that it carries. */
  upstream: (headers: IncomingHttpHeaders) => string;
  /** Counted tokens that this agent may still spend by its own `max_tokens`. */
  allowance?: number;
}

/** One agent's way through the gateway. */
export interface Admission {
  /** Stands in for the upstream base URL: what the agent appends to it is appended to that. */
  baseUrl: string;
  /** A shell command for the vendors' PreToolUse hooks. It exits 2, with the reason on stderr, to deny a call. */
  hookCommand: string;
  /** Why the gateway turned this agent away for good, if it did. */
  refusal(): HaltCause | 'allowance' | undefined;
  /** Ends the way through, and settles what the agent still had in flight. */
  close(): Promise<void>;
}

export interface Gateway {
  admit(request: AdmissionRequest): Admission;
  close(): Promise<void>;
}
