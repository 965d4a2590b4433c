import { tryGit } from '../workspace/git/git.ts';
import type { Machine } from './machine.ts';
import { variablesOfChecks } from './place.ts';

/** Every shell sets these for itself. */
const SET_BY_THE_SHELL = ['PWD', 'OLDPWD', 'SHLVL', '_', 'CI'];

/** The user's variables that checks do not get and that the base mentions, less those kept out on purpose. */
export async function withheldVariables(machine: Machine): Promise<string[]> {
  const { repository, base } = machine.history;
  const accountedFor = new Set([...variablesOfChecks(machine), ...machine.settings.withhold, ...SET_BY_THE_SHELL]);
  const names = Object.keys(process.env).filter((name) => /^\w+$/.test(name) && !accountedFor.has(name));
  if (names.length === 0) return [];
  const search = ['grep', '-I', '-h', '-o', '-w', '-F', '--no-color', '--no-line-number', '--no-column', '-f', '-'];
  const { stdout } = await tryGit(repository, [...search, base.commit], { input: names.join('\n') });
  const mentioned = new Set(stdout.toString().split('\n'));
  return names.filter((name) => mentioned.has(name)).sort();
}
