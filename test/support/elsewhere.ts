import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { packageFile } from '../../src/support/installation.ts';

const UNSHARE = ['--user', '--map-root-user', '--mount', '--pid', '--fork', '--mount-proc', '--kill-child'];

export const canUnshare = spawnSync('unshare', [...UNSHARE, 'true']).status === 0;

/**
 * Starts a container: another process table, in which the repository is also at another path. Its cache is its own,
 * unless `sharedCache`. `prepare` is a script that runs in it first. `stop` kills all that runs in it.
 */
export async function startContainer(world, { sharedCache = false, prepare = '' } = {}) {
  const repo = world.sh('mktemp -d "$HOME/../workspace-XXX"');
  const script = `mount --bind . "$0"\n${prepare}\necho ready; while read -r _; do :; done`;
  const init = world.start('unshare', [...UNSHARE, 'sh', '-ec', script, repo], { stdio: 'pipe' });
  await once(init.child.stdout, 'data');
  const [user, mount, pid] = ['user', 'mnt', 'pid_for_children'].map((name) => `/proc/${init.child.pid}/ns/${name}`);
  const enter = [`--user=${user}`, `--mount=${mount}`, `--pid=${pid}`, '--preserve-credentials'];
  const env = sharedCache ? {} : { XDG_CACHE_HOME: `${repo}-cache` };
  const start = (...argv) =>
    world.start('nsenter', [...enter, 'sh', '-c', 'cd "$0" && exec "$@"', repo, ...argv.flat()], { env });
  const fak = (...args) => start(process.execPath, packageFile('bin/fak.js'), ...args);
  return {
    start,
    fak,
    ultracode: (...args) => fak('ultracode', ...args),
    launch: (task, ...flags) => fak('ultracode', '--task', world.taskFile(task), '--launch', '--json', ...flags),
    status: async () => (await fak('ultracode', 'status', '--json')).json,
    async stop() {
      init.child.stdin.end();
      await init;
    },
  };
}

/** Puts a script in place of a program, for all that the world starts from now on. */
export function replaceProgram(world, name, script) {
  world.write({ [`../bin/${name}`]: `#!/bin/sh\n${script}\n` });
  world.sh(`chmod +x ../bin/${name}`);
  world.env.PATH = `${world.root}/bin:${world.env.PATH}`;
}
