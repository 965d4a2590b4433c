import { existsSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import type { Mount, Sandbox } from '../sandbox/contract.ts';
import { isWithin, privateDirectory } from '../support/files.ts';
import type { Warning } from '../support/warning.ts';
import { repositoryCache } from './cache/cache.ts';
import type { CheckoutStatus } from './git/checkout-status.ts';
import type { History } from './git/history.ts';
import { userDirectories } from './git/repository.ts';
import type { Snapshot } from './git/snapshot.ts';
import { checkOut } from './trees/checkout.ts';
import { copiedStore } from './trees/copied.ts';
import { WatchedStore } from './trees/damage.ts';
import { isSmall, type TreeStore } from './trees/file-tree.ts';
import { objectDirectories } from './trees/git-directory.ts';
import { activatedEnvironment, copyIncluded, type IncludedPath, isDirectory } from './trees/included.ts';
import { installedCopies, linkToSources } from './trees/installed-copies.ts';
import { overlayStore } from './trees/overlay.ts';
import { writeGitShim, writePythonShim } from './trees/shims.ts';
import { type Checkout, findSources } from './trees/sources.ts';

export interface WorkspacesOptions {
  history: History;
  /** The commit at which the user launched, where the base may be another. It alone says what commands are shown. */
  launchBase?: Snapshot;
  checkoutStatus: CheckoutStatus;
  sandbox: Sandbox;
  run: string;
  /** The number of the cached checkout that only this run uses. */
  checkout: number;
  scratch: string;
  /** Where the runs are stored. */
  home: string;
  hasSetup: boolean;
  /** The repository is another machine's, so its manifests cannot name a project of this one. */
  isLent?: boolean;
  /** Paths outside the repository that the user lets commands read. */
  allowRead?: string[];
  /** Says what a worker waits for before it can start, and is called with nothing when that is over. */
  onWait?: (what?: string) => void;
}

/** The cached checkout of a run's base, with the included paths. Every workspace of the run starts from it. */
export interface BaseCheckout {
  store: WatchedStore;
  included: IncludedPath[];
  /** The user's git and LFS objects, which git in a workspace reads. */
  objects: Mount[];
  warnings: Warning[];
}

/** Shows a checkout's objects as if its git directory were at `shownAt`. LFS looks for its own beside them. */
function objectMounts({ repository }: Checkout, shownAt: string): Mount[] {
  const show = (source: string, target: string): Mount => ({ kind: 'bind', source, target, writable: false });
  const lfs = join(repository.commonDir, 'lfs/objects');
  return [
    ...objectDirectories(repository).map((source, at) => show(source, at ? source : join(shownAt, 'objects'))),
    ...(existsSync(lfs) ? [show(lfs, join(shownAt, 'lfs/objects'))] : []),
  ];
}

export async function prepareBaseCheckout(options: WorkspacesOptions): Promise<BaseCheckout> {
  const { history, sandbox, scratch, hasSetup } = options;
  const { repository, base: snapshot } = history;
  const { withMounts } = sandbox;
  const atCheckoutPath = sandbox.kind === 'bubblewrap';
  const cache = privateDirectory(repositoryCache(repository));
  utimesSync(cache, new Date(), new Date());
  const base = privateDirectory(cache, 'checkouts', `${withMounts ? 'layered' : 'copied'}-${options.checkout}`);
  const { checkouts, included, warnings } = await findSources(repository, snapshot, options.checkoutStatus);

  const copiesIn = ({ source }: IncludedPath): Map<string, string> =>
    installedCopies(source, repository.root, snapshot);

  // An activated virtual environment is used in place, unless it may have to change or it lies in a hidden checkout.
  const activated = activatedEnvironment(repository);
  const isHidden = activated && userDirectories(repository).some((each) => isWithin(activated.source, each));
  if (activated && (hasSetup || isHidden || copiesIn(activated).size > 0)) included.push(activated);

  // A mount point cannot be deleted, and a setup may well begin with `rm -rf node_modules`.
  const isMounted = ({ kind, source }: IncludedPath): boolean =>
    kind === 'outside' || (kind === 'directory' && !hasSetup && !isSmall(source));
  const mounted = withMounts ? included.filter(isMounted) : [];
  const copied = included.filter((each) => !mounted.includes(each));

  const gitDirectoryOf = (checkout: Checkout): string =>
    atCheckoutPath ? `/run/fak-objects/${checkouts.indexOf(checkout)}` : checkout.repository.commonDir;
  const objectsOf = (checkout: Checkout): string => join(gitDirectoryOf(checkout), 'objects');

  await checkOut({ base, checkouts, keep: copied.filter(isDirectory).map(({ path }) => path), objectsOf });
  await copyIncluded(repository, base, copied);
  for (const each of copied.filter(isDirectory)) linkToSources(join(base, 'files', each.path), copiesIn(each));
  if (withMounts) writeGitShim(join(base, 'files'));
  if (!atCheckoutPath) writePythonShim(join(base, 'files'), repository.root);
  const store: TreeStore = withMounts
    ? overlayStore({ base, mounted, copiesIn, scratch, withMounts })
    : copiedStore({ base, included, snapshot, movedFrom: atCheckoutPath ? undefined : repository.root });
  const objects = checkouts.flatMap((checkout) => objectMounts(checkout, gitDirectoryOf(checkout)));
  return { store: new WatchedStore(store), included, objects, warnings };
}
