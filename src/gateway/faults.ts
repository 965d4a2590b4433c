import type { IncomingHttpHeaders } from 'node:http';
import { jsonObject } from '../support/json.ts';

/** A failure of the provider, the quota or the login. No agent is blamed for it. */
export interface Fault {
  cause: 'provider' | 'quota' | 'auth';
  /** The provider's own words are in it, so it may hold a key. */
  detail: string;
  /** When the provider says that it is worth trying again, in epoch milliseconds. */
  retryAt?: number;
  status?: number;
}

/** The fields of both vendors' error objects. */
export interface ProviderError {
  type?: unknown;
  code?: unknown;
  message?: unknown;
  details?: { error_code?: unknown } | null;
  resets_at?: unknown;
  resets_in_seconds?: unknown;
}

const QUOTA_CODE =
  /insufficient_quota|usage_limit|usage_not_included|spend_limit|credit_balance|credits_depleted|billing_|budget_(?:reached|exceeded)/;
const QUOTA_MESSAGE =
  /credit balance is too low|reached your specified (?:workspace )?API usage limits|out of extra usage/i;
const AUTH_CODE = /authentication_error|permission_error|invalid_api_key|token_expired/;
/** The request itself is at fault, so the agent has to hear of it: it may compact, drop a feature or give up. */
const REQUEST_CODE =
  /invalid_|unsupported_|context_length|too_large|not_found|_policy|policy_violation|hook_denied|image_/;
/** A 403 with such a code refuses one request, and not the login. */
const FORBIDDEN_REQUEST = /policy|hook_denied/;
const TEMPORARY_STATUSES = [407, 408, 409, 425, 429];

function textOf(value: unknown): string {
  return typeof value === 'string' ? value : '';
}

function codesOf(error: ProviderError): string {
  return [error.type, error.code, error.details?.error_code].map(textOf).join(' ');
}

function isQuota(error: ProviderError): boolean {
  return QUOTA_CODE.test(codesOf(error)) || QUOTA_MESSAGE.test(textOf(error.message));
}

function numberOf(value: unknown): number {
  return typeof value === 'number' ? value : textOf(value).trim() === '' ? Number.NaN : Number(value);
}

function retryTime(error: ProviderError, headers: IncomingHttpHeaders, quota: boolean): number | undefined {
  const message = textOf(error.message);
  const [, amount, unit] = /try again in (\d+(?:\.\d+)?) ?(ms|s)/i.exec(message) ?? [];
  const [, day, time] = /regain access on (\d{4}-\d\d-\d\d) at (\d\d:\d\d) UTC/.exec(message) ?? [];
  const now = Date.now();
  const resets = [
    numberOf(error.resets_at) * 1000,
    now + numberOf(error.resets_in_seconds) * 1000,
    numberOf(headers['anthropic-ratelimit-unified-reset']) * 1000,
    day ? Date.parse(`${day}T${time}Z`) : Number.NaN,
  ];
  const delays = [
    now + numberOf(headers['retry-after-ms']),
    now + numberOf(headers['retry-after']) * 1000,
    Date.parse(headers['retry-after'] ?? ''),
    now + numberOf(amount) * (unit === 'ms' ? 1 : 1000),
  ];
  // Every reply to a subscription states when its quota resets. That time matters only if the quota is used up.
  return [...(quota ? resets : []), ...delays].map(Math.ceil).find((at) => !Number.isNaN(new Date(at).getTime()));
}

function fault(cause: Fault['cause'], what: string, error: ProviderError, headers: IncomingHttpHeaders): Fault {
  const said = textOf(error.message) || codesOf(error).trim();
  return { cause, detail: said ? `${what}: ${said}` : what, retryAt: retryTime(error, headers, cause === 'quota') };
}

function causeOfStatus(status: number, error: ProviderError, headers: IncomingHttpHeaders): Fault['cause'] | undefined {
  const subscriptionSpent = status === 429 && headers['anthropic-ratelimit-unified-status'] === 'rejected';
  if (status === 402 || subscriptionSpent || isQuota(error)) return 'quota';
  // Cloudflare's check for bots says nothing about the login, and the next request may pass it.
  if (headers['cf-mitigated'] === 'challenge') return 'provider';
  if (status === 401 || (status === 403 && !FORBIDDEN_REQUEST.test(textOf(error.code)))) return 'auth';
  // An agent that followed a redirect would go round the gateway.
  return status < 400 || status >= 500 || TEMPORARY_STATUSES.includes(status) ? 'provider' : undefined;
}

function errorIn(body: string): ProviderError {
  const sent = jsonObject<ProviderError & { error?: unknown; detail?: unknown }>(body);
  return asProviderError(sent?.error ?? sent?.detail ?? sent);
}

/** The provider's own words in the body of an HTTP error. */
export function errorText(body: string): string {
  return textOf(errorIn(body).message) || body;
}

/**
 * llama.cpp answers 500 to every request of a thread in which a tool call was once cut short. Waiting does not mend
 * that, so it counts as a bad request, as it does on other servers.
 */
export function isUnreadableThread(status: number, body: string): boolean {
  return status === 500 && errorText(body).startsWith('Failed to parse tool call arguments');
}

/** What a reply that is not a 2xx means, or nothing when the request itself is at fault. */
export function faultOfStatus(status: number, headers: IncomingHttpHeaders, body: string): Fault | undefined {
  const error = errorIn(body);
  const cause = causeOfStatus(status, error, headers);
  return cause && { ...fault(cause, `HTTP ${status}`, error, headers), status };
}

/** What an error inside a 2xx reply means, or nothing when the request itself is at fault. */
export function faultOfEvent(sent: unknown): Fault | undefined {
  const error = asProviderError(sent);
  const what = 'an error in the reply';
  if (isQuota(error)) return fault('quota', what, error, {});
  if (AUTH_CODE.test(codesOf(error))) return fault('auth', what, error, {});
  return REQUEST_CODE.test(textOf(error.code) || textOf(error.type)) ? undefined : fault('provider', what, error, {});
}

function asProviderError(value: unknown): ProviderError {
  return typeof value === 'object' && value !== null ? value : { message: value };
}
