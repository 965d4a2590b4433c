/**
 * How git shows the work to a check. `changed`: staged on top of the base, as in the user's shell before a commit.
 * `committed`: as HEAD. The others: as HEAD, with an empty file staged beside each changed one. That file has a name that
 * no linter picks up, or the changed file's ending, so that a linter which gets every name can read it.
 */
export type GitView = 'changed' | 'committed' | 'with_unknown_files' | 'with_similar_files';

export const GIT_TRACE_FILE = 'git.trace';

/** `rename` is a command of sed's, which makes the new file's path from a changed file's. */
const stageEmptyFiles = (rename: string): string =>
  [
    '{ echo root; git -c core.quotePath=false diff --name-only --diff-filter=d "$0" HEAD; }',
    `sed -E '${rename}'`,
    'sort -u',
    'while IFS= read -r file; do true > "$file" && printf "%s\\n" "$file"; done',
    'git update-index --add --stdin',
  ].join(' | ');

const SHELL_LINES: Record<GitView, string> = {
  changed: `echo "$0" > .git/HEAD && export GIT_TRACE2_BRIEF=1 GIT_TRACE2="$FAK_REPORTS/${GIT_TRACE_FILE}"`,
  committed: '',
  with_unknown_files: stageEmptyFiles('s,[^/]*$,.fak-probe,'),
  with_similar_files: stageEmptyFiles('s,[^/.]*((\\.[^/.]+)*)$,fak_probe\\1,'),
};

/** Words to put before a check's command line. They run inside the sandbox, since a setup may have tampered with `.git`. */
export function gitViewPrefix(view: GitView, baseCommit: string): string[] {
  const line = SHELL_LINES[view];
  return line ? ['/bin/sh', '-c', `${line} || exit 126; exec "$@"`, baseCommit] : [];
}

export interface GitQuestions {
  /** It compared the files with HEAD for an exit code, as `git diff --exit-code HEAD` does. */
  demandsCleanTree: boolean;
  /** It listed changes, to check them or to complain of them. */
  listsChanges: boolean;
  /** It asked what the latest commits changed, as `git diff main...HEAD` does. */
  readsCommits: boolean;
}

/** What a check asked of git, from git's own trace. */
export function gitQuestionsIn(trace: string): GitQuestions {
  const calls = trace.split('\n').filter((line) => line.startsWith('start '));
  const diffs = calls.filter((call) => / diff(-index|-tree)? /.test(`${call} `));
  return {
    demandsCleanTree: diffs.some(
      (call) => / --(exit-code|quiet)\b/.test(call) && / (HEAD|--cached|--staged)( |$)/.test(call),
    ),
    listsChanges: diffs.length > 0 || calls.some((call) => / (status|describe)( |$)/.test(call)),
    readsCommits: diffs.some((call) => /\.\.|HEAD[~^]|\S+ HEAD( |$)/.test(call.replace(/^.* diff\S*| -\S+/g, ''))),
  };
}
