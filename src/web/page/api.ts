import { useEffect, useRef, useState } from 'preact/hooks';

const HIDDEN_PAUSE_MS = 10_000;
const RETRY_MS = 1000;

/** The server gave no answer, or it is another server than the one that sent this page. */
export class Unreachable extends Error {}

export type Query = Record<string, string | number>;

export function apiPath(name: string, query: Query): string {
  return `api/${name}?${new URLSearchParams(Object.entries(query).map(([key, value]) => [key, String(value)]))}`;
}

async function request(path: string, init?: RequestInit): Promise<string> {
  const lost = (): never => {
    throw new Unreachable('fak does not answer. If you have closed it, run `fak ui` again and open its new address.');
  };
  const response = await fetch(path, init).catch(lost);
  const text = await response.text().catch(lost);
  if (response.ok) return text;
  if (response.status === 403) throw new Unreachable('fak was started again. Open the new address that it printed.');
  throw new Error(text.startsWith('{') ? (JSON.parse(text) as { error: string }).error : text);
}

export async function get<T>(path: string): Promise<T> {
  return JSON.parse(await request(path)) as T;
}

/** Has everything on the page read again now. */
export const refresh = (): void => void document.dispatchEvent(new Event('refresh'));

export async function post<T>(name: string, body: object): Promise<T> {
  const init = { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) };
  try {
    return JSON.parse(await request(`api/${name}`, init)) as T;
  } finally {
    refresh();
  }
}

/**
 * Calls `step` again and again, each time after the pause that it returned, until the returned function is called. A tab
 * that is hidden goes slowly, and catches up as soon as it is shown.
 */
export function repeat(step: (isStopped: () => boolean) => Promise<number>): () => void {
  const stopping = new AbortController();
  const { signal } = stopping;
  let wake = (): void => {};
  for (const name of ['visibilitychange', 'refresh']) document.addEventListener(name, () => wake(), { signal });
  void (async () => {
    while (!signal.aborted) {
      const woken = new Promise<void>((resolve) => {
        wake = resolve;
      });
      const pause = await step(() => signal.aborted);
      const timer = setTimeout(wake, document.hidden ? Math.max(pause, HIDDEN_PAUSE_MS) : pause);
      await woken;
      clearTimeout(timer);
    }
  })();
  return () => stopping.abort();
}

export interface Live<T> {
  /** The last answer. It stays while there is an error. */
  value?: T;
  error?: Error;
}

/**
 * What the server has at this path, kept up to date by asking again. Each answer is whole, so a lost one is never missed.
 * A stream would need a replay after a lost connection, and would hold one of a browser's six connections for each tab.
 */
export function useLive<T>(path: string, pauseAfter: (value: T) => number): Live<T> {
  const [live, setLive] = useState<Live<T>>({});
  const shown = useRef<string | undefined>(undefined);
  useEffect(
    () =>
      repeat(async (isStopped) => {
        try {
          const text = await request(path);
          const value = JSON.parse(text) as T;
          if (isStopped()) return 0;
          if (text !== shown.current) setLive({ value });
          shown.current = text;
          return pauseAfter(value);
        } catch (error) {
          shown.current = undefined;
          if (!isStopped()) setLive(({ value }) => ({ value, error: error as Error }));
          return RETRY_MS;
        }
      }),
    [path],
  );
  return live;
}
