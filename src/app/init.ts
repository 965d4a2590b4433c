import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parseDocument, stringify } from 'yaml';
import { readUserConfig } from '../plan/settings-files.ts';
import type { Launch } from '../run/launch.ts';
import { FakError } from '../support/errors.ts';
import { privateDirectory } from '../support/files.ts';
import { findTests, type Guess, projectIn } from '../verify/find-tests.ts';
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

interface Proposal {
  setup?: string;
  tried: Tried[];
}

const together = (commands: (string | undefined)[]): string | undefined =>
  commands.filter(Boolean).join(' && ') || undefined;
const passes = ({ tried }: Proposal): number => tried.filter(({ state }) => state === 'passed').length;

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
  const guesses: Guess[] =
    input.settings.task_checks?.map((check) => ({ check, setups: [] })) ?? (await findTests(projectIn(root)));
  if (guesses.length === 0) throw new FakError('No test command was found. Name yours with --check "COMMAND".');

  const request = await prepareLaunch({ ...input, text: 'Try the checks', skip: ['project'] });
  const { setup, tried } = await propose(request, guesses, options);
  for (const each of tried) options.onDiagnosis(diagnosisOf(each));

  const install = guesses.find((guess, at) => guess.install && tried[at]?.state !== 'passed')?.install;
  if (install && !setup)
    throw new FakError(`The dependencies are not installed. Run \`${install}\` and try again, or add --network setup.`);
  const checks = tried.filter(({ state }) => state !== 'error').map(({ command }) => command);
  if (checks.length === 0)
    throw new FakError('No check can run, so fak.yaml was not written. Name one that does with --check.');
  const heading = '# Must pass on every result of fak. Runs confined, from the root.\n';
  writeFileSync(path, heading + stringify({ checks, setup }, { lineWidth: 0 }));
  return (await readUserConfig()).max_tokens === undefined ? { presetCap: request.settings.max_tokens } : {};
}

/** Tries the guesses with more and more setup, and keeps the least setup under which the most of them pass. */
async function propose(launch: Launch, guesses: readonly Guess[], { signal, onTry }: InitOptions): Promise<Proposal> {
  const commands = guesses.map(({ check }) => check);
  const mayInstall = launch.settings.network !== 'none';
  const install = launch.settings.setup ?? together(guesses.map((guess) => (mayInstall ? guess.install : undefined)));
  const builds = launch.settings.setup ? [] : guesses.flatMap(({ setups }) => setups);
  const attempt = async (setup?: string): Promise<Proposal> => {
    onTry(commands, setup);
    return { setup, tried: await tryChecks({ ...launch, settings: { ...launch.settings, setup } }, commands, signal) };
  };
  let best = await attempt(install);
  for (const build of builds) {
    if (passes(best) === commands.length) break;
    const next = await attempt(together([install, build])).catch((error: unknown) => {
      if (signal.aborted || !(error instanceof FakError)) throw error;
      return best;
    });
    if (passes(next) > passes(best)) best = next;
  }
  return best;
}

/** Keeps whatever else the user's config holds, comments included. */
export function saveCap(path: string, cap: string): void {
  const config = parseDocument(existsSync(path) ? readFileSync(path, 'utf8') : '');
  config.set('max_tokens', cap);
  privateDirectory(dirname(path));
  writeFileSync(path, config.toString());
}
