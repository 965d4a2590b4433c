/**
 * How git shows the work to a check. `changed`: staged on top of the base, as in the user's shell before a commit.
 * `committed`: as HEAD. `committed_and_dirty`: as HEAD, with one more file staged, which no tool could object to.
 */
export type GitView = 'changed' | 'committed' | 'committed_and_dirty';

export const GIT_TRACE_FILE = 'git.trace';

const SHELL_LINES: Record<GitView, string> = {
  changed: `echo "$0" > .git/HEAD && export GIT_TRACE2_BRIEF=1 GIT_TRACE2="$FAK_REPORTS/${GIT_TRACE_FILE}"`,
  committed: '',
  committed_and_dirty: ': > .fak-probe && git add -f .fak-probe',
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
