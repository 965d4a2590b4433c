import { statSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, relative, resolve } from 'node:path';
import type { Settings } from '../plan/settings.ts';
import type { Task } from '../plan/task.ts';
import { AllowList } from '../sandbox/allow-list.ts';
import { agentHomes, EMPTIED, hiddenByDefault, realPaths, withinAny } from '../sandbox/hidden.ts';
import { isWithin } from '../support/files.ts';
import { listed, oneLine } from '../support/text.ts';
import type { Warning } from '../support/warning.ts';
import { isAtOrUnder } from '../workspace/file-names.ts';
import type { CheckoutStatus } from '../workspace/git/checkout-status.ts';
import type { Repository } from '../workspace/git/git.ts';
import { userDirectories } from '../workspace/git/repository.ts';
import type { Snapshot } from '../workspace/git/snapshot.ts';
import { findIncluded } from '../workspace/trees/included.ts';

/** A word, a phrase in quotes, and a full path with spaces in it up to its extension, as screenshots have. */
const SPELLINGS = [
  /((?:\\ |[^\s"'`<>()[\]{}|*=,;“”‘’])+)/g,
  /(?<=["'`“‘])([^"'`”’\n]{1,300})(?=["'`”’])/g,
  /(?<![^\s"'`(])(~?\/[^\n]{1,300}?\.[a-z]\w{0,5})(?![\w/])/gi,
];
const MAX_PATH_LENGTH = 1024;

export interface Launched {
  repository: Repository;
  base: Snapshot;
  checkoutStatus: CheckoutStatus;
  settings: Settings;
  task: Task;
  /** Where the user launched. */
  directory: string;
}

/** A file that exists, as the task spells it and by its real path. */
interface Named {
  written: string;
  path: string;
}

/** Whatever in a text could be a path. */
function pathsIn(text: string): string[] {
  const words = SPELLINGS.flatMap((spelling) => [...text.matchAll(spelling)].map(([, word = '']) => word));
  const paths = words
    .filter((word) => word.length <= MAX_PATH_LENGTH)
    .map((word) => word.replace(/^(@|file:\/\/)|(:\d+|#L\d+|[.:!?]){1,4}$/g, '').replaceAll('\\ ', ' '));
  return [...new Set(paths)].filter((path) => /[./]/.test(path));
}

function namedFiles({ task, directory, repository, settings }: Launched): Named[] {
  const texts = [task.text, ...(task.assignments ?? []).map(({ text }) => text)];
  const known = realPaths([...(settings.attach ?? []), settings.holdout ?? [], join(repository.root, '.git')].flat());
  return pathsIn(texts.join('\n')).flatMap((written) => {
    const expanded = written.replace(/^(~|\$HOME)(?=\/)/, homedir);
    const [path] = realPaths([resolve(directory, expanded), resolve(repository.root, expanded)]);
    return path === undefined || withinAny(path, known) ? [] : [{ written, path }];
  });
}

/** A directory that git ignores is more often named as a place to write to, so only files count. */
async function notInWorkspaces(named: Named[], { repository, checkoutStatus, base }: Launched): Promise<Named[]> {
  const inner = ({ path }: Named): string => relative(repository.root, path);
  const absent = named.filter((each) => !base.has(inner(each)) && statSync(each.path).isFile());
  if (absent.length === 0) return [];
  const included = await findIncluded(repository, checkoutStatus, base);
  const provided = new Set([...included.map(({ path }) => path), ...base.submodules.keys()]);
  return absent.filter((each) => !isAtOrUnder(inner(each), provided));
}

function hiddenBySandbox(named: Named[], { repository, settings }: Launched): Named[] {
  if (named.length === 0 || !settings.sandbox) return [];
  const checkouts = userDirectories(repository);
  const allowList = new AllowList(checkouts);
  for (const path of settings.allow_read ?? []) allowList.addForUser(path);
  const { readable, secrets } = allowList.files();
  const alwaysHidden = [...secrets, ...checkouts, ...agentHomes()];
  const hidden = [...hiddenByDefault(), ...realPaths(EMPTIED)];
  const isHidden = (path: string): boolean =>
    withinAny(path, alwaysHidden) || (withinAny(path, hidden) && !withinAny(path, readable));
  // A mention of /tmp or of the home directory is about no file in particular.
  return named.filter(({ path }) => isHidden(path) && !hidden.includes(path) && !isWithin(repository.root, path));
}

/** Warns of the files that a task names and that its agents will not find. */
export async function unseenFileWarnings(request: Launched): Promise<Warning[]> {
  const named = namedFiles(request);
  const inRepository = named.filter(({ path }) => isWithin(path, request.repository.root));
  const outside = named.filter(({ path }) => !isWithin(path, request.repository.root));
  const warn = (files: Named[], remedy: string): Warning[] => {
    const names = listed(
      files.map(({ written }) => oneLine(written, 300)),
      20,
    );
    return files.length > 0
      ? [{ code: 'unseen_file', message: `The task names ${names}, which agents cannot see. ${remedy}` }]
      : [];
  };
  return [
    ...warn(hiddenBySandbox(outside, request), 'Give a file with --attach, or a directory with --allow-read.'),
    ...warn(
      await notInWorkspaces(inRepository, request),
      'Give a file with --attach or, if checks need it too, list it in .worktreeinclude.',
    ),
  ];
}
