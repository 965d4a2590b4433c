import type { Gateway } from '../gateway/contract.ts';
import type { Caller } from '../gateway/events.ts';
import type { Backend, Effort } from '../plan/assignment.ts';
import type { Labels } from '../plan/labels.ts';
import type { Settings } from '../plan/settings.ts';
import type { Place, Sandbox } from '../sandbox/contract.ts';
import type { Mailbox } from './mailbox.ts';

/** What all agents of a run share. */
export interface AgentContext {
  settings: Settings;
  sandbox: Sandbox;
  labels?: Labels;
  /** The run is another machine's, so nothing that it names may show a file of this one. */
  isLent?: boolean;
  /** Started on first use: `command` agents need none without `--upstream`. */
  gateway(): Promise<Gateway>;
}

/** One turn of one agent. */
export interface TurnRequest {
  backend: Backend;
  model?: string;
  effort?: Effort;
  caller: Caller;
  /** A number that no other turn or check has while this one runs. */
  slot: number;
  place: Place;
  access: 'read' | 'write';
  prompt: string;
  /** The paths that it may change, which decide what instructions it gets. */
  lease?: string[];
  /** For the start of a thread. `source` is the file here, and `path` is where the agent sees it. */
  images?: { mediaType: string; source: string; path: string }[];
  /** The paths outside its workspace at which it is given files. */
  givenPaths?: string[];
  /** JSON Schema of the final message. */
  replySchema: () => object;
  /**
   * The schema goes in the prompt even where it could be sent as structured output. The provider puts that before the
   * prompt, so a lead and its workers, whose schemas differ, could share no cache.
   */
  schemaInPrompt?: boolean;
  /** It only reads and answers, so a few lines take the place of the vendor's instructions on how to write code. */
  onlyAnswers?: boolean;
  /** Agents with the same key share the provider's prompt cache, where that goes by a key. */
  cacheKey?: string;
  /** The thread to go on with. */
  thread?: {
    id: string;
    /** The whole brief, from which a new thread starts if this one cannot go on. */
    promptAfresh: string;
    /** The thread last worked on another assignment, under another lease. */
    switched?: boolean;
    /** The thread was the lead's, and has had no lease yet. */
    afterLead?: boolean;
  };
  /** What the user says while the turn runs. A `command` agent cannot be reached. */
  mailbox?: Mailbox;
  /** Counted tokens that it may still spend by its own `max_tokens`. */
  allowance?: number;
  logPath: string;
  signal: AbortSignal;
  onThread(id: string): void;
}

export type TurnResult =
  /** `message` is the final message: JSON, if the agent did as it was asked. */
  | { ending: 'finished'; message: string }
  /** The agent's own fault. `final` when another turn would fail the same way, as with a spent allowance. */
  | { ending: 'failed'; detail: string; tail?: string; final?: boolean }
  /** Not its fault: the signal fired, or the gateway halted it. */
  | { ending: 'stopped' }
  /** Not its fault either: it cannot run here (no login, a model that the provider refuses, its sandbox is broken). */
  | { ending: 'unable'; cause: 'auth' | 'provider' | 'environment'; detail: string; tail?: string };

/** One step of an agent's log, as a person reads it. */
export interface TranscriptStep {
  kind: 'message' | 'thinking' | 'command' | 'output' | 'edit' | 'tool' | 'error' | 'text';
  text: string;
}
