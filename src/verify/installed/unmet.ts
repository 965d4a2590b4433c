import { treeData } from '../../jobs/job.ts';
import { listed, oneLine, shellWord } from '../../support/text.ts';
import type { Snapshot } from '../../workspace/git/snapshot.ts';
import { baseResult } from '../base-result.ts';
import { NOT_FOUND } from '../dependency-files.ts';
import type { CheckReport } from '../records.ts';
import type { Verifier } from '../verifier.ts';
import { inquiriesInto } from './inquiries.ts';
import { isChangedBySetup } from './lock-files.ts';
import type { Inquiry, Unmet } from './manager.ts';
import { inDirectory } from './projects.ts';
import { packageName } from './python-requirements.ts';

const some = (texts: readonly string[]): string =>
  listed(
    [...new Set(texts)].map((text) => oneLine(text, 200)),
    3,
  );

async function lockFaults(verifier: Verifier, tree: Snapshot, inquiry: Inquiry): Promise<string[]> {
  const { manager, lock } = inquiry;
  if (!lock && manager.lockNames.length > 0) return [];
  const faults = (await manager.lockFaults?.(inquiry)) ?? [];
  if (faults.length > 0 || verifier.lockRefs !== undefined) return faults;
  const written = await verifier.installs.lockFiles({ tree: treeData(tree) });
  return written && (await isChangedBySetup(inquiry, written)) ? ['the setup changes it'] : [];
}

/** The removed packages for want of which the base's tests fail. Beside such a base, any change looks like a fix. */
async function lackedByBase(verifier: Verifier, inquiry: Inquiry, checks: readonly CheckReport[]): Promise<string[]> {
  const removed = (await inquiry.manager.removed?.(inquiry)) ?? [];
  const failing = removed.length > 0 ? checks.filter(({ base, held_out }) => base !== 'passed' && !held_out) : [];
  const results = await Promise.all(failing.map(({ command }) => baseResult(verifier, command)));
  const output = results.flatMap(({ tail, tests }) => [tail, ...tests.all().map(({ message }) => message)]).join('\n');
  const notFound = new Set([...output.matchAll(NOT_FOUND)].flatMap(([, name = '']) => [name, packageName(name)]));
  return removed.filter((name) => notFound.has(name));
}

/** A setup also runs on the base, which may not have the project yet. */
async function installCommand(inquiry: Inquiry): Promise<string> {
  const { manager, directory, files, base, result } = inquiry;
  const own = await (manager.installChanged?.(inquiry) ?? manager.install(inquiry, result));
  const command = inDirectory(directory, own);
  const onBase = await Promise.all(files.map((path) => base.read(path)));
  const added = files.find((path, at) => onBase[at] === undefined && path !== inquiry.lock);
  return added && command ? `if [ -e ${shellWord(added)} ]; then ${command}; fi` : command;
}

async function unmetOf(
  verifier: Verifier,
  tree: Snapshot,
  inquiry: Inquiry,
  checks: readonly CheckReport[],
): Promise<Unmet[]> {
  const { manager, files, lock, directory, result } = inquiry;
  const [faults, missing, lacked] = await Promise.all([
    lockFaults(verifier, tree, inquiry),
    manager.missing(inquiry),
    lackedByBase(verifier, inquiry, checks),
  ]);
  const reasons = [
    faults.length > 0 && `${lock ?? 'The lock file'} does not agree with what is declared (${some(faults)}).`,
    missing.length > 0 && `What is installed does not satisfy ${listed(files)}: ${some(missing)}.`,
    lacked.length > 0 && `The base's tests cannot run without ${some(lacked)}, which is no longer installed.`,
  ].filter(Boolean);
  if (reasons.length === 0) return [];
  // The whole install mends both the lock file and what is installed, where it knows of a lock file.
  const update = lock ? manager.install(inquiry, result) : manager.updateLock?.(inquiry, result);
  const updateLock = faults.length > 0 ? inDirectory(directory, (await update) ?? '') : '';
  const install = await installCommand(inquiry);
  return [{ files, reason: reasons.join(' '), areMissing: missing.length > 0, install, updateLock }];
}

/** Asks the package manager of each project whose dependencies a tree changes. */
export async function askManagers(
  verifier: Verifier,
  tree: Snapshot,
  checks: readonly CheckReport[],
): Promise<Unmet[]> {
  const passed = checks.filter(({ result, excused }) => result === 'passed' || excused).map(({ command }) => command);
  const inquiries = await inquiriesInto(verifier, tree, passed);
  return (await Promise.all(inquiries.map((inquiry) => unmetOf(verifier, tree, inquiry, checks)))).flat();
}
