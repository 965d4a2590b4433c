import { treeData } from '../../jobs/job.ts';
import { shortDigest } from '../../support/digest.ts';
import { listed } from '../../support/text.ts';
import type { Change } from '../../workspace/git/change.ts';
import { changesIn } from '../../workspace/git/diff.ts';
import { tryGit } from '../../workspace/git/git.ts';
import type { Snapshot } from '../../workspace/git/snapshot.ts';
import { declareOtherwise, manifestAt } from '../check-files/dependencies.ts';
import type { Verifier } from '../verifier.ts';
import { inquiriesInto } from './inquiries.ts';
import type { Inquiry } from './manager.ts';
import { inDirectory } from './projects.ts';

/** An address with a password, or with a token as its user. `git@` is only how SSH addresses are written. */
const URL_LOGIN = /(?<=https?:\/\/)[^\s/"']*@/g;

/** Whether the setup changed what a project's lock file says. */
export async function isChangedBySetup({ lock, result }: Inquiry, written: Record<string, string>): Promise<boolean> {
  if (lock === undefined || !(lock in written)) return false;
  const [before = '', after] = [await result.read(lock), written[lock]];
  const manifest = manifestAt(lock);
  return before !== after && (!manifest || declareOtherwise(manifest, [before, after]));
}

/** A project's lock file as the setup leaves it. If the setup cannot or does not update it, the manager is asked to. */
async function updatedLock(verifier: Verifier, tree: Snapshot, inquiry: Inquiry): Promise<string | undefined> {
  const { manager, directory, lock = '', result } = inquiry;
  const { installs } = verifier;
  const bySetup = await verifier.checks.once(`setup locks ${tree.commit}`, () =>
    installs.lockFiles({ tree: treeData(tree) }),
  );
  if (bySetup && (await isChangedBySetup(inquiry, bySetup))) return bySetup[lock];
  if (bySetup && !(await manager.lockFaults?.(inquiry))?.length) return undefined;
  if (bySetup?.[lock] !== undefined && bySetup[lock] !== (await result.read(lock))) return bySetup[lock];
  const command = inDirectory(directory, (await manager.updateLock?.(inquiry, result)) ?? '');
  return command ? (await installs.lockFiles({ tree: treeData(tree), command }))?.[lock] : undefined;
}

async function lockChanges(verifier: Verifier, tree: Snapshot): Promise<Change[]> {
  const changes: Change[] = [];
  for (const inquiry of await inquiriesInto(verifier, tree)) {
    const { lock: path, result } = inquiry;
    const written = path && (await updatedLock(verifier, tree, inquiry));
    if (!path || !written) continue;
    const current = (await result.read(path)) ?? '';
    const withoutLogins = written.replace(URL_LOGIN, (login) => (current.includes(`//${login}`) ? login : ''));
    const text = current.includes('\r\n') ? withoutLogins : withoutLogins.replaceAll('\r\n', '\n');
    if (text === current) continue;
    changes.push({ path, before: tree.entry(path), after: `100644 ${await verifier.history.blobs.store(text)}` });
  }
  return changes;
}

/**
 * The work with one more commit, if installing it changes a lock file. A registry may answer differently tomorrow, so
 * that commit is kept under a ref, and a resume finds it there.
 */
export async function withLockFiles(verifier: Verifier, work: Snapshot, date: number): Promise<Snapshot> {
  const { history, settings, lockRefs } = verifier;
  const ref = `${lockRefs}${shortDigest(JSON.stringify([work.commit, settings.setup, settings.network]))}`;
  const kept = await tryGit(history.repository, ['diff-tree', '-r', '-z', '--no-renames', work.commit, ref, '--']);
  const changes = kept.code === 0 ? changesIn(kept.stdout) : await lockChanges(verifier, work);
  if (changes.length === 0) return work;
  const paths = changes.map(({ path }) => path);
  const message = `Update ${listed(paths, 2)}\n`;
  return history.pin(work, { changes, message, date }, ref);
}
