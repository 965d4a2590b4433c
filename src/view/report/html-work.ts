import { isAsking } from '../../status/questions.ts';
import type { AssignmentStatus, Status } from '../../status/schema.ts';
import { listed, oneLine, plural } from '../../support/text.ts';
import { claimedButUnchanged, earlierRejections, type RejectedAttempt } from '../rejections.ts';
import { assignmentIcon, stateCounts, stateText } from '../status-icons.ts';
import { timeAndTokens } from '../wording.ts';
import { type FileDiff } from './diff.ts';
import { diffView, OPEN_LINES } from './html-diff.ts';
import { badge, type Content, html, type Markup, output, section, sentence } from './markup.ts';

const MOST_FILES = 200;
export function workSection(status: Status, diffs: Map<string, FileDiff[]>): Content {
  const { assignments } = status;
  if (assignments.length === 0) return null;
  const earlier = earlierRejections(status);
  const open = [...diffs.values()].flat().reduce((sum, file) => sum + file.lines.length, 0) <= OPEN_LINES;
  const priority = ({ id, state }: AssignmentStatus): number => (state === 'rejected' ? 2 : Number(earlier.has(id)));
  const cards = assignments
    .toSorted((a, b) => priority(b) - priority(a))
    .map((assignment) => {
      const { id, role_id, model } = assignment;
      const remarks = [role_id, model, timeAndTokens(assignment)].filter(Boolean).join(' · ');
      return html`<article class="card work"><header class="pad line"><h3>${id}</h3>
${badge(assignmentIcon(assignment), stateText(assignment))}<span class="remark end">${remarks}</span></header>
<div class="sides"><div class="pad stack">${claimColumn(assignment, earlier.get(id) ?? [])}</div>
<div class="pad stack">${evidenceColumn(assignment, diffs.get(id) ?? [], open, status)}</div></div></article>\n`;
    });
  return section('Claims and evidence', stateCounts(assignments), cards);
}

const soFar = ({ state }: AssignmentStatus): string => (state === 'queued' || state === 'working' ? ' so far' : '');

function claimColumn(assignment: AssignmentStatus, earlier: RejectedAttempt[]): Markup {
  const { text, write, claim } = assignment;
  const sentBack = earlier.map(
    (span) => html`<p class="note warn"><b>Attempt ${span.attempt} was sent back: ${span.reason}.</b>
${sentence(span.detail)} ${span.claim && html`It had claimed <q>${oneLine(span.claim)}</q>`}</p>`,
  );
  return html`<h4>Was asked</h4><p class="prose">${sentence(text)}</p>
<p class="remark">${write.length > 0 ? html`May write <code>${listed(write, 20)}</code>` : 'May only read'}</p>
<h4>${claim?.status === 'blocked' ? 'Asks' : 'Claims'}</h4>
${claim?.summary ? html`<p class="prose">${sentence(claim.summary)}</p>` : html`<p class="remark">Nothing${soFar(assignment)}.</p>`}${sentBack}`;
}

function evidenceColumn(
  assignment: AssignmentStatus,
  files: FileDiff[],
  open: boolean,
  { findings, run_id }: Status,
): Markup {
  const { id, reason, detail, tail, write, changed, state } = assignment;
  const unchanged = state === 'accepted' || state === 'rejected' ? claimedButUnchanged(assignment) : [];
  const found = findings.filter((finding) => finding.assignment === id).length;
  const noDiffText =
    write.length === 0 ? `It only reads: ${plural(found, 'finding')}.` : `No file changed${soFar(assignment)}.`;
  return html`${reason && !isAsking(assignment) && html`<h4>Why it was rejected</h4><p class="note bad">${sentence(detail ?? reason)}</p>${output(tail)}`}
<h4>Git shows</h4>
${unchanged.length > 0 && html`<p class="note warn"><b>Claimed, but not changed:</b> <code>${listed(unchanged, 20)}</code></p>`}
${diffView(files, MOST_FILES, open, { run: run_id, assignment: id })}
${files.length === 0 && html`<p class="remark">${changed.length > 0 ? `Changed ${listed(changed, MOST_FILES)}` : noDiffText}</p>`}`;
}
