import { mkdtempSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { startReaper } from '../process/reaper.ts';
import { supervise } from '../process/supervise.ts';
import { exclusiveDirectory, privateDirectory, removeTrees } from '../support/files.ts';
import type { Sandbox, SandboxCommand, SandboxOptions } from './contract.ts';
import { confinedEnvironment } from './environment.ts';
import { defaultLimits, groupUsage, watchUsage } from './limits.ts';

/** A socket's path may have only 104 bytes, so `$TMPDIR` has to be short. The usual one of macOS takes half of that. */
function openTempRoot(): string {
  const shared = process.platform === 'darwin' ? '/tmp' : tmpdir();
  const parent = exclusiveDirectory(realpathSync.native(shared), 'fak-tmp', 'Have its owner remove it.');
  return mkdtempSync(`${parent}/`);
}

/** A sandbox with no namespaces: commands run at the workspace's own path, after the prefix that `confine` gives. */
export function unmountedSandbox(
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
