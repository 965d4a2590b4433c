import { isAsking } from '../status/questions.ts';
import type { AssignmentStatus, Status } from '../status/schema.ts';
import { listed, oneLine } from '../support/text.ts';
import { claimedButUnchanged, earlierRejections, type RejectedAttempt } from './rejections.ts';
import { assignmentIcon, stateCounts, stateText } from './status-icons.ts';
import { lastLines, type TextLayout } from './text-layout.ts';
import { actionText, timeAndTokens } from './wording.ts';

/** With more assignments than this, only those that need attention are shown in full. */
const MOST_SHOWN_IN_FULL = 8;

export function assignmentLines(status: Status, layout: TextLayout): string[] {
  const { assignments } = status;
  if (assignments.length === 0) return [];
  const { paint } = layout;
  const earlier = earlierRejections(status);
  const heading = `${paint('strong', 'Assignments')}  ${paint('quiet', stateCounts(assignments))}`;
  const inFull = (shown: AssignmentStatus[]): string[] =>
    shown.flatMap((one) =>
      fullLines(one, earlier.get(one.id) ?? [], shown.length > MOST_SHOWN_IN_FULL ? 3 : 20, layout),
    );
  if (assignments.length <= MOST_SHOWN_IN_FULL) return [heading, ...inFull(assignments)];

  const within = (...states: AssignmentStatus['state'][]): AssignmentStatus[] =>
    assignments.filter(({ state }) => states.includes(state));
  const accepted = within('accepted');
  const queued = within('queued').map(({ id }) => id);
  const idWidth = Math.min(24, Math.max(0, ...accepted.map(({ id }) => id.length)));
  return [
    heading,
    ...accepted.map((one) => briefLine(one, idWidth, layout)),
    ...(queued.length > 0 ? layout.labelled(2, '· queued  ', oneLine(listed(queued, 12), 1000)) : []),
    // Last, so that they are still on the screen.
    ...inFull(within('working', 'stopped', 'rejected')),
  ];
}

function paths(names: readonly string[], most: number): string {
  return oneLine(listed(names, most), 1000);
}

function briefLine(assignment: AssignmentStatus, idWidth: number, { paint }: TextLayout): string {
  const { id, changed, claim, proof } = assignment;
  const { sign, tone } = assignmentIcon(assignment);
  return [
    `  ${paint(tone, sign)} ${oneLine(id).padEnd(idWidth)}`,
    paint(tone, (proof ?? 'no proof').padEnd(6)),
    changed.length > 0 && paths(changed, 1),
    claim?.summary && paint('quiet', `“${oneLine(claim.summary, 40)}”`),
  ]
    .filter(Boolean)
    .join('  ');
}

function fullLines(
  assignment: AssignmentStatus,
  earlier: RejectedAttempt[],
  tailLines: number,
  layout: TextLayout,
): string[] {
  const { id, state, claim, changed, write, action, detail, tail, ref } = assignment;
  const { sign, tone } = assignmentIcon(assignment);
  const { paint } = layout;
  const row = (label: string, text: string | false | null | undefined): string[] =>
    text ? layout.labelled(6, label.padEnd(9), text) : [];
  const readBack = write.length > 0 && (state === 'accepted' || (state === 'rejected' && assignment.attempts > 0));
  const unchanged = readBack ? claimedButUnchanged(assignment) : [];
  const title = `  ${paint(tone, sign)} ${paint('strong', oneLine(id))}  ${paint(tone, stateText(assignment))}`;
  return [
    `${title}  ${paint('quiet', timeAndTokens(assignment))}`.trimEnd(),
    ...earlier.flatMap((span) => row('caught', rejectedAttemptText(span))),
    ...row('now', state !== 'accepted' && action && oneLine(actionText(action))),
    ...row(
      claim?.status === 'blocked' ? 'asks' : 'claimed',
      claim && oneLine(claim.summary, isAsking(assignment) ? 8000 : 600),
    ),
    ...row('changed', changed.length > 0 ? paths(changed, 8) : readBack && 'nothing'),
    ...row('but not', changed.length > 0 && paths(unchanged, 8)),
    ...row('why', !isAsking(assignment) && detail !== claim?.summary && detail && oneLine(detail, 1000)),
    ...layout.quote(6, lastLines(tail ?? '', tailLines)),
    ...row('kept at', state !== 'accepted' && changed.length > 0 && ref && oneLine(ref, 1000)),
  ];
}

function rejectedAttemptText({ attempt, claim, reason, detail }: RejectedAttempt): string {
  const said = claim ? ` It had claimed “${oneLine(claim, 80)}”` : '';
  return `attempt ${attempt} (${reason}): ${oneLine(detail ?? '', 300)}${said}`;
}
