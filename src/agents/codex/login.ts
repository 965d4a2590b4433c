import { join } from 'node:path';
import { parseEnv } from 'node:util';
import { codexHome, codexTokens } from '../../support/agent-logins.ts';
import { readIfThere } from '../../support/files.ts';
import { keyFromHelper } from '../user-files.ts';
import type { Config, Provider } from './config.ts';

export interface Login {
  /** A key that Codex would not find in its own store. */
  key(): Promise<string | undefined>;
  /** Whether Codex signs its requests with the login that it has stored. */
  stored: boolean;
  /** Undefined for OpenAI's own service, whose address depends on the kind of login. */
  baseUrl?: string;
  missing?: string;
}

export function usesKeyring(config: Config): boolean {
  return ['keyring', 'auto'].includes(config.cli_auth_credentials_store ?? 'file');
}

/** Codex checks an access token or an agent identity with its issuer, at an address that fak does not relay. */
export function loginNeedsNetwork(): boolean {
  const stored = readIfThere(join(codexHome(), 'auth.json')) ?? '';
  return Boolean(process.env.CODEX_ACCESS_TOKEN) || /"(agent_identity|personal_access_token)":\s*["{]/.test(stored);
}

/** With `upstream`, the user has named a server that is not the agent's own. It gets a key if one is set, and no login. */
export function findLogin(config: Config, provider: Provider, upstream?: string): Login {
  const env = { ...process.env, ...parseEnv(readIfThere(join(codexHome(), '.env')) ?? '') };
  const { CODEX_API_KEY, CODEX_ACCESS_TOKEN, OPENAI_API_KEY, OPENAI_BASE_URL } = env;
  const login = (key: string | undefined, more: Partial<Login> = {}, fallbackUrl?: string): Login => ({
    key: async () => key,
    stored: false,
    baseUrl: upstream ?? provider.base_url ?? (fallbackUrl || undefined),
    ...more,
  });

  const { env_key, experimental_bearer_token, auth } = provider;
  if (env_key) {
    const key = env[env_key] || undefined;
    return login(key, { missing: key || upstream ? undefined : `Set ${env_key}, which its model provider asks for.` });
  }
  if (auth) {
    const argv = [auth.command, ...(auth.args ?? [])];
    const key = (): Promise<string> => keyFromHelper("The provider's auth.command", argv, auth.cwd ?? codexHome());
    return login(undefined, { key });
  }
  if (experimental_bearer_token || !provider.requires_openai_auth) return login(experimental_bearer_token);
  if (CODEX_API_KEY) return login(CODEX_API_KEY);
  if (upstream) return login(OPENAI_API_KEY || undefined);
  if (codexTokens().length > 0 || CODEX_ACCESS_TOKEN || usesKeyring(config)) return login(undefined, { stored: true });
  // Codex reads neither variable. A key must go only to the service that it was set for.
  if (OPENAI_API_KEY) return login(OPENAI_API_KEY, {}, OPENAI_BASE_URL);
  return login(undefined, { stored: true, missing: 'Run `codex login`, or set CODEX_API_KEY or OPENAI_API_KEY.' });
}
