import { gistOf, SETUP } from '../jobs/job.ts';
import { canBeTried, type Withheld } from '../support/withheld.ts';
import type { CheckResult } from './check-result.ts';
import { KEEP_GOING, type RunOptions } from './checks.ts';
import { filesOf, type Test } from './tests/outcomes.ts';
import type { Verifier } from './verifier.ts';

// Only the base, which is the user's own code, is ever run with something more let in.

interface FailingPair {
  command: string;
  base: CheckResult;
  result: CheckResult;
  onlyOldFailures: boolean;
}

type IsEnough = (letIn: Withheld[]) => Promise<boolean>;

/** The fewest of `all` that are enough together with `given`. All of them are known to be. */
async function fewest(all: Withheld[], given: Withheld[], isEnough: IsEnough): Promise<Withheld[]> {
  if (all.length === 1) return all;
  const [first, second] = [all.slice(0, all.length >> 1), all.slice(all.length >> 1)];
  for (const half of [first, second]) if (await isEnough([...given, ...half])) return fewest(half, given, isEnough);
  const ofFirst = await fewest(first, [...given, ...second], isEnough);
  return [...ofFirst, ...(await fewest(second, [...given, ...ofFirst], isEnough))];
}

/** Those that make the difference. One that also shows with nothing let in is the check's own whim. */
async function whatMakesTheDifference(candidates: Withheld[], differs: IsEnough): Promise<Withheld[]> {
  if (candidates.length === 0 || !(await differs(candidates)) || (await differs([]))) return [];
  return fewest(candidates, [], differs);
}

function allFailureMessages({ tail, tests }: CheckResult): string {
  return [
    tail,
    ...tests.with('failed').map(({ message }) => message),
    ...tests.unloaded.map(({ message }) => message),
  ].join('\n');
}

const onBase = ({ checks, history }: Verifier, command: string, options: RunOptions): Promise<CheckResult> =>
  checks.result(history.base, command, { ...KEEP_GOING, ...options });

/** A whole file that skips or does not load is listed as one entry, and its own tests are then new. */
const runsMoreTests = (base: CheckResult, { tests }: CheckResult): boolean =>
  tests.with('passed', 'failed').some((test) => !base.tests.hasRun(test));

/** With no sandbox, a trial could reach anything. So a skipped test is taken to want the variables that its file names. */
async function namedBySkippedTests(
  { history }: Verifier,
  skipped: readonly Test[],
  candidates: Withheld[],
): Promise<Withheld[]> {
  const texts = await Promise.all(filesOf(skipped).map(({ file }) => history.blobs.text(history.base, file)));
  const words = new Set(texts.join('\n').split(/\W+/));
  return candidates.filter(({ kind, name }) => kind === 'variable' && words.has(name));
}

/**
 * What the base alone shows a check to need: with it, the check passes, or more of its tests load or run.
 * Unless the search is `thorough`, a check that fails is only tried with what its command and its output name.
 */
export async function neededByBase(
  verifier: Verifier,
  command: string,
  base: CheckResult,
  thorough: boolean,
): Promise<Withheld[]> {
  const skipped = base.tests.with('skipped');
  const fails = base.state === 'failed' || base.state === 'error';
  if (command === SETUP || (!fails && skipped.length === 0)) return [];
  const text = [command, allFailureMessages(base), ...skipped.map(({ message }) => message)].join('\n');
  const candidates = (await verifier.withheld({ text, searchBase: thorough || skipped.length > 0 })).filter(canBeTried);
  if (!verifier.settings.sandbox) return namedBySkippedTests(verifier, skipped, candidates);
  return whatMakesTheDifference(candidates, async (letIn) => {
    const trial = await onBase(verifier, command, { letIn, only: fails ? undefined : filesOf(skipped) });
    return runsMoreTests(base, trial) || (fails && trial.restPassed && !trial.tests.hasFailures);
  });
}

/** What a check needs, judging by a result that fails just as the base does. The work cannot be blamed for that. */
export async function neededByBoth(
  verifier: Verifier,
  { command, base, result, onlyOldFailures }: FailingPair,
): Promise<Withheld[]> {
  const stuck = result.tests
    .with('failed')
    .filter((test) => gistOf(test.message) === gistOf(base.tests.get(test)?.message ?? '\0'));
  const stillUnloaded = result.tests.unloaded.filter(({ file }) => base.tests.failedToLoad(file));
  const isNamed = stuck.length + stillUnloaded.length > 0;
  const endsTheSame = !isNamed && !result.tests.hasFailures && gistOf(result.tail) === gistOf(base.tail);
  if (command === SETUP || !verifier.settings.sandbox || !(isNamed || endsTheSame)) return [];

  const text = isNamed
    ? [...stuck, ...stillUnloaded].map(({ message }) => message).join('\n')
    : `${command}\n${result.tail}`;
  const candidates = await verifier.withheld({ text, searchBase: true });
  const tried = await whatMakesTheDifference(candidates.filter(canBeTried), async (letIn) => {
    const trial = await onBase(verifier, command, { letIn });
    // A check that cannot start either way lacks something else, even if its words differ.
    if (!isNamed) return trial.restPassed || (trial.state !== 'error' && trial.tail !== gistOf(base.tail));
    const getsFurther = (test: Test): boolean =>
      trial.tests.get(test) !== undefined && trial.tests.get(test)?.message !== gistOf(test.message);
    return runsMoreTests(base, trial) || stuck.some(getsFurther);
  });
  // Tests that want the internet fail in the user's shell too, now and then, and are excused like any other.
  return tried.length > 0
    ? tried
    : candidates.filter((each) => !canBeTried(each) && !(each.kind === 'network' && onlyOldFailures));
}
