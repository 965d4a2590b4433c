import { utimesSync } from 'node:fs';
import { join } from 'node:path';
import type { Mount, Sandbox } from '../sandbox/contract.ts';
import { isWithin, privateDirectory } from '../support/files.ts';
import type { Warning } from '../support/warning.ts';
import { repositoryCache } from './cache/cache.ts';
import type { CheckoutStatus } from './git/checkout-status.ts';
import type { History } from './git/history.ts';
import { userDirectories } from './git/repository.ts';
import { checkOut } from './trees/checkout.ts';
import { copiedStore } from './trees/copied.ts';
import type { TreeStore } from './trees/file-tree.ts';
import { objectDirectories } from './trees/git-directory.ts';
import { layeredStore } from './trees/layered.ts';
import { activatedEnvironment, copyProvided, isDirectory, isSmall, type Provided } from './trees/provided.ts';
import { writeGitShim, writePythonShim } from './trees/shims.ts';
import { type Checkout, findSources } from './trees/sources.ts';

export interface WorkspacesOptions {
  history: History;
  survey: CheckoutStatus;
  sandbox: Sandbox;
  run: string;
  /** Which of the repository's cached checkouts this run has to itself. */
  checkout: number;
  scratch: string;
  /** Where the runs are stored. */
  home: string;
  hasSetup: boolean;
}

/** The cached checkout of a run's base, with what is provided. All its workspaces grow from it. */
export interface BaseCheckout {
  store: TreeStore;
  provided: Provided[];
  /** What git in a workspace borrows. */
  objects: Mount[];
  warnings: Warning[];
}

export async function prepareBaseCheckout(options: WorkspacesOptions): Promise<BaseCheckout> {
  const { history, survey, sandbox, scratch, hasSetup } = options;
  const { repository, base: snapshot } = history;
  const { withMounts } = sandbox;
  const inPlace = sandbox.kind === 'bubblewrap';
  const cache = privateDirectory(repositoryCache(repository));
  utimesSync(cache, new Date(), new Date());
  const base = privateDirectory(cache, 'checkouts', `${withMounts ? 'layered' : 'copied'}-${options.checkout}`);
  const { checkouts, provided, warnings } = await findSources(repository, snapshot, survey);

  // An activated virtual environment is used in place, unless a setup may install into it or it lies in a hidden checkout.
  const activated = activatedEnvironment(repository);
  if (activated && (hasSetup || userDirectories(repository).some((each) => isWithin(activated.source, each))))
    provided.push(activated);

  // A mount point cannot be deleted, and a setup may well begin with `rm -rf node_modules`.
  const isMounted = ({ kind, source }: Provided): boolean =>
    kind === 'outside' || (kind === 'directory' && !hasSetup && !isSmall(source));
  const mounted = withMounts ? provided.filter(isMounted) : [];
  const copied = provided.filter((each) => !mounted.includes(each));

  const objectsOf = (checkout: Checkout): string =>
    inPlace ? `/run/fak-objects/${checkouts.indexOf(checkout)}` : join(checkout.repository.commonDir, 'objects');
  const objects = checkouts.flatMap((checkout) =>
    objectDirectories(checkout.repository).map(
      (source, at): Mount => ({ kind: 'bind', source, target: at ? source : objectsOf(checkout), writable: false }),
    ),
  );

  await checkOut({ base, checkouts, keep: copied.filter(isDirectory).map(({ path }) => path), objectsOf });
  await copyProvided(repository, base, copied);
  if (withMounts) writeGitShim(join(base, 'files'));
  if (!inPlace) writePythonShim(join(base, 'files'), repository.root);
  const store = withMounts
    ? (layeredStore({ base, mounted, scratch, withMounts }) as TreeStore)
    : copiedStore({ base, provided, snapshot, movedFrom: inPlace ? undefined : repository.root });
  return { store, provided, objects, warnings };
}
