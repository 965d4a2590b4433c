import { tmpdir } from 'node:os';
import { isWithin } from '../support/files.ts';
import type { SandboxCommand } from './contract.ts';
import { agentHomes, hiddenByDefault, realPaths } from './hidden.ts';

// Written from Codex's and Claude Code's published profiles, and not yet run on macOS.
const SANDBOX_EXEC = '/usr/bin/sandbox-exec';

const BASE = `(version 1)
(deny default)
(allow process-exec process-fork sysctl-read user-preference-read pseudo-tty ipc-posix-sem ipc-posix-shm file-read*)
(allow signal process-info* (target same-sandbox))
(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))
(allow mach-lookup
  (global-name "com.apple.system.opendirectoryd.libinfo") (global-name "com.apple.system.opendirectoryd.membership")
  (global-name "com.apple.system.logger") (global-name "com.apple.logd") (global-name "com.apple.system.notification_center")
  (global-name "com.apple.bsd.dirhelper") (global-name "com.apple.PowerManagement.control"))
(allow file-write* file-ioctl (regex #"^/dev/(null|zero|ptmx|dtracehelper|stdout|stderr|fd/[0-9]+|ttys[0-9]+)$"))
(allow system-socket)
(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))`;

const ONLINE = `(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))
(allow mach-lookup
  (global-name "com.apple.trustd.agent") (global-name "com.apple.ocspd") (global-name "com.apple.networkd")
  (global-name "com.apple.SystemConfiguration.configd") (global-name "com.apple.SystemConfiguration.DNSConfiguration"))`;

/** The ports in the output of macOS's `netstat -an` on which something listens. */
export function listeningPorts(netstat: string): number[] {
  const listeners = netstat.matchAll(/^tcp\S* +\d+ +\d+ +\S+\.(\d+) +\S+ +LISTEN/gm);
  return [...new Set([...listeners].map(([, port]) => Number(port)))];
}

/**
 * The prefix that confines a command on macOS. Seatbelt does not nest, so Codex and Claude Code use their own.
 * Commands share the host's loopback, so `closedPorts` keeps them from the servers that the user already runs. One
 * that starts after the run can be reached.
 */
export function seatbeltPrefix(command: Omit<SandboxCommand, 'argv' | 'logPath'>, closedPorts: number[]): string[] {
  const { place, network, vendorHome, readOnly } = command;
  if (vendorHome) return [];
  const binds = place.mounts.filter((mount) => mount.kind === 'bind');
  const mounted = [place.temp, ...binds.map(({ source }) => source)];
  const writableBinds = binds.filter(({ target, writable }) => writable && !(readOnly && isWithin(target, place.cwd)));
  const writable = [place.temp, ...writableBinds.map(({ source }) => source)];
  const rulesFor = (rule: string, paths: string[], filter = 'subpath') =>
    realPaths(paths).map((path) => ({ rule, filter, path }));
  // A later rule wins, so outer paths go first. Metadata stays readable: resolving a path looks at each parent.
  const rules = [
    ...rulesFor('deny file-read-data file-write*', [...hiddenByDefault(), '/tmp', tmpdir()]),
    ...rulesFor('allow file-read-data', place.userFiles.readable),
    ...rulesFor('deny file-read-data file-write*', [...agentHomes(), ...place.hidden, ...place.userFiles.secrets]),
    ...rulesFor('allow file-read-data', mounted),
    ...rulesFor('deny file-write*', mounted),
    ...rulesFor('allow file-write* network-bind network-outbound', writable),
    // Else a command could put a link in the place of one of these directories, and fak would write through it.
    ...rulesFor('deny file-write-unlink', writable, 'literal'),
  ].sort((a, b) => a.path.length - b.path.length);
  const ports = closedPorts.map((port) => `(deny network-outbound (remote ip "localhost:${port}"))`);
  // Paths go in as parameters, where no character has a meaning.
  const profile = [
    BASE,
    ...(network === 'open' ? [ONLINE] : ports),
    ...rules.map(({ rule, filter }, n) => `(${rule} (${filter} (param "P${n}")))`),
  ];
  return [SANDBOX_EXEC, '-p', profile.join('\n'), ...rules.map(({ path }, n) => `-DP${n}=${path}`), '--'];
}
