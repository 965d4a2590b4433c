import type { ItemStatus, WaveStatus } from '../../batch/wave/schema.ts';
import { waveSections, waveVerdictCard } from '../../view/wave/html.ts';
import { costOf, itemCounts, itemIcon, sourceText } from '../../view/wave/wording.ts';
import { actionText, shortRunId } from '../../view/wording.ts';
import type { SubjectView } from '../protocol.ts';
import { type LiveRow, liveCard } from './live-card.ts';

function rowOf(item: ItemStatus): LiveRow {
  const icon = itemIcon(item);
  const action = item.action ? actionText(item.action) : item.title;
  return { name: item.id, run: item.run_id, icon, word: icon.word, action, remark: costOf(item) };
}

/** Each item leads to its run, which has its diff and its transcripts. */
export function waveView(status: WaveStatus): Omit<SubjectView, 'decisions'> {
  const { wave_id, state, items, launched_at } = status;
  const rows = items.filter((item) => item.state === 'working').map(rowOf);
  const head =
    state === 'running'
      ? liveCard(status, { heading: 'Working', note: itemCounts(items), rows })
      : waveVerdictCard(status);
  return {
    id: wave_id ?? '',
    shortId: shortRunId(wave_id ?? ''),
    title: sourceText(status),
    launchedAt: launched_at ?? '',
    isLive: state === 'running' || rows.length > 0,
    head: head.source,
    sections: { items: waveSections(status, new Map()).source },
  };
}
