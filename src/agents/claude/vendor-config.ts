import type { IncomingHttpHeaders } from 'node:http';
import { join } from 'node:path';
import { tokenIn, withOnlyKeys } from '../../gateway/credentials.ts';
import { isVendorUrl } from '../../gateway/upstream.ts';
import { claudeHome, claudeStateFile, claudeTokens } from '../../support/agent-logins.ts';
import { readIfThere } from '../../support/files.ts';
import { findProgram } from '../../support/installation.ts';
import { jsonObject } from '../../support/json.ts';
import { takeFlag } from '../arguments.ts';
import { keyFromHelper, variablesMatching } from '../user-files.ts';
import type { ConfigRequest, VendorConfig } from '../vendor.ts';
import { guardedLaunch, settingsIn } from './guarded.ts';
import { headlessLaunch } from './headless.ts';
import { renewalLock, renewIfExpiring } from './renewal.ts';
import {
  mergeSettings,
  readClaudeSettings,
  readManagedSettings,
  refuseOtherRoutes,
  type Settings,
} from './settings.ts';

/** The variables that choose the login and the model. Others are left out, as they could start programs or loosen the sandbox. */
const CARRIED_VARIABLES = new RegExp(
  `^(${[
    'ANTHROPIC_(API_KEY|AUTH_TOKEN|CUSTOM_HEADERS|BETAS|MODEL|SMALL_FAST_MODEL|DEFAULT_\\w+|CUSTOM_MODEL_\\w+)',
    'CLAUDE_CONFIG_DIR|CLAUDE_CODE_(OAUTH_TOKEN|EFFORT_LEVEL|MAX_OUTPUT_TOKENS|DISABLE_EXPERIMENTAL_BETAS)',
    'MAX_THINKING_TOKENS|DISABLE_PROMPT_CACHING|NODE_EXTRA_CA_CERTS',
  ].join('|')})$`,
);
const CARRIED_SETTINGS = ['model', 'effortLevel', 'alwaysThinkingEnabled', 'modelOverrides', 'forceLoginMethod'];

/** Claude Code does not start without a key. The gateway takes this one out again. */
const NO_KEY = 'fak-no-key';

/** The settings files that the user's own command line loads. */
function loadedSettings(args: string[], own: Settings): Settings[] {
  const sources = takeFlag(args, '--setting-sources').values.at(-1) ?? 'user,project,local';
  const project = readClaudeSettings('.claude/settings.json');
  const local = readClaudeSettings('.claude/settings.local.json');
  return Object.entries({ user: own, project, local }).flatMap(([name, layer]) =>
    sources.includes(name) ? [layer] : [],
  );
}

export function claudeConfig({ command, upstream }: ConfigRequest = {}): VendorConfig {
  const { CLAUDE_CONFIG_DIR } = process.env;
  const directory = claudeHome();
  const state = claudeStateFile();
  const own = readClaudeSettings(join(directory, 'settings.json'));
  const args = command?.args ?? [];
  const given = settingsIn(args);
  // A run loads no project's settings.
  const loaded = command ? loadedSettings(args, own) : [own];
  const settings = mergeSettings([...loaded, given, readManagedSettings(command === undefined)]);
  const env = { ...process.env, ...settings.env };
  refuseOtherRoutes(env);

  const { primaryApiKey, oauthAccount } = jsonObject<Record<string, string>>(readIfThere(state) ?? '') ?? {};
  const keys = [env.ANTHROPIC_API_KEY, env.ANTHROPIC_AUTH_TOKEN].filter(Boolean);
  const logins = [...keys, env.CLAUDE_CODE_OAUTH_TOKEN, primaryApiKey, ...claudeTokens()];
  const secrets = logins.filter((secret) => secret !== undefined);
  // On macOS the login itself is in the keychain.
  const inKeychain = process.platform === 'darwin' && Boolean(oauthAccount);
  const loggedIn = secrets.some(Boolean) || settings.apiKeyHelper || inKeychain;
  const ownUpstream = env.ANTHROPIC_BASE_URL || 'https://api.anthropic.com';
  const keyless = upstream !== undefined && keys.length === 0 && !settings.apiKeyHelper;
  const placeholderKey: Record<string, string> = keyless ? { ANTHROPIC_AUTH_TOKEN: NO_KEY } : {};

  async function helperKey(): Promise<Record<string, string>> {
    if (!own.apiKeyHelper || keys.length > 0) return {};
    const key = await keyFromHelper("Claude Code's apiKeyHelper", ['/bin/sh', '-c', own.apiKeyHelper], directory);
    return { ANTHROPIC_API_KEY: key, ANTHROPIC_AUTH_TOKEN: key };
  }

  /** Claude Code chooses among its keys and logins itself, so what it sends is checked. */
  function withoutLogin(headers: IncomingHttpHeaders): IncomingHttpHeaders {
    const sent = [headers.authorization, headers['x-api-key']].map(tokenIn);
    // A helper may give a new key at any time, so its keys are known only by being no stored login.
    const fromHelper = settings.apiKeyHelper ? sent.filter((key) => !isLogin(key)) : [];
    return withOnlyKeys(headers, [...keys, env.ANTHROPIC_CUSTOM_HEADERS, ...fromHelper]);
  }
  const isLogin = (key: string): boolean => key.startsWith('sk-ant-oat') || secrets.includes(key);

  return {
    model: env.ANTHROPIC_MODEL || own.model,
    takesBareModelName: upstream !== undefined || isVendorUrl(ownUpstream),
    home: [directory, ...(CLAUDE_CONFIG_DIR ? [] : [state])],
    route: upstream ? { upstream: () => upstream, editHeaders: withoutLogin } : { upstream: () => ownUpstream },
    renewIfExpiring: (signal) =>
      renewIfExpiring(command?.program ?? findProgram('claude') ?? 'claude', inKeychain, signal),
    renewalLock: renewalLock(),
    secrets,
    missingLogin: loggedIn || upstream ? undefined : 'Run `claude auth login`, or set ANTHROPIC_API_KEY.',
    launch: async (request) =>
      headlessLaunch(request, {
        ...Object.fromEntries(CARRIED_SETTINGS.map((key) => [key, own[key]])),
        env: { ...variablesMatching(CARRIED_VARIABLES, env), ...(await helperKey()), ...placeholderKey },
      }),
    guard: (request) => guardedLaunch(args, given, placeholderKey, request),
  };
}
