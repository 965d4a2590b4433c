const OF_TODAY = new Intl.DateTimeFormat(undefined, { hour: 'numeric', minute: '2-digit' });
const OF_ANOTHER_DAY = new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric' });
const IN_FULL = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });

/** A run whose journal cannot be read has no time. */
export const fullTime = (iso: string): string => iso && IN_FULL.format(new Date(iso));

export function shortTime(iso: string): string {
  const at = new Date(iso);
  return iso && (at.toDateString() === new Date().toDateString() ? OF_TODAY : OF_ANOTHER_DAY).format(at);
}
