import { lstatSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { TestReport } from '../runners/report.ts';
import type { SandboxCommand } from '../sandbox/contract.ts';
import { isWithin, readIfThere } from '../support/files.ts';
import { nameToBytes } from '../workspace/file-names.ts';

// An overlay refuses to rename a directory of a lower layer, and only root could mount one that does not. So a command
// that meets the refusal runs again in a tree whose directories were all copied up first.

const REFUSED_RENAME = /\bEXDEV\b|cross-device link/i;

/** `mv` copies what it cannot rename. `$0` lists the mount points, which cannot move, and nor can their parents. */
const COPY_UP_THEN_RUN = `copy_up() {
  for entry in "$1"/* "$1"/.[!.]* "$1"/..?*; do
    [ -d "$entry" ] && [ ! -L "$entry" ] && [ "$entry" != ./.git ] || continue
    case $0 in
    *"//$entry/"*) copy_up "$entry" ;;
    *) mv -T "$entry" "$1/.fak-moved" && mv -T "$1/.fak-moved" "$entry" || exit 126 ;;
    esac
  done
}
copy_up .
exec "$@"`;

/** Whether a check that ran on an overlay tells of a refused rename, in its log or in its tests' reports. */
export function metRefusedRename({ place, logPath }: SandboxCommand, reports: TestReport[]): boolean {
  const onOverlay = place.mounts.some(({ kind, target }) => kind === 'overlay' && target === place.cwd);
  return onOverlay && [readIfThere(logPath) ?? '', JSON.stringify(reports)].some((text) => REFUSED_RENAME.test(text));
}

/** The same command, after a step that makes the directories of its workspace ones that can be renamed. */
export function withRenamableDirectories(command: SandboxCommand): SandboxCommand {
  const { cwd, mounts } = command.place;
  const inside = mounts.filter(({ target }) => isWithin(target, cwd));
  const mountPoints = inside.map(({ target }) => `//./${relative(cwd, target)}/`).join('');
  return { ...command, argv: ['/bin/sh', '-c', COPY_UP_THEN_RUN, mountPoints, ...command.argv] };
}

/** Of the files in an upper layer, those that were not merely copied up: a copy keeps the time of its original. */
export function modifiedSince(time: number, files: string, paths: string[]): string[] {
  return paths.filter(
    (path) => (lstatSync(nameToBytes(join(files, path)), { throwIfNoEntry: false })?.mtimeMs ?? 0) >= time,
  );
}
