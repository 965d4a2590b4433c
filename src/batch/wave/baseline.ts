// Runs a wave's checks on a tree before any agent is paid to work on it.

import { rmSync } from 'node:fs';
import { requireSetup } from '../../jobs/setup.ts';
import { sharedChecks } from '../../journal/declared-checks.ts';
import type { Entry } from '../../journal/events.ts';
import { refPrefix, runDirectory } from '../../journal/layout.ts';
import { countWorkers } from '../../queue/open-executor.ts';
import { checkBase, findProjectTests } from '../../run/base-checks.ts';
import type { Group } from '../../run/group.ts';
import type { Run } from '../../run/run.ts';
import { digest } from '../../support/digest.ts';
import { Stop } from '../../support/stop.ts';
import { listed } from '../../support/text.ts';
import type { Warning } from '../../support/warning.ts';
import { baseResult } from '../../verify/base-result.ts';
import { type CheckResult, failedOutsideTests } from '../../verify/check-result.ts';
import { checkName } from '../../verify/checks.ts';
import { testName } from '../../verify/tests/outcomes.ts';
import { tryGit } from '../../workspace/git/git.ts';
import { runMember } from '../member.ts';
import { itemSettings } from './item-task.ts';
import type { Baseline, WaveState } from './record.ts';

/** In a list of failing tests, stands for a failure that is no test's, as of a linter or a build. */
const OUTSIDE_TESTS = '';

interface TreeResults {
  found: string[];
  results: Map<string, CheckResult>;
}

function failuresOf(result: CheckResult): string[] {
  const { state, tests } = result;
  return [
    ...(state === 'failed' && failedOutsideTests(result) ? [OUTSIDE_TESTS] : []),
    ...tests.unloaded.map(({ file }) => file),
    ...tests.with('failed').map(testName),
  ];
}

async function runChecks(run: Run): Promise<TreeResults> {
  await requireSetup(run.executor, run.history.base, run.verifier.settings);
  await findProjectTests(run);
  await checkBase(run);
  run.stopper.throwIfStopping();
  const results = new Map<string, CheckResult>();
  for (const { command } of sharedChecks(run.state)) results.set(command, await baseResult(run.verifier, command));
  // That also stores the results, which the items then need not wait for.
  await run.verifier.checks.inspectSurroundings();
  return { found: run.state.foundChecks ?? [], results };
}

/** As a run would check its base. It leaves no run behind, and throws what stopped it. */
async function checkTree(
  group: Group,
  state: WaveState,
  { name, base, onEntry }: { name: string; base?: string; onEntry?: (entry: Entry) => void },
): Promise<TreeResults & { warnings: Warning[] }> {
  // With a fixed id, what a kill has left of an earlier try is found.
  const id = `orch-${digest(`${group.location.id} ${name}`).slice(0, 24)}`;
  const directory = runDirectory({ home: group.location.home, id });
  rmSync(directory, { recursive: true, force: true });
  let checked: TreeResults | undefined;
  const status = await runMember(group, {
    id,
    base,
    labels: {},
    publishes: false,
    task: { id: 'base', text: "Check the wave's base" },
    onEntry,
    plan: state.plan.run_plan,
    settings: itemSettings(group.settings, state),
    async steps(run) {
      checked = await runChecks(run);
      return undefined;
    },
  });
  rmSync(directory, { recursive: true, force: true });
  await tryGit(group.repository, ['update-ref', '-d', `${refPrefix(id)}base`]);
  const { stopped, outcome, stop_tail, withheld } = status;
  if (!checked) throw new Stop(stopped ?? 'crashed', outcome.reason, stop_tail ?? undefined, withheld);
  // A warning must not point to a log of the run that has just been deleted.
  const warnings = status.warnings.map(({ code, message }) => ({
    code,
    message: message.split(` See ${directory}`)[0] ?? '',
  }));
  return { ...checked, warnings };
}

/** Throws the stop of a wave in which every item would be turned down for what is wrong already. */
export async function checkWaveBase(
  group: Group,
  state: WaveState,
  onEntry?: (entry: Entry) => void,
): Promise<{ baseline: Baseline; warnings: Warning[] }> {
  // Each worker of a queue needs the code, the setup and its own results for the base, so all get them at the same time.
  const others = Math.min(await countWorkers(group.settings), state.plan.items.length) - 1;
  const checking = checkTree(group, state, { name: 'base', onEntry });
  const copies = Array.from({ length: others }, (_, at) => checkTree(group, state, { name: `base ${at}` }));
  await Promise.allSettled([checking, ...copies]);
  const { found, results, warnings } = await checking;
  const failing = Object.fromEntries([...results].map(([command, result]) => [command, failuresOf(result)]));
  const red = [...results.keys()].find((command) => failing[command]?.includes(OUTSIDE_TESTS));
  // A single first item may be the one that mends it.
  const hasManyStarts = state.plan.items.filter(({ after }) => after.length === 0).length > 1;
  if (red !== undefined && hasManyStarts && !group.settings.allow_failing) {
    const detail = `The check ${checkName(red)} fails on the base, and not in a test that could be excused, so each item would have to mend it. Mend it and start a new wave, or give --allow-failing to go on all the same.`;
    throw new Stop('environment', detail, results.get(red)?.tail);
  }
  return { baseline: { found, failing }, warnings };
}

/**
 * What fails on the merge `of` some items' work, and did not on the wave's base. An item that started from there would be
 * excused for that failure, or praised for mending it.
 */
export async function newFailure(
  group: Group,
  state: WaveState,
  { commit, of }: { commit: string; of: string },
): Promise<{ what: string; tail: string } | undefined> {
  const { results } = await checkTree(group, state, { name: `merge of ${of}`, base: commit });
  for (const [command, result] of results) {
    const known = new Set(state.baseline?.failing[command]);
    const failures = failuresOf(result).filter((failure) => !known.has(failure));
    const tests = listed(failures.filter(Boolean), 3);
    if (failures.length > 0) return { what: `${checkName(command)} fails${tests && ` (${tests})`}`, tail: result.tail };
  }
  return undefined;
}
