import pLimit from 'p-limit';
import type { Executor } from '../jobs/job.ts';
import type { StoredChecks } from '../jobs/stored-checks.ts';
import { reviewerOf } from '../plan/roles.ts';
import type { Settings } from '../plan/settings.ts';
import type { History } from '../workspace/git/history.ts';
import { Checks, type RunCheck } from './checks.ts';
import { heldOutFiles } from './held-out-files.ts';

const LEAST_COMMANDS_AT_ONCE = 16;

/** All that changes on one base are judged with. */
export interface Verifier {
  history: History;
  checks: Checks;
  settings: Pick<Settings, 'setup' | 'allow_failing' | 'sandbox' | 'network' | 'allow_ports' | 'check_concurrency'>;
  /** The paths of the files that only the last checks get. */
  heldOutFiles?: string[];
  hasReviewer: boolean;
  /** Paths that the user named as the work, and so are the product even where a check executes them. */
  productPaths: ReadonlySet<string>;
  withheld: Executor['withheld'];
  installs: Pick<Executor, 'ask' | 'lockFiles'>;
  /** Where to keep the commits that update lock files. Without it, a change is judged with the lock files that it has. */
  lockRefs?: string;
  /** What it finds can send work back, and is never evidence. */
  isEarly?: boolean;
}

/** It keeps runs only once the trees that they ran on have been seen to be whole. */
type Store = Pick<StoredChecks, 'saveAfter'>;

export function verifierFor(
  executor: Pick<Executor, 'surroundings' | 'withheld' | 'ask' | 'lockFiles'>,
  history: History,
  settings: Settings,
  { runCheck, stores = [], productPaths }: { runCheck: RunCheck; stores?: Store[]; productPaths?: string[] },
): Verifier {
  const surroundings = ([store, ...others]: Store[]): Promise<string> =>
    store ? store.saveAfter(() => surroundings(others)) : executor.surroundings();
  return {
    history,
    checks: Checks.on(history.base, runCheck, () => surroundings(stores)),
    settings,
    heldOutFiles: settings.holdout === undefined ? undefined : heldOutFiles(settings.holdout),
    hasReviewer: reviewerOf(settings) !== undefined,
    productPaths: new Set(productPaths),
    withheld: (query) => executor.withheld(query),
    installs: executor,
  };
}

/** Does something for each of many commands: enough at once to keep the checks busy, and so few that memory stays flat. */
export function forEachCommand<Item, Result>(
  { settings }: Verifier,
  items: readonly Item[],
  work: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  const limit = pLimit(Math.max(LEAST_COMMANDS_AT_ONCE, 2 * (settings.check_concurrency ?? 0)));
  return Promise.all(items.map((item) => limit(work, item)));
}

/** For a look at work before its verdict is due. `dropped` ends its runs. */
export function earlyVerifier(verifier: Verifier, dropped?: AbortSignal): Verifier {
  return { ...verifier, isEarly: true, checks: dropped ? verifier.checks.until(dropped) : verifier.checks };
}

/** Whether a check's answer can depend on something outside its tree, such as a service that comes and goes. */
export function reachesOutside({ settings }: Verifier): boolean {
  return !settings.sandbox || settings.network === 'all' || settings.allow_ports.length > 0;
}
