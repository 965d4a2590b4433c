import type { ProcessId } from '../process/identity.ts';
import type { Exit, Supervision } from '../process/supervise.ts';

export type Mount =
  | { kind: 'bind'; source: string; target: string; writable: boolean }
  /** `lower` goes from the bottom up. Without `upper`, the view is read-only and needs two layers at least. */
  | { kind: 'overlay'; lower: string[]; upper?: { files: string; work: string }; target: string };

/** Where a command runs: its working directory, and the files and variables that it gets. */
export interface Place {
  /** The workspace's path: that of the user's checkout where the sandbox can mount it there, else its own. */
  cwd: string;
  /** Where the sandbox cannot mount, each source is its own target, and these say what may be read and written. */
  mounts: Mount[];
  /** The user's checkouts, fak's state and the other workspaces. */
  hidden: string[];
  /** Writable, and kept between runs. */
  cache: string;
  /** A writable directory for temporary files, where the sandbox has no private `/tmp`. */
  temp: string;
  /** Adjusts the allowed variables for this workspace and its toolchains. */
  adjustEnvironment?: (allowed: Record<string, string>, online: boolean) => Record<string, string>;
}

export interface SandboxCommand extends Supervision {
  argv: string[];
  place: Place;
  /** Added to the allow-listed variables. */
  env?: Record<string, string>;
  network: 'closed' | 'open';
  /** For Codex and Claude Code, which confine their own commands further: the paths of their login and threads. */
  vendorHome?: string[];
  /** Directories that are replaced by empty, private ones, where the sandbox can mount. */
  unshared?: string[];
  /** The workspace cannot be changed. */
  readOnly?: boolean;
}

export interface SandboxOptions {
  enabled: boolean;
  /** Names of the variables that the user lets through. */
  env: string[];
  /** Ports of the host that a command with a closed network may reach. */
  ports: number[];
  /** A private directory for the sandbox's own files, on the file system of the workspaces. */
  scratch: string;
}

export interface Sandbox {
  kind: 'bubblewrap' | 'seatbelt' | 'none';
  /** Where overlays work: a command prefix that makes these mounts and confines nothing. For our own commands. */
  withMounts?: (mounts: Mount[]) => string[];
  /** Processes that outlive the supervisor until its agents are dead. */
  cleanupProcesses: ProcessId[];
  /** The variables that a command in this place gets before its own. */
  environment(place: Place, network: SandboxCommand['network']): Record<string, string>;
  run(command: SandboxCommand): Promise<Exit>;
  close(): void;
}
