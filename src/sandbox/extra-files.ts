import type { SandboxCommand } from './contract.ts';

/** Unlike `cp`, `tar` replaces a link that stands in a file's place, and does not write through it. */
const copyThenRun = (flags: string): string =>
  `(cd "$0" && find . ! -type d | tar -cf - -T -) | tar -${flags}f - || exit 126; exec "$@"`;

/**
 * The same command, with the files of `directory` put into its tree first. That happens inside the sandbox. Unless they
 * keep their times, they are newer than anything that was built before, even within the same second.
 */
export function withExtraFiles(
  command: SandboxCommand,
  directory: string,
  canMount: boolean,
  { keepTimes = false } = {},
): SandboxCommand {
  const { argv, place } = command;
  const target = canMount ? '/run/fak-extra-files' : directory;
  return {
    ...command,
    argv: ['/bin/sh', '-c', copyThenRun(keepTimes ? 'xo' : 'xom'), target, ...argv],
    place: { ...place, mounts: [...place.mounts, { kind: 'bind', source: directory, target, writable: false }] },
  };
}
