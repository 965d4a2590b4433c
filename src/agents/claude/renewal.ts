import { join } from 'node:path';
import { claudeHome } from '../../support/agent-logins.ts';
import { readIfThere } from '../../support/files.ts';
import { jsonObject } from '../../support/json.ts';
import { shellWord } from '../../support/text.ts';
import { RENEWAL_WINDOW_MS, renewOnce } from '../renewal.ts';

interface StoredLogin {
  accessToken?: string;
  expiresAt?: number;
}

function storedLogin(): StoredLogin | undefined {
  const text = readIfThere(join(claudeHome(), '.credentials.json'));
  return jsonObject<{ claudeAiOauth?: StoredLogin }>(text ?? '')?.claudeAiOauth;
}

/** Claude Code holds this while it renews its login, so that only one of its processes does. */
export function renewalLock(): string {
  return join(claudeHome(), '.oauth_refresh.lock');
}

/**
 * Renews a login that is about to expire. Claude Code would do so as it starts, even when it uses an API key. A login in
 * the keychain cannot be read, so Claude Code is asked to look.
 */
export async function renewIfExpiring(program: string, inKeychain: boolean, signal?: AbortSignal): Promise<void> {
  const login = storedLogin();
  const expiring = login ? Number(login.expiresAt) - Date.now() < RENEWAL_WINDOW_MS : inKeychain;
  if (!expiring) return;
  const token = login?.accessToken ?? 'keychain';
  const isStored = (): boolean => (storedLogin()?.accessToken ?? token) === token;
  await renewOnce({ home: claudeHome(), token, isStored, command: `${shellWord(program)} auth status` }, signal);
}
