import { join } from 'node:path';
import type { Sandbox } from '../sandbox/contract.ts';
import { openSandbox } from '../sandbox/open.ts';
import { privateDirectory } from '../support/files.ts';
import { readCheckoutStatus } from './git/checkout-status.ts';
import type { History } from './git/history.ts';
import { type Effect, type ReadBackRequest, readBack } from './readback.ts';
import { readStartMark } from './start-mark.ts';
import { copiedStore } from './trees/copied.ts';
import type { TreeStore } from './trees/file-tree.ts';
import { activatedEnvironment } from './trees/included.ts';
import { overlayStore, writtenInLayer } from './trees/overlay.ts';
import { findSources } from './trees/sources.ts';

async function overlayMounts(scratch: string): Promise<Sandbox['withMounts']> {
  const sandbox = await openSandbox({ enabled: true, env: [], ports: [], scratch }).catch(() => undefined);
  sandbox?.close();
  return sandbox?.withMounts;
}

export interface KeptEffect {
  effect: Effect;
  /** Only a mount shows that a directory was deleted and made again. Without one, its old files count as kept. */
  mayMissDeletions: boolean;
}

/**
 * Reads a workspace that an earlier supervisor left, whatever its place and kind, and leaves it where it is.
 * Undefined if there is none that started from `request.start`.
 */
export async function readKept(
  history: History,
  scratch: string,
  request: ReadBackRequest,
): Promise<KeptEffect | undefined> {
  const mark = readStartMark(request.directory);
  if (mark?.commit !== request.start.commit) return undefined;
  const { repository, blobs, base } = history;
  const [sources, withMounts] = await Promise.all([
    readCheckoutStatus(repository).then((checkoutStatus) => findSources(repository, base, checkoutStatus)),
    mark.layered ? overlayMounts(scratch) : undefined,
  ]);
  const included = new Set([...sources.included, activatedEnvironment(repository)].flatMap((each) => each?.path ?? []));
  const unused = privateDirectory(scratch, 'no-base');

  let store: TreeStore = copiedStore({ base: unused, included: [], snapshot: base });
  if (withMounts) store = overlayStore({ base: unused, mounted: [], copiesIn: () => new Map(), scratch, withMounts });
  else if (mark.layered)
    store.changedPaths = async (directory, rules) => writtenInLayer(join(directory, 'files'), rules);
  const effect = await readBack({ repository, blobs, base, scratch, store, included }, request);
  return { effect, mayMissDeletions: mark.layered && !withMounts };
}
