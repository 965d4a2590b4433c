import { isUtf8 } from 'node:buffer';
import { lstatSync, readFileSync, realpathSync, statSync, writeFileSync } from 'node:fs';
import { basename, join, relative } from 'node:path';
import type { Mount, Place } from '../sandbox/contract.ts';
import { agentHomes, EMPTIED, hiddenByDefault, realPaths, withinAny } from '../sandbox/hidden.ts';
import { FakError, usageError } from '../support/errors.ts';
import { isWithin, privateDirectory } from '../support/files.ts';
import { bullets, quoted, section } from '../support/prompt-layout.ts';
import { isNamedLikeSecret } from '../support/secret-names.ts';
import { describeSystemError } from '../support/system-error.ts';
import { oneLine } from '../support/text.ts';
import { parentsOf } from '../workspace/file-names.ts';

const MAX_FILES = 20;
const MAX_MEGABYTES = { file: 50, image: 10 };
/** How many bytes of text all attachments together may put in a brief. */
const MAX_INLINED = 8000;
/** The kinds of image that both agents take, by how their files begin. */
const IMAGE_STARTS = {
  'image/png': /^\x89PNG\r\n/,
  'image/jpeg': /^\xff\xd8\xff/,
  'image/gif': /^GIF8[79]a/,
  'image/webp': /^RIFF.{4}WEBP/s,
};

export interface Attachment {
  /** Absolute, as the user gave it. */
  path: string;
  /** The same with links resolved. */
  realPath: string;
  /** Its name in the directory of the run's copies. */
  copy: string;
  /** Only for an image. */
  mediaType?: string;
  /** Only for a text that is short enough for the brief. */
  text?: string;
}

function readAttachment(path: string): { content: Buffer; mediaType?: string } {
  const refuse = (why: string): Error => usageError(`--attach ${oneLine(path, 1000)}: ${why}`);
  const assertSize = (bytes: number, kind: keyof typeof MAX_MEGABYTES, remedy: string): void => {
    if (bytes > MAX_MEGABYTES[kind] * 2 ** 20) throw refuse(`the ${kind} is over ${MAX_MEGABYTES[kind]} MB; ${remedy}`);
  };
  try {
    const stats = statSync(path);
    if (stats.isDirectory()) throw refuse('it is a directory; attach its files, or use --allow-read');
    if (!stats.isFile()) throw refuse('it is not a regular file; save it to one first');
    assertSize(stats.size, 'file', 'attach a part of it, or use --allow-read');
    const content = readFileSync(path);
    const [mediaType] =
      Object.entries(IMAGE_STARTS).find(([, start]) => start.test(content.toString('latin1', 0, 12))) ?? [];
    if (mediaType) assertSize(content.length, 'image', 'scale it down');
    return { content, mediaType };
  } catch (error) {
    throw error instanceof FakError ? error : refuse(describeSystemError(error));
  }
}

/** Copies the user's files to `copies`, or refuses one that cannot be attached. */
export function copyAttachments(paths: readonly string[], copies: string): Attachment[] {
  if (paths.length > MAX_FILES)
    throw usageError(`--attach takes at most ${MAX_FILES} files; for a directory of them, use --allow-read`);
  let room = MAX_INLINED;
  return paths.map((path, at) => {
    const { content, mediaType } = readAttachment(path);
    // Codex splits the path of an image at each comma.
    const copy = `${at + 1}-${basename(path)
      .replace(/[^\w.-]/g, '_')
      .slice(-100)}`;
    writeFileSync(join(privateDirectory(copies), copy), content, { mode: 0o600 });
    const isText = !mediaType && isUtf8(content) && !content.includes(0);
    const isInlined = isText && content.length <= room && !isNamedLikeSecret(path);
    if (isInlined) room -= content.length;
    return {
      path,
      realPath: realpathSync.native(path),
      copy,
      mediaType,
      text: isInlined ? content.toString() : undefined,
    };
  });
}

/** A worker's own file must stay in sight, and no link of its making may steer a mount. */
function isFreeIn(layer: string, name: string): boolean {
  const statsOf = (each: string) => lstatSync(join(layer, each), { throwIfNoEntry: false });
  try {
    if (parentsOf(name).some((parent) => statsOf(parent)?.isDirectory() === false)) return false;
    // An earlier turn leaves its mount point behind as an empty file.
    const stats = statsOf(name);
    return !stats || (stats.isFile() && stats.size === 0);
  } catch {
    // The worker has closed a directory on the way.
    return false;
  }
}

function isFreeInWorkspace(path: string, { cwd, mounts }: Place): boolean {
  const [workspace, inner] = mounts.filter(({ target }) => isWithin(target, cwd) && isWithin(path, target));
  if (!workspace || inner) return false;
  const layers =
    workspace.kind === 'bind' ? [workspace.source] : [...workspace.lower, workspace.upper?.files ?? []].flat();
  return layers.every((layer) => isFreeIn(layer, relative(cwd, path)));
}

/** A mount needs a file to cover, or a directory in which the sandbox can make one. */
function canMountAt(path: string, place: Place): boolean {
  const { readable, links } = place.userFiles;
  if (isWithin(path, place.cwd)) return isFreeInWorkspace(path, place);
  const taken = [
    ...agentHomes(),
    ...place.hidden,
    ...place.mounts.map(({ target }) => target),
    ...links.map(([link]) => link),
  ];
  if (withinAny(path, taken)) return false;
  if (withinAny(path, [...EMPTIED, ...hiddenByDefault()]) && !withinAny(path, readable)) return true;
  return realPaths([path])[0] === path && statSync(path).isFile();
}

/** Mounts that show each copy at its file's own path, wherever that can be done. */
export function attachmentMounts(attachments: readonly Attachment[], copies: string, place: Place): Mount[] {
  return attachments.flatMap(({ path, realPath, copy }) =>
    [...new Set([path, realPath])]
      .filter((target) => canMountAt(target, place))
      .map((target): Mount => ({ kind: 'bind', source: join(copies, copy), target, writable: false })),
  );
}

/** `copies` is where the agent sees the run's copied files. */
export function attachmentsPart(attachments: readonly Attachment[], copies: string): ReturnType<typeof section> {
  const lines = attachments.map(({ path, copy }) => `${oneLine(path, 1000)}, with a copy at ${join(copies, copy)}`);
  return section(
    'Files that the user attached',
    bullets(lines),
    ...attachments.map(({ path, text }) => text && quoted(oneLine(path, 1000), text)),
  );
}
