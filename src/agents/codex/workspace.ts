import type { IncomingHttpHeaders } from 'node:http';
import { Upstream } from '../../gateway/upstream.ts';

export const CHATGPT_BACKEND = 'https://chatgpt.com/backend-api/';
const UNRESTRICTED = 'NO_CONSTRAINT';
const SENT_HEADERS = ['authorization', 'chatgpt-account-id', 'originator', 'user-agent'];

interface AccountsCheck {
  accounts?: { id?: string; workspace_backend_origin?: string; account_routing_override?: string }[];
}

/** Where a ChatGPT workspace has its model requests served. One with data residency names its region. */
export interface WorkspaceRoute {
  baseUrl: string;
  headers: IncomingHttpHeaders;
}

const routesByLogin = new Map<string, Promise<WorkspaceRoute>>();

async function discover(headers: IncomingHttpHeaders, backend: string): Promise<WorkspaceRoute> {
  const url = new URL(`${backend.replace(/\/$/, '')}/wham/accounts/check`);
  const sent = Object.fromEntries(Object.entries(headers).filter(([name]) => SENT_HEADERS.includes(name)));
  const { accounts } = (await Upstream.getJson<AccountsCheck>(url, sent)) ?? {};
  const account = Array.isArray(accounts) ? accounts.find(({ id }) => id === headers['chatgpt-account-id']) : undefined;
  const { workspace_backend_origin: origin, account_routing_override: region } = account ?? {};
  return {
    baseUrl: new URL('/backend-api/codex', origin?.startsWith('https://') ? origin : CHATGPT_BACKEND).href,
    headers: region && region !== UNRESTRICTED ? { 'x-openai-account-routing-override': region } : {},
  };
}

/** Asks ChatGPT for the route of the login in these headers, as Codex's built-in provider does. */
export function workspaceRoute(headers: IncomingHttpHeaders, backend = CHATGPT_BACKEND): Promise<WorkspaceRoute> {
  const login = JSON.stringify([backend, headers.authorization, headers['chatgpt-account-id']]);
  const route = routesByLogin.get(login) ?? discover(headers, backend);
  routesByLogin.set(login, route);
  return route;
}
