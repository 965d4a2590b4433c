import { needingUser } from '../../batch/wave/outcome.ts';
import type { WaveStatus } from '../../batch/wave/schema.ts';
import { oneLine } from '../../support/text.ts';
import { spentOfCap } from '../figures.ts';
import { textOf } from '../for-model.ts';
import { itemCounts, itemIcon } from './wording.ts';

const MOST_ITEMS = 10;

/** What an agent is told of a wave: the counts, and the items that need the user first. */
export function waveForModel({ wave_id, state, outcome, items, budget }: WaveStatus): string {
  const isGoing = state === 'running';
  const tokens = `${spentOfCap(budget)} tokens`;
  const inOrder = [...new Set([...needingUser(items), ...items])];
  const lines = inOrder.slice(0, MOST_ITEMS).map((item) => {
    const { id, title, needs, questions, reason } = item;
    const why = needs === 'question' ? `“${oneLine(questions.join(' '), 500)}”` : needs && oneLine(reason ?? '', 300);
    return `Item ${id} (“${oneLine(title, 60)}”): ${itemIcon(item).word}. ${why ?? ''}`.trim();
  });
  return textOf([
    `Wave ${wave_id} is ${isGoing ? 'still going' : outcome.verdict}: ${itemCounts(items)}; ${tokens}.`,
    !isGoing && oneLine(outcome.reason, 600),
    ...lines,
    'For one item, give its id as `item` to any tool.',
  ]);
}
