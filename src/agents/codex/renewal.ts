import { join } from 'node:path';
import { codexHome } from '../../support/agent-logins.ts';
import { readIfThere } from '../../support/files.ts';
import { jsonObject } from '../../support/json.ts';
import { shellWord } from '../../support/text.ts';
import { RENEWAL_WINDOW_MS, renewOnce } from '../renewal.ts';

/** After these, `codex app-server` renews a token that has not expired. It answers once the new one is stored. */
const RENEWAL_REQUESTS = [
  { id: 1, method: 'initialize', params: { clientInfo: { name: 'fak', version: '1' } } },
  { method: 'initialized' },
  { id: 'renewed', method: 'account/read', params: { refreshToken: true } },
];

/** The access token of the ChatGPT login in auth.json. */
function storedToken(): string | undefined {
  const text = readIfThere(join(codexHome(), 'auth.json')) ?? '';
  return jsonObject<{ tokens?: { access_token?: string } | null }>(text)?.tokens?.access_token;
}

function isExpiring(token: string): boolean {
  const [, payload = ''] = token.split('.');
  const claims = jsonObject<{ exp?: number }>(Buffer.from(payload, 'base64url').toString());
  return Number(claims?.exp) * 1000 - Date.now() < RENEWAL_WINDOW_MS;
}

function renew(program: string, token: string, expiring: boolean, signal?: AbortSignal): Promise<void> {
  const codex = `${shellWord(program)} --disable plugins --disable apps`;
  const requests = RENEWAL_REQUESTS.map((request) => shellWord(JSON.stringify(request))).join(' ');
  // app-server would renew an expiring token twice. It also exits when its input closes, so that is held open.
  const command = expiring
    ? `${codex} debug models`
    : `{ printf '%s\\n' ${requests}; sleep 60; } | ${codex} app-server | { grep -q '"renewed"'; kill 0; }`;
  const isStored = (): boolean => (storedToken() ?? token) === token;
  return renewOnce({ home: codexHome(), token, isStored, command }, signal);
}

/** Renews a ChatGPT login that is about to expire. One in a keyring cannot be read, so Codex is asked to look. */
export async function renewIfExpiring(program: string, inKeyring: boolean, signal?: AbortSignal): Promise<void> {
  const token = storedToken();
  if (token ? isExpiring(token) : inKeyring) await renew(program, token ?? 'keyring', true, signal);
}

/** Renews the ChatGPT login whose token the provider has refused. Codex reads it again when it hears of the refusal. */
export function renewRefused(program: string, token: string, signal: AbortSignal): Promise<void> {
  return renew(program, token, isExpiring(token), signal);
}
