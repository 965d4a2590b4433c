import { ownChecks, sharedChecks } from '../journal/declared-checks.ts';
import { coveredBy, covers } from '../plan/paths.ts';
import { listed } from '../support/text.ts';
import type { Change } from '../workspace/git/change.ts';
import type { Effect } from '../workspace/readback.ts';
import type { Run } from './run.ts';
import type { OpenAttempt } from './worker-turn.ts';

const MAY_BE_A_REPORT =
  /\.(xml|trx|tap|lcov)$|(^|\/)[^/]*(junit|report|results?|coverage|htmlcov|lcov)[^/]*(\/|\.(json|html|info|out|txt|log)$)/i;

/**
 * A worker is told to run the checks, so what they write is not held against it. Outside its lease that is dropped, and
 * a new report is dropped anywhere. Whether a check writes a file is found by running it on the work without that file.
 */
export async function withoutByProducts(
  { state, journal, history, verifier }: Run,
  { record, start }: OpenAttempt,
  effect: Effect,
): Promise<Effect> {
  if (!effect.fits) return effect;
  const { id, write, artifacts } = record.spec;
  const isLeased = coveredBy(write);
  const isSuspect = ({ path, before, after }: Change): boolean =>
    after !== undefined && !covers(artifacts, path) && (!isLeased(path) || (!before && MAY_BE_A_REPORT.test(path)));
  if (!effect.changes.some(isSuspect)) return effect;

  const tree = await history.withChanges(
    start,
    effect.changes.filter((change) => !isSuspect(change)),
  );
  const commands = new Set([...ownChecks(record), ...sharedChecks(state)].map(({ command }) => command));
  const runs = await Promise.all(
    [...commands].map((command) => verifier.checks.runs(tree, command, { listWrites: true })),
  );
  const written = new Set(runs.flatMap(([run]) => run.written ?? []));
  const byProducts = effect.changes.filter((change) => isSuspect(change) && written.has(change.path));
  if (byProducts.length === 0) return effect;
  journal.warn(
    'by_products',
    `The checks write ${listed(byProducts.map(({ path }) => path))}, so the work of ${id} leaves that out. Name a file under artifacts to keep it.`,
  );
  return { ...effect, changes: effect.changes.filter((change) => !byProducts.includes(change)) };
}
