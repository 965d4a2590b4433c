import type { Decision } from '../../app/decisions.ts';
import type { WaveStatus } from '../../batch/wave/schema.ts';
import type { Status } from '../../status/schema.ts';
import { shortDigest } from '../../support/digest.ts';
import { listed, oneLine, plural } from '../../support/text.ts';
import { spendingRemarks } from '../../view/figures.ts';
import { type Content, html, sentence } from '../../view/report/markup.ts';
import { waiverText } from '../../view/wording.ts';
import type { DecisionView } from '../protocol.ts';

type Wording = Omit<DecisionView, 'key' | 'body' | 'place'> & { body?: Content; place?: DecisionView['place'] };

export const DOING: Record<Decision['kind'], string> = {
  answer: 'Sending your answer',
  message: 'Sending your message',
  accept: 'Judging the work again',
  raise_cap: 'Resuming',
  resume: 'Resuming',
  land: 'Landing',
  cancel: 'Stopping, and keeping the work',
};

const remark = (text: string): Content => html`<p class="remark">${text}</p>`;
const capField = (initial: string): Wording['field'] => ({ kind: 'tokens', label: 'New total of tokens', initial });

function waiverWording({ assignment, waivers }: Extract<Decision, { kind: 'accept' }>): Wording {
  if (!assignment) {
    const body = remark(`The waivers above, of ${listed([...new Set(waivers.map((each) => each.assignment))])}.`);
    return { tone: 'warn', title: 'Or accept them all', body, button: 'Accept all' };
  }
  const rules = waivers.map((waiver) => html`<p class="note warn prose">${sentence(waiverText(waiver))}</p>`);
  return {
    tone: 'warn',
    title: `Accept the rejected work of “${oneLine(assignment)}”?`,
    body: [rules, remark('This waives that rule alone, and the work is judged again. A waiver is no proof.')],
    button: 'Accept',
  };
}

function landingWording({ onto, items, proposedCap }: Extract<Decision, { kind: 'land' }>): Wording {
  return {
    tone: 'good',
    title: items ? `${plural(items.length, 'verified item')} can land` : 'Ready to land',
    body: remark('If the branch has moved, the checks run again on its tip first. Your uncommitted work never lands.'),
    field: proposedCap ? capField(proposedCap) : undefined,
    button: onto ? `Land on ${oneLine(onto, 60)}` : 'Land',
  };
}

function wordingOf(decision: Decision, status: Status | WaveStatus): Wording {
  switch (decision.kind) {
    case 'answer':
      return {
        tone: 'warn',
        title: `${'wave_id' in status ? 'Item ' : ''}${oneLine(decision.asker)} has a question`,
        body: html`<p class="note warn prose">${sentence(decision.question)}</p>`,
        field: { kind: 'text', label: 'Your answer', initial: '' },
        button: 'Answer',
      };
    case 'accept':
      return waiverWording(decision);
    case 'raise_cap':
      return {
        tone: 'warn',
        title: 'Go on with a higher cap?',
        body: remark(`Spent: ${spendingRemarks(status.budget).join(' · ')}. Nothing is lost.`),
        field: capField(decision.proposedCap),
        button: 'Resume',
      };
    case 'resume': {
      const { next } = status.outcome;
      const needsFlags = next && 'options' in next && Object.keys(next.options ?? {}).length > 0;
      const body = needsFlags
        ? 'This tries again with the same settings. To change them, type the command above in a terminal.'
        : 'It goes on from where it stopped, with the work that is done.';
      return { tone: 'busy', title: 'Go on?', body: remark(body), button: 'Resume' };
    }
    case 'land':
      return landingWording(decision);
    case 'message': {
      const label = status.state === 'running' ? 'Tell the workers something' : 'Ask for more work';
      return {
        place: 'footer',
        tone: 'busy',
        title: label,
        field: { kind: 'text', label, initial: '' },
        button: 'Send',
      };
    }
    case 'cancel':
      return { place: 'header', tone: 'bad', title: 'Stop, and keep the work', button: 'Cancel' };
  }
}

export const decisionKey = (decision: Decision): string => shortDigest(JSON.stringify(decision));

export function decisionView(decision: Decision, status: Status | WaveStatus): DecisionView {
  const { body, place = 'card', ...wording } = wordingOf(decision, status);
  return { key: decisionKey(decision), place, ...wording, body: html`${body}`.source };
}
