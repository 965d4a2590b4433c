import { homedir } from 'node:os';
import { join } from 'node:path';
import { claudeHome, claudeTokens } from '../../support/agent-logins.ts';
import { readIfThere } from '../../support/files.ts';
import { jsonObject } from '../../support/json.ts';
import { takeFlag } from '../arguments.ts';
import { keyFromHelper, readSettings, variablesMatching } from '../user-files.ts';
import type { VendorConfig } from '../vendor.ts';
import { guardedLaunch, settingsIn } from './guarded.ts';
import { headlessLaunch } from './headless.ts';
import { refuseOtherRoutes, type Settings } from './route.ts';

/** The variables that choose the login and the model. Others are left out, as they could start programs or loosen the sandbox. */
const CARRIED_VARIABLES = new RegExp(
  `^(${[
    'ANTHROPIC_(API_KEY|AUTH_TOKEN|CUSTOM_HEADERS|BETAS|MODEL|SMALL_FAST_MODEL|DEFAULT_\\w+|CUSTOM_MODEL_\\w+)',
    'CLAUDE_CONFIG_DIR|CLAUDE_CODE_(OAUTH_TOKEN|EFFORT_LEVEL|MAX_OUTPUT_TOKENS|DISABLE_EXPERIMENTAL_BETAS)',
    'MAX_THINKING_TOKENS|DISABLE_PROMPT_CACHING|NODE_EXTRA_CA_CERTS',
  ].join('|')})$`,
);
const CARRIED_SETTINGS = ['model', 'effortLevel', 'alwaysThinkingEnabled', 'modelOverrides', 'forceLoginMethod'];

const read = (path: string): Settings => readSettings(path, 'JSON', JSON.parse);

function managedSettings(): Settings {
  const directory = process.platform === 'darwin' ? '/Library/Application Support/ClaudeCode' : '/etc/claude-code';
  return read(join(directory, 'managed-settings.json'));
}

/** The variables of the settings files that the user's own command line loads. A run loads no project's. */
function loadedVariables(args: string[], own: Settings): Settings['env'] {
  const sources = takeFlag(args, '--setting-sources').values.at(-1) ?? 'user,project,local';
  const layers = { user: own, project: read('.claude/settings.json'), local: read('.claude/settings.local.json') };
  return Object.assign({}, ...Object.entries(layers).map(([source, { env }]) => (sources.includes(source) ? env : {})));
}

export function claudeConfig(args?: string[]): VendorConfig {
  const { CLAUDE_CONFIG_DIR } = process.env;
  const directory = claudeHome();
  const state = join(CLAUDE_CONFIG_DIR ? directory : homedir(), '.claude.json');
  const own = read(join(directory, 'settings.json'));
  const given = settingsIn(args ?? []);
  const managed = managedSettings();
  const env = { ...process.env, ...(args ? loadedVariables(args, own) : own.env), ...given.env, ...managed.env };
  refuseOtherRoutes(env, managed);

  const { primaryApiKey, oauthAccount } = (jsonObject(readIfThere(state) ?? '') ?? {}) as Record<string, string>;
  const keys = [env.ANTHROPIC_API_KEY, env.ANTHROPIC_AUTH_TOKEN].filter(Boolean);
  const logins = [...keys, env.CLAUDE_CODE_OAUTH_TOKEN, primaryApiKey, ...claudeTokens()];
  const secrets = logins.filter((secret) => secret !== undefined);
  // On macOS the login itself is in the keychain.
  const inKeychain = process.platform === 'darwin' && oauthAccount;
  const loggedIn = secrets.some(Boolean) || own.apiKeyHelper || managed.apiKeyHelper || inKeychain;

  async function helperKey(): Promise<Record<string, string>> {
    if (!own.apiKeyHelper || keys.length > 0) return {};
    const key = await keyFromHelper("Claude Code's apiKeyHelper", ['/bin/sh', '-c', own.apiKeyHelper], directory);
    return { ANTHROPIC_API_KEY: key, ANTHROPIC_AUTH_TOKEN: key };
  }

  return {
    model: env.ANTHROPIC_MODEL || own.model,
    home: [directory, ...(CLAUDE_CONFIG_DIR ? [] : [state])],
    upstream: () => env.ANTHROPIC_BASE_URL || 'https://api.anthropic.com',
    secrets,
    missingLogin: loggedIn ? undefined : 'Run `claude auth login`, or set ANTHROPIC_API_KEY.',
    launch: async (request) =>
      headlessLaunch(request, {
        ...Object.fromEntries(CARRIED_SETTINGS.map((key) => [key, own[key]])),
        env: { ...variablesMatching(CARRIED_VARIABLES, env), ...(await helperKey()) },
      }),
    guard: (request) => guardedLaunch(args ?? [], given, request),
  };
}
