import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { commandMayHoldKey } from '../../sandbox/credentials.ts';
import { shortDigest } from '../../support/digest.ts';
import { objectId } from '../git/blobs.ts';
import { blobId, contentOf, filtersAt, hasPerFileFilter } from '../git/filtered-files.ts';
import { commandsOf, type Filter, isPerFile } from '../git/filters.ts';
import type { Repository } from '../git/git.ts';
import { quotedForGit } from '../git/quoting.ts';
import type { Snapshot } from '../git/snapshot.ts';

// A workspace gets no key. It gets what each filter made of the files that are checked out, which it can read anyway.
const ANSWERS = 'fak/filters';

/** `$1` is `clean` or `smudge`, `$2` is the directory of the filter's answers, and `users_command` is the real one. */
const SCRIPT = `input=$(mktemp "\${TMPDIR:-/tmp}/filter.XXXXXX") || exit
trap 'rm -f "$input" "$input.out"' EXIT
cat > "$input"
answer=$2/$1-$(git hash-object --no-filters "$input")
if [ -e "$answer" ] && [ "$1" = clean ]; then git cat-file blob "$(cat "$answer")"
elif [ -e "$answer" ]; then cat "$answer"
elif users_command < "$input" > "$input.out" 2> /dev/null; then cat "$input.out"
else
  [ "$1" = clean ] || echo "warning: a filter cannot run in this workspace, so this version is as git stores it" >&2
  cat "$input"
fi
`;

function scriptCall({ name, ...commands }: Filter, kind: 'clean' | 'smudge'): string {
  const command = commands[kind] || 'cat';
  return `users_command() (${commandMayHoldKey(command) ? 'false' : ` ${command}`}
); answers=$(git rev-parse --git-common-dir)/${ANSWERS}; set -- ${kind} "$answers/${shortDigest(name)}"; . "$answers/script"`;
}

/** The part of a workspace's git config that defines the user's filters. */
export function filterConfig(filters: readonly Filter[]): string {
  const sections = filters.map((filter) => {
    const name = quotedForGit(filter.name);
    const settings = isPerFile(filter)
      ? (['clean', 'smudge'] as const).map((kind) => [kind, scriptCall(filter, kind)] as const)
      : commandsOf(filter).filter(([, command]) => !commandMayHoldKey(command));
    const lines = settings.map(([kind, command]) => `${kind}=${quotedForGit(command)}\n`).join('');
    // With this, a diff driver that is named after the filter shows the file as it is checked out.
    return `[filter ${name}]\n${lines}${isPerFile(filter) ? `[diff ${name}]\ntextconv=cat\n` : ''}`;
  });
  return `${sections.join('')}[lfs]\nskipDownloadErrors=true\n`;
}

export interface CheckedOutFiles {
  repository: Repository;
  snapshot: Snapshot;
  /** A tree in which nothing has run yet, and our index of it. */
  files: string;
  index: string;
}

async function addAnswers({ repository, snapshot, files, index }: CheckedOutFiles, paths: string[]): Promise<void> {
  for (const [path, { name }] of await filtersAt(repository, paths, { index })) {
    const content = contentOf(files, path);
    if (!content) continue;
    const stored = objectId(snapshot.entry(path) ?? '');
    const answers = join(files, '.git', ANSWERS, shortDigest(name));
    mkdirSync(answers, { recursive: true });
    writeFileSync(join(answers, `smudge-${stored}`), content);
    writeFileSync(join(answers, `clean-${blobId(content, stored)}`), stored);
  }
}

/** Records both forms of each filtered file of the base, in place of those of an earlier run. */
export async function recordFilteredBase(checkout: CheckedOutFiles): Promise<void> {
  const directory = join(checkout.files, '.git', ANSWERS);
  rmSync(directory, { recursive: true, force: true });
  if (!(await hasPerFileFilter(checkout.repository))) return;
  mkdirSync(directory, { recursive: true });
  writeFileSync(join(directory, 'script'), SCRIPT);
  await addAnswers(checkout, checkout.snapshot.filesAtOrUnder(''));
}

/** Adds the files in which a tree differs from the base. */
export async function recordFilteredChanges(checkout: CheckedOutFiles): Promise<void> {
  const changed = checkout.snapshot.changesFromBase().flatMap(({ path, after }) => (after ? path : []));
  if (await hasPerFileFilter(checkout.repository)) await addAnswers(checkout, changed);
}
