import type { LaunchRequest } from './vendor.ts';

/** What an agent is told of the network that its commands have. */
function networkNote({ turn, sandbox, confinement }: LaunchRequest): string | undefined {
  if (sandbox === 'none') return undefined;
  const isClaude = turn.backend === 'claude';
  if (confinement.online && !isClaude) return undefined;
  const outside = confinement.online ? 'Other hosts are reached only through $HTTPS_PROXY.' : 'There is no network.';
  if (sandbox === 'seatbelt') return `${outside} Commands can use localhost, but no Unix socket.`;
  if (confinement.ownNetwork) {
    return `${outside} Commands share a localhost of their own. A server started with & ends with its command: run it in the foreground with a short yield_time_ms, and it lasts the turn.`;
  }
  const sockets = isClaude ? '' : ' Unix sockets are refused.';
  const mayInstall = turn.place.bridged || turn.caller.role === 'lead';
  const registry = mayInstall && !isClaude ? ' Nor is the package registry within reach: only declare a package.' : '';
  return `${outside} Each command has a localhost of its own, without the host's ports: start a server and its client in the same command.${sockets}${registry}`;
}

/** An overlay cannot rename a directory of a lower layer. `mv` copies it, and the copy can be renamed. */
function renameNote({ turn }: LaunchRequest): string | undefined {
  const inOverlay = turn.place.mounts.some(({ kind, target }) => kind === 'overlay' && target === turn.place.cwd);
  if (!inOverlay || turn.access === 'read') return undefined;
  return 'If a program fails with EXDEV when it renames a directory, run "mv DIR DIR.tmp && mv DIR.tmp DIR" once.';
}

/** What the agent's commands cannot do, as it is told at the start of each turn. */
export function commandLimits(request: LaunchRequest): string {
  return [networkNote(request), renameNote(request)].filter(Boolean).join(' ');
}
