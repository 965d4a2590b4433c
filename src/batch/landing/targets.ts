import type { Landing } from '../../journal/landing-records.ts';
import { showLanded } from '../../status/landing.ts';
import { usageError } from '../../support/errors.ts';
import { oneLine } from '../../support/text.ts';
import { gitAnswer, type Repository } from '../../workspace/git/git.ts';
import { resolveCommit } from '../../workspace/git/repository.ts';
import { assertNothingInTheWay, fastForward } from '../../workspace/result/fast-forward.ts';
import { HEADS } from '../../workspace/result/publish.ts';
import type { Range } from '../../workspace/result/replay.ts';

/** Where results go: a branch of the user's, or one on their remote that a pull request offers. */
export interface Target {
  /** The remote branch, for a pull request. */
  pushedTo?: string;
  /** The commit that the work has to go on top of now. */
  tip(): Promise<string>;
  /** Throws if the move to this tree is bound to fail, so that nothing is spent on it. */
  assertReachable(range: Range): Promise<void>;
  /** False if the tip is no longer `from`. */
  advance(range: Range): Promise<boolean>;
  /** What to say of a result that the target holds now, as these commits. */
  describe(range: Range): Promise<Pick<Landing, 'reason' | 'next' | 'landed' | 'pull_request'>>;
}

export async function branchTarget(
  repository: Repository,
  { onto, reason, scratch }: { onto: string; reason: string; scratch: string },
): Promise<Target> {
  const missing = usageError(`There is no branch ${oneLine(onto)}. Name one of yours with --onto.`);
  // One branch may be another name for a second.
  const ref = await gitAnswer(repository, 'rev-parse', '--verify', '--quiet', '--symbolic-full-name', HEADS + onto);
  if (!ref?.startsWith(HEADS)) throw missing;
  return {
    async tip() {
      const tip = await resolveCommit(repository, ref);
      if (!tip) throw missing;
      return tip;
    },
    assertReachable: (range) => assertNothingInTheWay(repository, ref, range, scratch),
    advance: (range) => fastForward(repository, { ...range, ref, reason, scratch }),
    describe: async ({ from, to: commit }) => ({
      reason: from === commit ? `${onto} has all of its changes already.` : `It is on ${onto}.`,
      next: from === commit ? { action: 'list' } : showLanded(from, commit),
      landed: { onto, commit },
    }),
  };
}
