import { existsSync, readFileSync } from 'node:fs';
import { oneLine } from '../support/text.ts';

/** What is known of a machine on which no sandbox starts. */
export interface Machine {
  platform: NodeJS.Platform;
  env: NodeJS.ProcessEnv;
  /** The trimmed text of a file, if it is there. */
  read: (path: string) => string | undefined;
}

/** The command with which a sandbox is tried. */
export const NO_OP = ['/bin/sh', '-c', ':'];

const UNCONFINED = 'Or pass --no-sandbox, which runs agents and checks with all your rights.';

const APPARMOR_SETTING = 'kernel.apparmor_restrict_unprivileged_userns';
/** Ubuntu loads this profile since 25.04. It takes all capabilities from what /usr/bin/bwrap starts, whatever the setting says. */
const RESTRICTING_PROFILE = '/etc/apparmor.d/bwrap-userns-restrict';
const DISABLE_PROFILE = `sudo ln -sf ${RESTRICTING_PROFILE} /etc/apparmor.d/disable/`;
const ALLOW_BUBBLEWRAP =
  'echo "abi <abi/4.0>, profile bwrap /usr/bin/bwrap flags=(unconfined) { userns, }" | sudo tee /etc/apparmor.d/bwrap && sudo apparmor_parser -r /etc/apparmor.d/bwrap';

const TURNED_OFF = 'user namespaces are turned off';
const KERNEL_SETTINGS = [
  { name: 'kernel.unprivileged_userns_clone', blocked: '0', allowed: '1', cause: TURNED_OFF },
  { name: 'user.max_user_namespaces', blocked: '0', allowed: '15000', cause: TURNED_OFF },
];

function thisMachine(): Machine {
  const read = (path: string): string | undefined => (existsSync(path) ? readFileSync(path, 'utf8').trim() : undefined);
  return { platform: process.platform, env: process.env, read };
}

const kernelSettingPath = (name: string): string => `/proc/sys/${name.replace('.', '/')}`;

function causeAndRemedy(probeError: string | undefined, { platform, env, read }: Machine): string {
  if (platform !== 'linux' && platform !== 'darwin') return `fak has none for ${platform}. Use Linux, WSL 2 or macOS.`;
  if (probeError === undefined) {
    return "bubblewrap is not installed. Install it with `sudo apt install bubblewrap`, or your system's equivalent.";
  }
  const detail = `(${oneLine(probeError)})`;
  const agentVariable = env.CODEX_SANDBOX || env.CODEX_SANDBOX_NETWORK_DISABLED || env.SANDBOX_RUNTIME;
  if (agentVariable || read('/proc/1/comm') === 'bwrap') {
    return `fak was started inside another agent's sandbox, which allows no second one ${detail}. Start it from your own terminal, or let that agent run it outside its sandbox.`;
  }
  if (read('/.dockerenv') !== undefined || read('/run/.containerenv') !== undefined) {
    return `this container blocks user namespaces, as Docker does by default ${detail}. Start it with \`--security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined\`.`;
  }
  if (read(kernelSettingPath(APPARMOR_SETTING)) === '1') {
    return `AppArmor blocks user namespaces, as on stock Ubuntu 24.04 ${detail}. Install the package bubblewrap and allow them for it with \`${ALLOW_BUBBLEWRAP}\`, or for all programs until the next boot with \`sudo sysctl -w ${APPARMOR_SETTING}=0\`.`;
  }
  for (const { name, blocked, allowed, cause } of KERNEL_SETTINGS) {
    if (read(kernelSettingPath(name)) !== blocked) continue;
    return `${cause} ${detail}. Allow them with \`sudo sysctl -w ${name}=${allowed}\`.`;
  }
  if (platform === 'darwin') return `Seatbelt did not start ${detail}. Start fak outside any other sandbox.`;
  return `bubblewrap did not start ${detail}. It needs user namespaces: allow them, or start fak outside the container or sandbox that blocks them.`;
}

/** Why an agent's own sandbox does not start inside ours, and what to do about it. */
export function explainNoNesting(probeError: string, machine: Machine = thisMachine()): string {
  const reason =
    machine.read(RESTRICTING_PROFILE) === undefined
      ? causeAndRemedy(probeError, machine)
      : `AppArmor's profile for bubblewrap forbids it, as on Ubuntu 25.04 and later (${oneLine(probeError)}). Replace the profile with \`${DISABLE_PROFILE} && ${ALLOW_BUBBLEWRAP}\`.`;
  return `No second sandbox starts inside fak's: ${reason} ${UNCONFINED}`;
}

/** Why no sandbox works, and what to do about it. `probeError` is what the probe printed, if there was one to run. */
export function explainNoSandbox(probeError: string | undefined, machine: Machine = thisMachine()): string {
  return `No sandbox works here: ${causeAndRemedy(probeError, machine)} ${UNCONFINED}`;
}
