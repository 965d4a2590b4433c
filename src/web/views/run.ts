import type { AssignmentStatus, Status } from '../../status/schema.ts';
import { capitalised, listed } from '../../support/text.ts';
import { unreadBy } from '../../view/messages.ts';
import { runSections, titleOf, verdictCard } from '../../view/report/html.ts';
import { type Content, html, listSection, type Markup, output, sentence } from '../../view/report/markup.ts';
import { assignmentIcon, shownState } from '../../view/status-icons.ts';
import { activity, PHASES, shortRunId, timeAndTokens } from '../../view/wording.ts';
import type { SubjectView } from '../protocol.ts';
import type { Files } from '../run-diffs.ts';
import { type LiveRow, liveCard } from './live-card.ts';
import { transcriptTabs } from './transcripts.ts';

function rowOf(assignment: AssignmentStatus): LiveRow {
  return {
    name: assignment.id,
    icon: assignmentIcon(assignment),
    word: shownState(assignment),
    action: activity(assignment),
    remark: timeAndTokens(assignment),
  };
}

function headOf(status: Status, files: Files): Markup {
  const { state, phase, assignments, landing } = status;
  if (state === 'running') {
    const heading = capitalised(phase ? PHASES[phase.name] : state);
    return liveCard(status, { heading, note: phase?.note, rows: assignments.map(rowOf) });
  }
  // An error, such as changes in the way, was told to whoever asked for the landing, and says nothing of the work.
  if (landing?.state !== 'refuted' && landing?.state !== 'unverified') return verdictCard(status, files);
  return html`${verdictCard(status, files)}<div class="card pad stack">
<p class="note bad"><b>The last landing failed.</b> ${sentence(landing.reason)}</p>${output(landing.tail)}</div>`;
}

function messageSection({ messages }: Status): Content {
  const rows = messages.map((message) => {
    const { text, assignment } = message;
    const waiting = unreadBy(message);
    return html`<li><p class="remark">To ${assignment ?? 'all'}${waiting.length > 0 && `, not read yet by ${listed(waiting)}`}</p>
<p class="prose">${text}</p></li>`;
  });
  return listSection('Your messages', '', rows);
}

function parentOf({ group }: Status): SubjectView['parent'] {
  if (group?.rival_of) return { id: group.rival_of, label: 'One of several rivals' };
  return group?.kind === 'wave' ? { id: group.id, label: `Item ${group.item} of a wave` } : undefined;
}

export function runView(status: Status, files: Files): Omit<SubjectView, 'decisions'> {
  const sections = Object.entries({ messages: messageSection(status), ...runSections(status, files) });
  return {
    id: status.run_id,
    shortId: shortRunId(status.run_id),
    title: titleOf(status),
    launchedAt: status.launched_at,
    parent: parentOf(status),
    isLive: status.state === 'running',
    head: headOf(status, files).source,
    sections: Object.fromEntries(sections.map(([name, content]) => [name, html`${content}`.source])),
    transcripts: transcriptTabs(status),
  };
}
