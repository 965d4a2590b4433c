import { mayLackInstall, treeToCheck, unmetBy } from '../verify/dependencies.ts';
import type { Rejection } from '../verify/records.ts';
import type { Submission } from '../verify/submission.ts';
import type { Verifier } from '../verify/verifier.ts';

const isFailure = ({ reason, advisory }: Rejection): boolean => reason === 'check_failed' && !advisory;

/**
 * A worker that cannot install a package is told to declare it. If a check then fails, only the user can help: a repair
 * could do no more than copy the package or fake it. So such a rejection is final until the package is installed.
 */
export async function sparingUninstalled(
  verifier: Verifier,
  submissions: readonly Submission[],
  rejections: readonly Rejection[],
): Promise<Rejection[]> {
  if (!rejections.some(isFailure)) return [...rejections];
  const unmet = await unmetBy(verifier, await treeToCheck(verifier, submissions), submissions, []);
  return rejections.map((rejection) => {
    const installHelps =
      isFailure(rejection) && mayLackInstall(unmet.get(rejection.assignment) ?? [], verifier.settings);
    return installHelps ? { ...rejection, final: true } : rejection;
  });
}

/** No other failure of a check is final. */
export const isForWantOfInstall = (rejection: Rejection): boolean => isFailure(rejection) && rejection.final === true;
