import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { parseDocument, stringify } from 'yaml';
import type { Launch } from '../run/launch.ts';
import { FakError } from '../support/errors.ts';
import { privateDirectory } from '../support/files.ts';
import type { Guess } from './project-commands.ts';
import { type Tried, tryChecks } from './trial.ts';

export const REALISTIC_CAP = '500k';

export interface Proposal {
  setup?: string;
  tried: Tried[];
}

const together = (commands: (string | undefined)[]): string | undefined =>
  commands.filter(Boolean).join(' && ') || undefined;
const passes = ({ tried }: Proposal): number => tried.filter(({ state }) => state === 'passed').length;

/** Tries the guesses with ever more setup, and keeps the least that gets the most of them to pass. */
export async function propose(
  launch: Launch,
  guesses: readonly Guess[],
  signal: AbortSignal,
  onTry: (setup?: string) => void,
): Promise<Proposal> {
  const commands = guesses.map(({ check }) => check);
  const mayInstall = launch.settings.network !== 'none';
  const install = launch.settings.setup ?? together(guesses.map((guess) => (mayInstall ? guess.install : undefined)));
  const builds = launch.settings.setup ? [] : guesses.flatMap(({ setups }) => setups);
  const attempt = async (setup?: string): Promise<Proposal> => {
    onTry(setup);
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

export function projectFileText(checks: readonly string[], setup: string | undefined): string {
  const heading = '# Must pass on every result of `fak ultracode`. Runs confined, from the root.\n';
  return heading + stringify({ checks, setup }, { lineWidth: 0 });
}

/** Keeps whatever else the user's config holds, comments included. */
export function saveCap(path: string, cap: string): void {
  const config = parseDocument(existsSync(path) ? readFileSync(path, 'utf8') : '');
  config.set('max_tokens', cap);
  privateDirectory(dirname(path));
  writeFileSync(path, config.toString());
}
