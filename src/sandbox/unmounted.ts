import { startReaper } from '../process/reaper.ts';
import { supervise } from '../process/supervise.ts';
import { privateDirectory } from '../support/files.ts';
import type { Sandbox, SandboxCommand, SandboxOptions } from './contract.ts';
import { confinedEnvironment } from './environment.ts';

/** A sandbox with no namespaces: commands run at the workspace's own path, behind the words that `confine` gives. */
export function unmountedSandbox(
  kind: Sandbox['kind'],
  confine: (job: SandboxCommand) => string[],
  options: SandboxOptions,
): Sandbox {
  const reaper = startReaper();
  const environment: Sandbox['environment'] = ({ cache, temp, adapt }, network) =>
    confinedEnvironment({ cache, temp, adapt, online: network === 'open' || kind === 'none', extra: options.env });
  return {
    kind,
    cleanupProcesses: [reaper.process],
    environment,
    run(job) {
      for (const directory of [job.place.cache, job.place.temp]) privateDirectory(directory);
      const env = { ...environment(job.place, job.network), ...job.env };
      return supervise(reaper.track({ argv: [...confine(job), ...job.argv], cwd: job.place.cwd, env }), job);
    },
    close() {},
  };
}
