import type { SandboxCommand } from './contract.ts';

/** Unlike `cp`, `tar` replaces a link that stands in a file's place, and does not write through it. */
const COPY_THEN_RUN = '(cd "$0" && find . ! -type d | tar -cf - -T -) | tar -xof - || exit 126; exec "$@"';

/** The same command, with the files of `directory` put into its tree first. That happens inside the sandbox. */
export function withExtraFiles(command: SandboxCommand, directory: string, canMount: boolean): SandboxCommand {
  const { argv, place } = command;
  const target = canMount ? '/run/fak-extra-files' : directory;
  return {
    ...command,
    argv: ['/bin/sh', '-c', COPY_THEN_RUN, target, ...argv],
    place: { ...place, mounts: [...place.mounts, { kind: 'bind', source: directory, target, writable: false }] },
  };
}
