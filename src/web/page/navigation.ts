import { useEffect, useState } from 'preact/hooks';

/** `id` is a run's or a wave's, or `new`, or empty. With `transcript`, the transcripts are shown and not the evidence. */
export interface Place {
  id: string;
  transcript?: string;
}

export function linkTo({ id, transcript }: Place): string {
  return transcript === undefined ? `#/${id}` : `#/${id}/transcripts/${transcript}`;
}

function currentPlace(): Place {
  const [, id = '', tab, key = ''] = location.hash.split('/');
  return { id, transcript: tab === 'transcripts' ? key : undefined };
}

export function usePlace(): Place {
  const [place, setPlace] = useState(currentPlace);
  useEffect(() => {
    const follow = (): void => setPlace(currentPlace());
    addEventListener('hashchange', follow);
    follow();
    return () => removeEventListener('hashchange', follow);
  }, []);
  return place;
}

function openNeighbour(step: number): void {
  const rows = [...document.querySelectorAll<HTMLAnchorElement>('.runs a')];
  const row = rows[rows.findIndex(({ hash }) => hash === linkTo({ id: currentPlace().id })) + step];
  row?.click();
  row?.scrollIntoView({ block: 'nearest' });
}

const find = (selector: string): HTMLElement | null => document.querySelector(selector);

/** None of them decides anything. */
const SHORTCUTS: Record<string, () => void> = {
  j: () => openNeighbour(1),
  k: () => openNeighbour(-1),
  n: () => find('.new-run')?.click(),
  t: () => find('.tabs a:not([aria-current])')?.click(),
  '/': () => find('.find')?.focus(),
};

export function onShortcut(event: KeyboardEvent): void {
  const target = event.target as HTMLElement;
  const isTyping = target.matches('input, textarea, select');
  if (isTyping && event.key === 'Escape') target.blur();
  const action = SHORTCUTS[event.key];
  if (!action || isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
}
