import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parseDocument, stringify } from 'yaml';
import { readUserConfig } from '../plan/settings-files.ts';
import type { Launch } from '../run/launch.ts';
import { FakError } from '../support/errors.ts';
import { privateDirectory } from '../support/files.ts';
import { type CheckResult, resultOf } from '../verify/check-result.ts';
import { bestTrial, ranTests, type Trial } from '../verify/choose-tests.ts';
import { findTests, type Guess, projectIn } from '../verify/find-tests.ts';
import { TO_HAVE_TESTS_READ } from '../verify/reasons.ts';
import { findRepository } from '../workspace/git/repository.ts';
import { type Diagnosis, diagnosisOf } from './doctor.ts';
import { type LaunchInput, prepareLaunch } from './launch-request.ts';
import { type Tried, tryChecks } from './trial.ts';

export const REALISTIC_CAP = '500k';

export interface InitOptions {
  /** Replaces an existing `fak.yaml`. */
  force?: boolean;
  signal: AbortSignal;
  onTry: (checks: string[], setup?: string) => void;
  onDiagnosis: (diagnosis: Diagnosis) => void;
}

type Outcome = Trial<CheckResult & { tried: Tried }>;

const together = (commands: (string | undefined)[]): string | undefined =>
  commands.filter(Boolean).join(' && ') || undefined;

/**
 * Tries the given checks, or else the tests that it finds, and writes those that can run to `fak.yaml`.
 * `presetCap` is the cap that runs will get, if the user has not chosen one.
 */
export async function init(input: LaunchInput, options: InitOptions): Promise<{ presetCap?: number }> {
  const { root } = await findRepository();
  const path = join(root, 'fak.yaml');
  if (existsSync(path) && !options.force) {
    throw new FakError('fak.yaml is already there. Try it with `doctor --checks`, or replace it with --force.');
  }
  const named = input.settings.task_checks;
  const guesses: Guess[] =
    named?.map((check) => ({ check, fallbacks: [], setups: [] })) ?? (await findTests(projectIn(root)));
  if (guesses.length === 0) throw new FakError('No test command was found. Name yours with --check "COMMAND".');

  const request = await prepareLaunch({ ...input, text: 'Try the checks', skip: ['project'] });
  const { setup: ownSetup, network } = request.settings;
  const install = ownSetup ?? (network === 'none' ? undefined : together(guesses.map((guess) => guess.install)));
  const usable: Outcome[] = [];
  for (const guess of guesses) {
    const trial = await tryGuess(request, ownSetup ? { ...guess, setups: [] } : guess, install, options);
    const { result } = trial;
    // A check that the user names may be a linter that fails for now.
    const isUsable = ranTests(result) || (named !== undefined && result.state === 'failed' && !result.tests.report);
    options.onDiagnosis(diagnosisOfTrial(trial, isUsable));
    if (guess.install && !install && result.state !== 'passed') {
      throw new FakError(
        `The dependencies are not installed. Run \`${guess.install}\` and try again, or add --network setup.`,
      );
    }
    if (isUsable) usable.push(trial);
  }
  if (usable.length === 0) {
    throw new FakError(
      'No check can run, so fak.yaml was not written. Mend what is marked ✗ and try again, or name another with --check.',
    );
  }
  if (usable.every(({ result }) => !result.tests.report)) {
    const detail = `No test could be read, so none can prove a change. ${TO_HAVE_TESTS_READ}.`;
    options.onDiagnosis({ subject: 'check', state: 'note', detail });
  }
  const checks = usable.map(({ check }) => check);
  const setup = together([install, ...usable.map(({ build }) => build)]);
  const heading = '# Must pass on every result of fak. Runs confined, from the root.\n';
  writeFileSync(path, heading + stringify({ checks, setup }, { lineWidth: 0 }));
  return (await readUserConfig()).max_tokens === undefined ? { presetCap: request.settings.max_tokens } : {};
}

async function tryGuess(
  launch: Launch,
  guess: Guess,
  install: string | undefined,
  { signal, onTry }: InitOptions,
): Promise<Outcome> {
  const best = await bestTrial(guess, async (check, build) => {
    const setup = together([install, build]);
    onTry([check], setup);
    try {
      const [tried] = await tryChecks({ ...launch, settings: { ...launch.settings, setup } }, [check], signal);
      return tried && { ...resultOf([tried]), tried };
    } catch (error) {
      // A build that was only guessed at may fail.
      if (build && error instanceof FakError && !signal.aborted) return undefined;
      throw error;
    }
  });
  return best as Outcome;
}

function diagnosisOfTrial({ check: command, result }: Outcome, isUsable: boolean): Diagnosis {
  const { state, tail } = result;
  if (isUsable || state === 'error' || result.tried.withheld.length > 0) return diagnosisOf(result.tried);
  const what = result.tests.report ? 'runs no test' : 'fails, and no test was seen to run';
  return { subject: 'check', state: 'fault', detail: `${command} ${what}, so it is left out.\n${tail}`.trimEnd() };
}

/** Keeps whatever else the user's config holds, comments included. */
export function saveCap(path: string, cap: string): void {
  const config = parseDocument(existsSync(path) ? readFileSync(path, 'utf8') : '');
  config.set('max_tokens', cap);
  privateDirectory(dirname(path));
  writeFileSync(path, config.toString());
}
