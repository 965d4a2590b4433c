import type { IncomingHttpHeaders } from 'node:http';
import type { Labels } from '../plan/labels.ts';
import type { Denial, Policy, ToolCall } from '../policy/policy.ts';
import type { AuditLog } from './audit.ts';
import type { Budget } from './budget.ts';
import type { Cap, Pause } from './cap.ts';
import type { Caller, GuardEvent, HaltCause } from './events.ts';
import type { Cost } from './meter.ts';
import type { PromptInfo } from './prompt.ts';

/** The API that an agent speaks: OpenAI's Responses or Chat Completions, or Anthropic's Messages. */
export type WireFormat = 'responses' | 'messages' | 'chat';

export interface Halt {
  cause: HaltCause;
  /** One sentence for the user, without secrets. */
  detail: string;
}

export type RefusalCause = HaltCause | 'allowance';

/** How an agent's requests reach its provider. */
export interface ProviderRoute {
  /** The API base URL for a request, which may depend on the kind of login that it carries. */
  upstream: (headers: IncomingHttpHeaders) => string | Promise<string>;
  /** The headers to send in place of the agent's. `path` is what the agent appended to its base URL. */
  editHeaders?: (
    headers: IncomingHttpHeaders,
    path: string,
    body: Buffer,
    method: string,
  ) => IncomingHttpHeaders | Promise<IncomingHttpHeaders>;
  /** Called when the provider refuses a login, before the agent is told. */
  renewLogin?: (refused: IncomingHttpHeaders, signal: AbortSignal) => Promise<void>;
  /** How long the user lets this provider be silent, if that is longer than the gateway would wait. */
  silenceMs?: number;
}

/** The gateway's side of a turn's messages. */
export interface AgentMail {
  /** The messages that the agent has not been given yet, or an empty text. */
  takeNew(): string;
  /** Shows it the body of each model request, which is the evidence that a message has arrived. */
  noteRequest(body: Buffer): void;
}

export interface EndpointOptions extends ProviderRoute {
  caller: Caller;
  wire: WireFormat;
  /** Counted tokens that this agent may still spend by its own `max_tokens`. */
  allowance?: number;
  mail?: AgentMail;
  /** Agents with the same key share the provider's prompt cache, where that goes by a key. */
  cacheKey?: string;
}

/** The addresses at which one agent reaches the gateway. */
export interface AgentEndpoint {
  /** The agent uses this as its API base URL. The path that it appends is appended to the upstream's. */
  baseUrl: string;
  /** For an agent that takes its base URL on the command line: one without the secret, which goes in a header. */
  publicUrl: string;
  secret: string;
  /** The loopback port of all these addresses. */
  port: number;
  /** Where the PreToolUse hook sends each tool call. */
  hookUrl: string;
  /** Gives a secret address that stands for `baseUrl`, for GET requests alone. The gateway adds no credentials. */
  relayLookups(baseUrl: string): string;
  /** Tells the gateway that the agent has had a model's reply. A call of the hook tells it the same. */
  noteWork(): void;
  /** Fires when the agent has worked although the gateway has seen no request from it. */
  bypassed: AbortSignal;
  /** How many of the agent's requests the model has answered to the end. */
  replyCount(): number;
  /** Says that fak ends the turn. Further requests are refused, and no reply is cut, since its cost would be unknown. */
  dismiss(): void;
  /** Why the gateway turned this agent away for good, if it did. */
  refusal(): RefusalCause | undefined;
  /** Closes the addresses, and charges the requests that the agent still had in flight. */
  close(): Promise<void>;
}

/** The header that carries an endpoint's secret. */
export const SECRET_HEADER = 'x-fak-secret';

export interface Refusal {
  cause: RefusalCause;
  detail: string;
}

/** One agent's allowance, which its sub-agents share. */
export interface AgentBudget {
  caller: Caller;
  budget: Budget;
  refusal?: Refusal;
}

/** The tokens that are set aside for a request in flight, until its real cost is charged. */
export interface Reservation {
  thread: string;
  estimate: number;
  /** Sets aside what the reply has cost so far. If that overruns a budget, its replies in flight are cut. */
  update(cost: Cost): void | Promise<void>;
  /** Only the first call counts. `complete` says that the provider answered the request to the end. */
  charge(cost: Cost, complete: boolean): void;
}

/** A request that costs tokens. */
export interface ModelRequest {
  agent: AgentBudget;
  prompt: PromptInfo;
  /** The origin of the upstream. */
  provider: string;
  signal: AbortSignal;
  /** Breaks off the request and its reply. */
  cut: () => void;
}

/** What a gateway asks and tells about each request and tool call. A gateway on another machine uses the run's. */
export interface Ledger {
  limiter: {
    reserve(request: ModelRequest): Promise<Reservation | Refusal | undefined>;
    refusalOf(agent: AgentBudget): Refusal | undefined;
    pause(provider: string, cause: Pause['cause'], until: number): void;
    halt(cause: HaltCause, detail: string): void;
  };
  recorder: { lookedUp(caller: Caller): void };
  /** Records a tool call, and says why it may not run. `denial` is a reason that is known already. */
  judge: (caller: Caller, call: ToolCall, denial?: Denial) => Promise<Denial | undefined>;
}

export interface Gateway {
  ledger: Ledger;
  admit(request: EndpointOptions): AgentEndpoint;
  close(): Promise<void>;
}

/** In milliseconds. */
export interface Timing {
  /** How long a provider's fault may last before it halts the run. */
  patience: number;
  /** The pause after a first fault. It doubles with each further one, up to `longestPause`. */
  firstPause: number;
  longestPause: number;
  /** How long a stream may be silent. A reply that is not streamed gets twice as long. */
  silence: number;
  /** The same for a server on the user's own machine or network. */
  localSilence: number;
  /** How often a waiting request is sent a ping, so that its agent does not give up. */
  keepAlive: number;
}

export interface GatewayOptions {
  runId?: string;
  labels?: Labels;
  cap: Cap;
  audit: AuditLog;
  policy: Policy;
  waitForQuota: boolean;
  /** Called before the step that the event announces. If it throws, the step is not taken. */
  onEvent(event: GuardEvent): void;
  /** Called once, for the first cause. */
  onHalt(halt: Halt): void;
  /** Called when an agent was turned away because a record could not be written, as on a full disk. */
  onFailure?(error: unknown): void;
  timing?: Partial<Timing>;
}

/** What a gateway needs beside a ledger. */
export type ServerOptions = Pick<GatewayOptions, 'runId' | 'labels' | 'waitForQuota' | 'onFailure' | 'timing'>;
