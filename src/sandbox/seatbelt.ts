import { isWithin } from '../support/files.ts';
import type { SandboxCommand } from './contract.ts';
import { credentialPaths, realPaths } from './secrets.ts';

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

/** The prefix that confines a command on macOS. Seatbelt does not nest, so Codex and Claude Code use their own. */
export function seatbeltPrefix(command: Omit<SandboxCommand, 'argv' | 'logPath'>): string[] {
  const { place, network, vendorHome, readOnly } = command;
  if (vendorHome) return [];
  const mounted = place.mounts.map(({ target }) => target);
  const writable = place.mounts
    .filter((mount) => mount.kind === 'bind' && mount.writable)
    .map(({ target }) => target)
    .filter((target) => !(readOnly && isWithin(target, place.cwd)));
  const rulesFor = (rule: string, paths: string[]) => realPaths(paths).map((path) => ({ rule, path }));
  // A later rule wins, so outer paths go first. Metadata stays readable: resolving a path looks at each parent.
  const rules = [
    ...rulesFor('deny file-read-data file-write*', [...credentialPaths(), ...place.hidden]),
    ...rulesFor('allow file-read-data', [place.cache, place.temp, ...mounted]),
    ...rulesFor('deny file-write*', mounted),
    ...rulesFor('allow file-write* network-bind network-outbound', [place.cache, place.temp, ...writable]),
  ].sort((a, b) => a.path.length - b.path.length);
  // Paths go in as parameters, where no character has a meaning.
  const profile = [
    BASE,
    ...(network === 'open' ? [ONLINE] : []),
    ...rules.map(({ rule }, n) => `(${rule} (subpath (param "P${n}")))`),
  ];
  return [SANDBOX_EXEC, '-p', profile.join('\n'), ...rules.map(({ path }, n) => `-DP${n}=${path}`), '--'];
}
