import type { AgentEndpoint, ProviderRoute, WireFormat } from '../gateway/contract.ts';
import type { Sandbox } from '../sandbox/contract.ts';
import type { TranscriptStep, TurnRequest } from './contract.ts';

export interface ConfigRequest {
  /** The user's own command line, under `fak guard`. */
  command?: { program: string; args: string[] };
  /** An API base URL in place of the agent's own. It never gets a stored login. */
  upstream?: string;
}

/** What the user's own configuration of an agent says. Reading it starts no process. */
export interface VendorConfig {
  model?: string;
  /** Whether `openai/` or `anthropic/` is dropped from a model's name. To other servers it is part of the name. */
  takesBareModelName: boolean;
  /** Where the agent keeps its login and threads: its own directory first. */
  home: [string, ...string[]];
  route: ProviderRoute;
  /** The agent needs no address but the gateway's, so it can run in a network of its own that its commands share. */
  worksOffline?: boolean;
  /** Renews a stored login that is about to expire, so that the agent does not have to. */
  renewIfExpiring(signal?: AbortSignal): Promise<void>;
  /** Exists while an agent that renews its own login is doing so. */
  renewalLock?: string;
  /** Keys that no log may show, beside those in its login file and its variables. */
  secrets?: string[];
  /** Set when there is no login at all: how to get one. */
  missingLogin?: string;
  /** The command line of one turn in a run. */
  launch(request: LaunchRequest): Promise<AgentCommand>;
  /** The user's own command line, led through the gateway. */
  guard(request: GuardedLaunchRequest): Promise<AgentCommand>;
}

/** What an agent's commands and file tools may touch, beside the workspace. */
export interface Confinement {
  writable: string[];
  hidden: string[];
  /** Readable although they lie in a hidden directory. */
  readable: string[];
  online: boolean;
  /** fak's sandbox has closed the network for the whole agent, so the agent's own sandbox need not. */
  ownNetwork: boolean;
}

export interface LaunchRequest {
  turn: TurnRequest;
  endpoint: AgentEndpoint;
  model?: string;
  effort?: string;
  subagents: boolean;
  thread?: string;
  prompt: string;
  sandbox: Sandbox['kind'];
  confinement: Confinement;
  /** All the variables that its commands may see. */
  commandEnv: Record<string, string>;
  /** The agent's variables, before those of its launch. */
  agentEnv: Record<string, string>;
  /** A file that is there only while a message waits for the agent, as the agent sees it. */
  messageFlag: string;
  /** Writes a file that lasts for the turn, and gives its path as the agent sees it. */
  file: (name: string, content: string) => string;
}

export interface GuardedLaunchRequest {
  endpoint: AgentEndpoint;
  program: string;
  /** A private directory that lasts as long as the agent. */
  scratch: string;
}

export interface AgentCommand {
  args: string[];
  /** For the agent itself, never for its commands. */
  env: Record<string, string>;
  input?: string;
  /** Directories in its home that each process gets empty and to itself, where the sandbox can mount. */
  unshared?: string[];
}

/** What one event of an agent's stream tells about its turn. */
export interface Progress {
  thread?: string;
  /** The event shows that the model has replied. */
  worked?: boolean;
  /** It could not connect to its model. */
  unreachable?: boolean;
  /** The latest message, which is the final one if the turn ends here. */
  message?: string;
  ending?: { finished: true } | { finished: false; error: string; status?: number };
  /** What a command printed, and whether it failed. */
  command?: { output: string; failed: boolean };
}

/**
 * An agent that talks to a model through the gateway, and confines its own commands. A new one needs a folder like
 * `codex`, an entry in `VENDORS` and in the `Backend` enum, and one in `VENDOR_BACKENDS` for the tests that all share.
 */
export interface Vendor {
  title: string;
  program: string;
  npmPackage: string;
  /** The oldest version that is known to work. */
  oldestVersion: string;
  wire: WireFormat;
  /** The programs that its sandbox needs on Linux, with the packages that have them. */
  sandboxNeeds: Record<string, string>;
  /** A quicker way to start it than the program on PATH, whose real path this gets. */
  nativeProgram?(program: string): string | undefined;
  /** It throws for a setting that would go round the gateway. */
  readConfig(request?: ConfigRequest): Promise<VendorConfig>;
  progress(event: object): Progress;
  /** Undefined for an event that is not of its stream. */
  steps(event: object): TranscriptStep[] | undefined;
}
