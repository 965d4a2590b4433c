import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { usageError } from '../../support/errors.ts';
import { capture } from '../../support/exec.ts';
import { readIfThere } from '../../support/files.ts';
import { jsonObject } from '../../support/json.ts';
import { oneLine } from '../../support/text.ts';
import { bypassError, refuseWords, takeFlag } from '../arguments.ts';
import type { AgentCommand, GuardedLaunchRequest } from '../vendor.ts';
import { gatewayVariables, TOOL_CALL_HOOK } from './route.ts';
import type { Settings } from './settings.ts';

const BYPASSING_FLAGS = '--bare --safe-mode --bg --background --cloud --environment --desktop';
/** The variables that `--bare` and `--safe-mode` set. Both drop our hook. */
const WITHOUT_HOOKS = { CLAUDE_CODE_SIMPLE: '0', CLAUDE_CODE_SAFE_MODE: '0' };

/** The `--settings` of a command line, merged. It refuses a line by which Claude Code would leave the guard. */
export function settingsIn(args: string[]): Settings {
  refuseWords(args, BYPASSING_FLAGS, 'attach ultrareview');
  const layers = takeFlag(args, '--settings').values.map((given) => {
    const settings = jsonObject(given.trimStart().startsWith('{') ? given : (readIfThere(given) ?? ''));
    if (!settings) throw usageError(`--settings ${oneLine(given, 20)} is neither a JSON object nor a file with one.`);
    return settings;
  });
  const settings: Settings = Object.assign({}, ...layers);
  if (settings.env?.ANTHROPIC_BASE_URL) throw bypassError('ANTHROPIC_BASE_URL in --settings');
  if (settings.disableAllHooks) throw bypassError('disableAllHooks in --settings');
  return settings;
}

/** One wrongly typed value makes Claude Code drop all of `--settings`, our route too. A start with no prompt shows that. */
async function assertLoads(program: string, settings: string, env: AgentCommand['env']): Promise<void> {
  const dryRun = [program, '--safe-mode', '--setting-sources', '', '--settings', settings, '--print'];
  const { stderr } = await capture(dryRun, { env: { ...process.env, ...env } });
  const problem = /settings did not load.*\n(.*)/.exec(stderr)?.[1];
  if (problem)
    throw usageError(`Claude Code would drop these settings, and the guard's with them. Mend ${oneLine(problem)}`);
}

/** The route goes in `--settings` too, since a variable in the user's or the project's settings beats the environment. */
export async function guardedLaunch(
  args: string[],
  given: Settings,
  login: Record<string, string>,
  { endpoint, program, scratch }: GuardedLaunchRequest,
): Promise<AgentCommand> {
  const env = { ...login, ...gatewayVariables(endpoint), ...WITHOUT_HOOKS };
  const hooks = { ...given.hooks, PreToolUse: [TOOL_CALL_HOOK, given.hooks?.PreToolUse ?? []].flat() };
  const merged = JSON.stringify({ ...given, env: { ...given.env, ...env }, hooks, disableAllHooks: false });
  // A file keeps the gateway's secrets, and any key of the user's, out of the process list.
  const file = join(scratch, 'settings.json');
  writeFileSync(file, merged);
  const isOnlyOurs = Object.entries(given).every(([key, value]) => key === 'ultracode' && value === true);
  if (!isOnlyOurs) await assertLoads(program, file, gatewayVariables(endpoint));
  return { args: ['--settings', file, ...takeFlag(args, '--settings').rest], env };
}
