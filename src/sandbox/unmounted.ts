import { mkdtempSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { startReaper } from '../process/reaper.ts';
import { supervise } from '../process/supervise.ts';
import { FakError } from '../support/errors.ts';
import { capture } from '../support/exec.ts';
import { exclusiveDirectory, privateDirectory, removeTrees } from '../support/files.ts';
import type { Sandbox, SandboxCommand, SandboxOptions } from './contract.ts';
import { explainNoSandbox, NO_OP } from './diagnosis.ts';
import { confinedEnvironment } from './environment.ts';
import { defaultLimits, groupUsage, watchUsage } from './limits.ts';
import { listeningPorts, seatbeltPrefix } from './seatbelt.ts';

/** A socket's path may have only 104 bytes, so `$TMPDIR` has to be short. The usual one of macOS takes half of that. */
function openTempRoot(): string {
  const shared = process.platform === 'darwin' ? '/tmp' : tmpdir();
  const parent = exclusiveDirectory(realpathSync.native(shared), 'fak-tmp', 'Have its owner remove it.');
  return mkdtempSync(`${parent}/`);
}

/** A sandbox with no namespaces: commands run at the workspace's own path, after the prefix that `confine` gives. */
function unmountedSandbox(
  kind: Sandbox['kind'],
  confine: (command: SandboxCommand) => string[],
  options: SandboxOptions,
): Sandbox {
  const tempRoot = openTempRoot();
  const reaper = startReaper();
  const { limits = defaultLimits() } = options;
  const environment: Sandbox['environment'] = (place, network) =>
    confinedEnvironment({ ...place, online: network === 'open' || kind === 'none', extra: options.env });
  return {
    kind,
    tempRoot,
    cleanupProcesses: [reaper.process],
    environment,
    run(command) {
      privateDirectory(command.place.temp);
      const env = { ...environment(command.place, command.network), ...command.env };
      const tree = reaper.track({ argv: [...confine(command), ...command.argv], cwd: command.place.cwd, env });
      if (kind === 'seatbelt')
        tree.limit = ({ pid = 0 }, onExcess) => watchUsage(() => groupUsage(pid), limits, onExcess);
      return supervise(tree, command);
    },
    close() {
      reaper.close();
      void removeTrees([tempRoot], { background: true });
    },
  };
}

export const openUnconfined = (options: SandboxOptions): Sandbox => unmountedSandbox('none', () => [], options);

export async function openSeatbelt(options: SandboxOptions): Promise<Sandbox> {
  const scratch = privateDirectory(options.scratch);
  const userFiles = { readable: [], links: [], secrets: [] };
  const place = { cwd: scratch, mounts: [], hidden: [], userFiles, cache: scratch, temp: scratch };
  const listening = listeningPorts((await capture(['/usr/sbin/netstat', '-an', '-p', 'tcp'])).stdout.toString());
  const closedPorts = listening.filter((port) => !options.ports.includes(port));
  const { code, stderr } = await capture([...seatbeltPrefix({ place, network: 'closed' }, closedPorts), ...NO_OP]);
  if (code !== 0) throw new FakError(explainNoSandbox(stderr));
  return unmountedSandbox('seatbelt', (command) => seatbeltPrefix(command, closedPorts), options);
}
