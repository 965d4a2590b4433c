// What the terminal, Markdown and HTML say alike about a wave.
import { needingUser } from '../../batch/wave/outcome.ts';
import type { WaveStopCause } from '../../batch/wave/record.ts';
import type { ItemStatus, WaveStatus } from '../../batch/wave/schema.ts';
import type { BacklogFormat } from '../../plan/backlog/backlog.ts';
import { countEach, groupBy } from '../../support/collections.ts';
import { grouped, listed, oneLine, plural } from '../../support/text.ts';
import { compact, duration, money } from '../figures.ts';
import { type Icon, STATE_ICONS, VERDICT_ICONS } from '../status-icons.ts';
import { refName, STOPS } from '../wording.ts';

const FORMATS: Record<BacklogFormat, string> = {
  checklist: 'a checklist',
  'spec-kit': "spec-kit's tasks",
  ralph: "ralph's stories",
  beads: "beads' issues",
  github: "GitHub's issues",
};

export const WAVE_STOPS: Record<WaveStopCause, string> = { ...STOPS, failing: 'three items in a row were not sound' };

export function sourceText({ source, items }: WaveStatus): string {
  const finished = source.finished > 0 ? `, ${grouped(source.finished)} finished before` : '';
  return `${oneLine(source.name)} (${FORMATS[source.format]}): ${plural(items.length, 'item')}${finished}`;
}

export function itemIcon({
  state,
  verdict,
  stopped,
  needs,
  landed,
  pull_request,
}: ItemStatus): Icon & { word: string } {
  if (state === 'working') return { ...STATE_ICONS.working, word: 'working' };
  if (state === 'blocked') return { sign: '⊘', tone: 'warn', word: 'blocked' };
  if (!verdict) return { ...STATE_ICONS.queued, word: 'queued' };
  if (needs === 'question') return { ...STATE_ICONS.asking, word: 'asking' };
  if (stopped) return { ...STATE_ICONS.stopped, word: 'stopped' };
  if (needs === 'not_delivered') return { sign: '!', tone: 'warn', word: 'held back' };
  return { ...VERDICT_ICONS[verdict], word: landed ? 'landed' : pull_request ? 'proposed' : verdict };
}

/** The ids of the first `most` items, and how many more there are. */
export function listedIds(items: readonly { id: string }[], most: number): string {
  const ids = items.map(({ id }) => id);
  return listed(ids, most);
}

/** `2 landed, 1 refuted`. */
export function itemCounts(items: readonly ItemStatus[]): string {
  const counts = countEach(items.map((item) => itemIcon(item).word));
  return [...counts].map(([word, count]) => `${grouped(count)} ${word}`).join(', ');
}

/** Where its work is now. */
export function placeOf({ landed, pull_request, ref }: ItemStatus): string {
  if (landed) return landed.commit.slice(0, 10);
  return pull_request ? oneLine(pull_request) : refName(ref ?? '');
}

export function costOf({ run_id, elapsed_ms, counted_tokens, cost }: ItemStatus): string {
  const parts = [
    run_id && duration(elapsed_ms),
    counted_tokens > 0 && `${compact(counted_tokens)} tokens`,
    cost !== undefined && money(cost),
  ];
  return parts.filter(Boolean).join(' · ');
}

/** What the user has to know about an item that needs them. `quoted` is an agent's or a check's own text. */
export function needText(item: ItemStatus): { lead: string; tests: string[]; quoted: string } {
  const { needs, verdict, reason, tail, questions, changed_tests: tests } = item;
  if (needs === 'question') return { lead: 'Its agent has a question.', tests, quoted: questions.join('\n\n') };
  const isOnlyTests = needs === 'changed_tests' && verdict === 'verified';
  const lead = isOnlyTests ? 'It is verified, but it changed tests that passed before. Look at them.' : (reason ?? '');
  return { lead, tests, quoted: tail ?? '' };
}

/** A wave's items as its report groups them, in the report's order. */
interface ItemGroups {
  needing: ItemStatus[];
  /** The ids of the items that are blocked for one reason, and the first of them. */
  blocked: { ids: string; first: ItemStatus }[];
  done: { title: string; items: ItemStatus[] }[];
  working: ItemStatus[];
  queued: ItemStatus[];
}

export function itemGroups({ items }: WaveStatus): ItemGroups {
  const verified = items.filter(({ verdict }) => verdict === 'verified');
  const titleOf = ({ landed, pull_request }: ItemStatus): string => {
    if (landed) return `Landed on ${oneLine(landed.onto)}`;
    return pull_request ? 'Pull requests' : 'Verified, on branches of their own';
  };
  const byPlace = groupBy(
    verified.toSorted((a, b) => Number(!a.landed) - Number(!b.landed)),
    titleOf,
  );
  const inState = (wanted: ItemStatus['state']): ItemStatus[] => items.filter(({ state }) => state === wanted);
  return {
    needing: needingUser(items).filter(({ needs }) => needs !== 'blocked'),
    blocked: [...groupBy(inState('blocked'), ({ reason }) => reason ?? '').values()].map((alike) => ({
      ids: listedIds(alike, 10),
      first: alike[0] as ItemStatus,
    })),
    done: [...byPlace].map(([title, alike]) => ({ title, items: alike })),
    working: inState('working'),
    queued: inState('queued'),
  };
}

/** One sentence for each reason for which items were left out. */
export function skippedText({ skipped }: WaveStatus): string[] {
  const byReason = groupBy(skipped, ({ reason }) => reason);
  return [...byReason].map(([reason, alike]) => `${listedIds(alike, 10)}: ${reason}`);
}
