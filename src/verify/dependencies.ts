import type { Settings } from '../plan/settings.ts';
import type { StepOptions } from '../support/next-step.ts';
import { listed } from '../support/text.ts';
import type { Repository } from '../workspace/git/git.ts';
import { GITLINK, type Snapshot } from '../workspace/git/snapshot.ts';
import { dependencyFiles } from './dependency-files.ts';
import type { Unmet } from './installed/manager.ts';
import type { CheckReport } from './records.ts';
import { compose, type Submission } from './submission.ts';
import type { Verifier } from './verifier.ts';

// Most changes declare no other dependencies, so what knows the package managers is loaded only for those that do.

export type { Unmet };

/** With `--network setup` and no `setup`, the setup is the install of the base's package managers. */
export async function withOwnInstall(settings: Settings, repository: Repository, base: string): Promise<Settings> {
  if (settings.setup !== undefined || settings.network !== 'setup') return settings;
  const { ownInstall } = await import('./installed/own-install.ts');
  return { ...settings, setup: (await ownInstall(repository, base, settings)) || undefined };
}

/** In a run, a tree with what installing it does to the lock files. `date` is that of the commit which adds them. */
export async function withUpdatedLocks(verifier: Verifier, work: Snapshot, date: number): Promise<Snapshot> {
  const { history, checks, lockRefs } = verifier;
  if (lockRefs === undefined || (await dependencyFiles(history, work)).length === 0) return work;
  const { withLockFiles } = await import('./installed/lock-files.ts');
  return checks.once(`lock files ${work.commit}`, () => withLockFiles(verifier, work, date));
}

/** The submissions together, with their lock files. */
export async function treeToCheck(verifier: Verifier, submissions: readonly Submission[]): Promise<Snapshot> {
  const date = Math.max(0, ...submissions.map(({ effect }) => effect?.date ?? 0));
  return withUpdatedLocks(verifier, await compose(verifier.history, submissions), date);
}

/** What keeps a tree's dependencies from being satisfied. `checks` are those that ran on it. */
export async function unmetIn(verifier: Verifier, tree: Snapshot, checks: readonly CheckReport[]): Promise<Unmet[]> {
  const declares = (await dependencyFiles(verifier.history, tree)).length > 0;
  const unmet = declares ? await (await import('./installed/unmet.ts')).askManagers(verifier, tree, checks) : [];
  // Workspaces hold the base's submodules, whatever the setup does.
  const files = tree.changesFromBase().flatMap(({ path, after }) => (after?.startsWith(GITLINK) ? [path] : []));
  if (files.length === 0) return unmet;
  const reason = `The checks ran on the base's commit of the submodule ${listed(files)}, and not on the new one.`;
  return [...unmet, { files, reason, areMissing: true, install: '', updateLock: '' }];
}

/** The same, for each submission that changes a file which declares them. */
export async function unmetBy(
  verifier: Verifier,
  tree: Snapshot,
  submissions: readonly Submission[],
  checks: readonly CheckReport[],
): Promise<Map<string, Unmet[]>> {
  const all = await unmetIn(verifier, tree, checks);
  const bySubmission = submissions.map(({ id, effect }) => {
    const own = all.filter(({ files }) => effect?.changes.some(({ path }) => files.includes(path)));
    return [id, own] as const;
  });
  return new Map(bySubmission.filter(([, own]) => own.length > 0));
}

export const reasonFor = (unmet: readonly Unmet[]): string => [...new Set(unmet.map(({ reason }) => reason))].join(' ');

/** The flags with which the dependencies get installed, before the setup that there already is. Undefined if none would help. */
export function installFlags(
  unmet: readonly Unmet[],
  { setup, network }: Pick<Settings, 'setup' | 'network'>,
): StepOptions | undefined {
  const installs = [...new Set(unmet.map(({ install }) => install))].filter(Boolean);
  const lacking = installs.filter((install) => !setup?.includes(install));
  if (installs.length === 0 || (lacking.length === 0 && network !== 'none')) return undefined;
  const rest = setup !== undefined && /[;&|\n#]/.test(setup.replaceAll('&&', '')) ? `{ ${setup}\n}` : setup;
  return {
    setup: lacking.length > 0 ? [...lacking, rest].filter(Boolean).join(' && ') : (setup ?? ''),
    ...(network === 'none' && { network: 'setup' }),
  };
}

/** Whether a check may have failed only for want of packages that an install would bring. That is not the work's fault. */
export function mayLackInstall(unmet: readonly Unmet[], settings: Pick<Settings, 'setup' | 'network'>): boolean {
  const missing = unmet.filter(({ areMissing }) => areMissing);
  return installFlags(missing, settings) !== undefined;
}
