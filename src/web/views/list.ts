import type { Pressing, RunEntry, WaveEntry } from '../../app/overview.ts';
import { groupBy } from '../../support/collections.ts';
import { oneLine, plural } from '../../support/text.ts';
import { compact } from '../../view/figures.ts';
import { STATE_ICONS, VERDICT_ICONS } from '../../view/status-icons.ts';
import type { ListRow, ListView } from '../protocol.ts';

type Icon = Pick<ListRow, 'sign' | 'tone' | 'word'>;
type RowState = Pick<RunEntry, 'verdict' | 'needs' | 'hasLanded'> & { state: string; stopped: string | null };
type Placed = ListRow & { group: (typeof GROUPS)[number] };

const GROUPS = ['Needs you', 'Running', 'Ready to land', 'Earlier'] as const;
const NEEDS: Partial<Record<Pressing, Icon>> = {
  answer: { ...STATE_ICONS.asking, word: 'has a question' },
  accept: { sign: '!', tone: 'warn', word: 'needs your word' },
  raise_cap: { ...STATE_ICONS.stopped, word: 'at the token cap' },
};

function iconOf({ state, stopped, verdict, needs, hasLanded }: RowState): Icon {
  const needed = needs && NEEDS[needs];
  if (needed) return needed;
  if (state === 'running') return { ...STATE_ICONS.working, word: state };
  if (stopped === 'cancelled') return { ...STATE_ICONS.stopped, tone: 'quiet', word: stopped };
  if (stopped) return { ...STATE_ICONS.stopped, word: `stopped: ${stopped.replace('_', ' ')}` };
  const word = state === 'finished' ? verdict : state;
  return { ...VERDICT_ICONS[verdict], word: hasLanded ? `${word}, landed` : word };
}

function groupOf({ state, needs }: RowState): Placed['group'] {
  if (needs) return needs === 'land' ? 'Ready to land' : 'Needs you';
  return state === 'running' ? 'Running' : 'Earlier';
}

function runRow(run: RunEntry): Placed {
  const { run_id: id, task: title, launched_at: launchedAt, counted_tokens } = run;
  const remark = counted_tokens > 0 ? `${compact(counted_tokens)} tokens` : '';
  return { id, title, launchedAt, remark, ...iconOf(run), group: groupOf(run) };
}

function waveRow({ status, needs }: WaveEntry): Placed {
  const { wave_id, source, items, launched_at, outcome, stopped } = status;
  const verified = items.filter(({ verdict }) => verdict === 'verified');
  const rowState = {
    state: items.some(({ state }) => state === 'working') ? 'running' : status.state,
    verdict: outcome.verdict,
    hasLanded: verified.length > 0 && verified.every(({ landed }) => landed),
    stopped,
    needs,
  };
  return {
    id: wave_id ?? '',
    title: `Wave: ${oneLine(source.name)}`,
    launchedAt: launched_at ?? '',
    remark: `${verified.length} of ${plural(items.length, 'item')}`,
    ...iconOf(rowState),
    group: groupOf(rowState),
  };
}

/** At most `most` rows in each group, newest first. The runs of a wave's items are shown only to a search. */
export function listView(
  { runs, waves }: { runs: RunEntry[]; waves: WaveEntry[] },
  { find, most }: { find: string; most: number },
): Omit<ListView, 'repository' | 'canStart'> {
  const words = find.toLowerCase().split(/\s+/).filter(Boolean);
  const rows = [...runs.filter(({ isItem }) => !isItem || words.length > 0).map(runRow), ...waves.map(waveRow)];
  const matches = ({ id, title, word }: Placed): boolean => {
    const text = `${id} ${title} ${word}`.toLowerCase();
    return words.every((each) => text.includes(each));
  };
  const found = rows.filter(matches).sort((a, b) => (a.launchedAt < b.launchedAt ? 1 : -1));
  const byGroup = groupBy(found, ({ group }) => group);
  return {
    groups: GROUPS.flatMap((title) => {
      const all = byGroup.get(title);
      return all ? [{ title, rows: all.slice(0, most), more: Math.max(0, all.length - most) }] : [];
    }),
    needing: rows.filter(({ group }) => group === 'Needs you').length,
    isEmpty: rows.length === 0,
  };
}
