import { existsSync, readFileSync } from 'node:fs';
import { oneLine } from '../support/text.ts';

/** What is known of a machine on which no sandbox starts. */
export interface Machine {
  platform: NodeJS.Platform;
  env: NodeJS.ProcessEnv;
  /** The trimmed text of a file, if it is there. */
  read: (path: string) => string | undefined;
}

const UNCONFINED = 'Or pass --no-sandbox, which runs agents and checks with all your rights.';

function thisMachine(): Machine {
  const read = (path: string): string | undefined => (existsSync(path) ? readFileSync(path, 'utf8').trim() : undefined);
  return { platform: process.platform, env: process.env, read };
}

function causeAndRemedy(fault: string | undefined, { platform, env, read }: Machine): string {
  if (platform !== 'linux' && platform !== 'darwin') return `fak has none for ${platform}. Use Linux, WSL 2 or macOS.`;
  if (fault === undefined) {
    return "bubblewrap is not installed. Install it with `sudo apt install bubblewrap`, or your system's equivalent.";
  }
  const said = `(${oneLine(fault)})`;
  if (
    env.CODEX_SANDBOX ||
    env.CODEX_SANDBOX_NETWORK_DISABLED ||
    env.SANDBOX_RUNTIME ||
    read('/proc/1/comm') === 'bwrap'
  ) {
    return `fak was started inside another agent's sandbox, which allows no second one ${said}. Start it from your own terminal, or let that agent run it outside its sandbox.`;
  }
  if (read('/.dockerenv') !== undefined || read('/run/.containerenv') !== undefined) {
    return `this container blocks user namespaces, as Docker does by default ${said}. Start it with \`--security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined\`.`;
  }
  const blocking = [
    [
      'kernel.apparmor_restrict_unprivileged_userns',
      '1',
      '0',
      'AppArmor blocks user namespaces, as on stock Ubuntu 24.04',
    ],
    ['kernel.unprivileged_userns_clone', '0', '1', 'user namespaces are turned off'],
    ['user.max_user_namespaces', '0', '15000', 'user namespaces are turned off'],
  ].find(([name = '', blocked]) => read(`/proc/sys/${name.replace('.', '/')}`) === blocked);
  if (blocking) {
    const [name, , allowed, cause] = blocking;
    return `${cause} ${said}. Allow them with \`sudo sysctl -w ${name}=${allowed}\`.`;
  }
  if (platform === 'darwin') return `Seatbelt did not start ${said}. Start fak outside any other sandbox.`;
  return `bubblewrap did not start ${said}. It needs user namespaces: allow them, or start fak outside the container or sandbox that blocks them.`;
}

/** Why no sandbox works, and what to do about it. `fault` is what the probe printed, if there was one to run. */
export function explainNoSandbox(fault: string | undefined, machine: Machine = thisMachine()): string {
  return `No sandbox works here: ${causeAndRemedy(fault, machine)} ${UNCONFINED}`;
}
