import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { outermost } from '../../sandbox/hidden.ts';
import { unlessMissing } from '../../support/errors.ts';
import { isWithin } from '../../support/files.ts';

const GLOB_CHARACTERS = /[*?[\]]/g;

/** Codex takes a path with these characters for a pattern. So it gets one that matches the path and all below it. */
function asRules(path: string): string[] {
  const pattern = path.replace(GLOB_CHARACTERS, '?');
  return path.search(GLOB_CHARACTERS) < 0 ? [path] : [pattern, `${pattern}/**`];
}

function pathsAround(path: string, open: string[]): string[] {
  if (open.includes(path)) return [];
  if (!open.some((each) => isWithin(each, path))) return [path];
  const entries = unlessMissing(() => readdirSync(path, { withFileTypes: true })) ?? [];
  // A link hides nothing itself, and to deny one would deny its target.
  return entries.filter((entry) => !entry.isSymbolicLink()).flatMap(({ name }) => pathsAround(join(path, name), open));
}

/**
 * The paths to deny on macOS, to hide all of `hidden` but the `open` paths in it. There Codex also refuses to `stat` a
 * denied directory, while node and git `stat` every parent of a file. So the parents stay, and their other entries go.
 */
export function denialsAround(hidden: string[], open: string[]): string[] {
  return outermost(hidden.flatMap((path) => pathsAround(path, open))).flatMap(asRules);
}
