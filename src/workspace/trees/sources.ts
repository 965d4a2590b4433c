import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { listed } from '../../support/text.ts';
import type { Warning } from '../../support/warning.ts';
import { isAtOrUnder } from '../file-names.ts';
import { type CheckoutStatus, readCheckoutStatus } from '../git/checkout-status.ts';
import type { Repository } from '../git/git.ts';
import { findRepository, resolveCommit } from '../git/repository.ts';
import { Snapshot } from '../git/snapshot.ts';
import { findIncluded, type IncludedPath } from './included.ts';

/** A commit of the user's repository or of a submodule, and its path in a workspace; '' is the root. */
export interface Checkout {
  path: string;
  repository: Repository;
  snapshot: Snapshot;
}

/** All that a workspace is made from. */
export interface Sources {
  /** Outer ones first. */
  checkouts: Checkout[];
  included: IncludedPath[];
  warnings: Warning[];
}

async function addSubmodule(sources: Sources, path: string, root: string, commit: string): Promise<void> {
  const repository = existsSync(join(root, '.git')) ? await findRepository(root) : undefined;
  if (!repository || !(await resolveCommit(repository, commit))) {
    const message = `The submodule ${path} is empty in the workspaces. Run \`git submodule update --init --recursive\` to have it there.`;
    sources.warnings.push({ code: 'empty_submodule', message });
    return;
  }
  const [snapshot, status] = await Promise.all([
    Snapshot.read(repository, { commit, tree: commit }),
    readCheckoutStatus(repository),
  ]);
  if (status.edited.length > 0) {
    const message = `Uncommitted changes in the submodule ${path} are not in the workspaces. Commit them there to have them checked.`;
    sources.warnings.push({ code: 'dirty_submodule', message });
  }
  await add(sources, { path, repository, snapshot }, status);
}

async function add(sources: Sources, checkout: Checkout, status: CheckoutStatus): Promise<void> {
  const { path, repository, snapshot } = checkout;
  sources.checkouts.push(checkout);
  for (const each of await findIncluded(repository, status, snapshot))
    sources.included.push({ ...each, path: join(path, each.path) });
  for (const [inner, commit] of snapshot.submodules)
    await addSubmodule(sources, join(path, inner), join(repository.root, inner), commit);
}

function secretWarnings(secrets: readonly string[], included: readonly IncludedPath[]): Warning[] {
  const provided = new Set(included.map(({ path }) => path));
  const withheld = secrets.filter((path) => !isAtOrUnder(path, provided));
  if (withheld.length === 0) return [];
  const message = `Untracked files that are named like a secret are left out: ${listed(withheld, 20)}. List one in .worktreeinclude to give it to agents and checks, or \`git add\` it if it is no secret.`;
  return [{ code: 'untracked_secret', message }];
}

export async function findSources(
  repository: Repository,
  snapshot: Snapshot,
  status: CheckoutStatus,
): Promise<Sources> {
  const sources: Sources = { checkouts: [], included: [], warnings: [] };
  await add(sources, { path: '', repository, snapshot }, status);
  sources.warnings.push(...secretWarnings(status.secrets, sources.included));
  return sources;
}
