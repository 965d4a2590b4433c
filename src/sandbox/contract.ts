import type { ProcessId } from '../process/identity.ts';
import type { Exit, Supervision } from '../process/supervise.ts';

export type Mount =
  | { kind: 'bind'; source: string; target: string; writable: boolean }
  /** `lower` goes from the bottom up. Without `upper`, the view is read-only and needs two layers at least. */
  | { kind: 'overlay'; lower: string[]; upper?: { files: string; work: string }; target: string };

/** What commands see of the home directories, and of the host's `/tmp` and `/run`. */
export interface UserFiles {
  readable: string[];
  /** The links on the way to them, each with its target. */
  links: [path: string, target: string][];
  /** Hidden although a directory around them is readable. */
  secrets: string[];
}

/** Where a command runs: its working directory, and the files and variables that it gets. */
export interface Place {
  /** The workspace's path: that of the user's checkout where the sandbox can mount it there, else its own. */
  cwd: string;
  /** Where the sandbox cannot mount, each source is its own target, and these say what may be read and written. */
  mounts: Mount[];
  /** The user's checkouts, fak's state and the other workspaces. */
  hidden: string[];
  userFiles: UserFiles;
  /** For tools' caches. It is the target of a writable mount. */
  cache: string;
  /** A private home, which is the target of a writable mount too. Without one, `$HOME` stays the user's. */
  home?: string;
  /** A writable directory for temporary files, where the sandbox has no private `/tmp`. */
  temp: string;
  /** A port of the host that commands reach beside the user's. `socket` leads to it, and so does the loopback after `prefix`. */
  bridged?: { port: number; socket: string; prefix: string[] };
  /** Adjusts the allowed variables for this workspace and its toolchains. */
  adjustEnvironment?: (allowed: Record<string, string>, online: boolean) => Record<string, string>;
}

export interface SandboxCommand extends Supervision {
  argv: string[];
  place: Place;
  /** Added to the allow-listed variables. */
  env?: Record<string, string>;
  network: 'closed' | 'open';
  /** A closed network also lacks the ports that the user allows. */
  withoutPorts?: boolean;
  /** For Codex and Claude Code, which confine their own commands further: the paths of their login and threads. */
  vendorHome?: string[];
  /** Directories that are replaced by empty, private ones, where the sandbox can mount. */
  unshared?: string[];
  /** The workspace cannot be changed. */
  readOnly?: boolean;
}

/** What one command holds together with all that it started. */
export interface Usage {
  /** Memory that is in use. Address space that is only reserved, as by a JVM or a sanitizer, does not count. */
  bytes: number;
  /** Processes and their threads. */
  tasks: number;
}

export interface SandboxOptions {
  enabled: boolean;
  /** Names of the variables that the user lets through. */
  env: string[];
  /** Ports of the host that a command with a closed network may reach. */
  ports: number[];
  /** A private directory for the sandbox's own files, on the file system of the workspaces. */
  scratch: string;
  /** In place of the default limits for each command. */
  limits?: Usage;
}

export interface Sandbox {
  kind: 'bubblewrap' | 'seatbelt' | 'none';
  /** Where overlays work: a command prefix that makes these mounts and confines nothing. For our own commands. */
  withMounts?: (mounts: Mount[]) => string[];
  /** Why Codex and Claude Code cannot start their own sandbox inside this one, with the remedy. */
  nestingFailure?: string;
  /** Where commands have no private `/tmp`: holds their temporary directories, and is deleted with the sandbox. */
  tempRoot?: string;
  /** Processes that outlive the supervisor until its agents are dead. */
  cleanupProcesses: ProcessId[];
  /** The variables that a command in this place gets before its own. */
  environment(place: Place, network: SandboxCommand['network']): Record<string, string>;
  run(command: SandboxCommand): Promise<Exit>;
  close(): void;
}
