// What the worker that mends a landing, and its reviewer, are told.
import type { AssignmentRecord } from '../../journal/assignment-record.ts';
import { assignmentStates } from '../../journal/assignment-state.ts';
import type { RunState } from '../../journal/state.ts';
import type { Assignment } from '../../plan/assignment.ts';
import { EVERYTHING } from '../../plan/paths.ts';
import { taskWithMessages } from '../../run/briefs/messages.ts';
import { describeAssignment } from '../../run/review-work.ts';
import { quoted } from '../../support/prompt-layout.ts';
import { listed, oneLine } from '../../support/text.ts';
import type { TaskDescription } from '../../verify/reviewer-brief.ts';
import type { Change } from '../../workspace/git/change.ts';
import { type Range } from '../../workspace/result/replay.ts';
import type { FinishedRun } from './finished-run.ts';
import { declaredBy, type Fault } from './recheck.ts';

const MENDER = 'land';

/** Work that does not fit a branch's tip. */
export interface WorkToMend extends Range {
  /** The work on the tip, with conflict markers where git could not merge it. */
  changes: Change[];
  conflicts: string[];
  fault: Fault;
}

function taskOf(onto: string, { conflicts, fault }: WorkToMend): string {
  const problem =
    conflicts.length > 0
      ? `Git could not merge ${listed(conflicts, 50)}. Between conflict markers, the first part is from ${onto}, the second is what both started from, and the last is from the work. Resolve each conflict so that both changes have their effect.\n${quoted('what git said', fault.tail ?? '')}`
      : `They merge cleanly, but do not hold together. ${fault.detail}`;
  return [
    `Fit the work to ${onto}.`,
    `The task is done and was checked, but ${onto} has had new commits since. HEAD is ${onto} as it is now, and the uncommitted changes in your copy are the work. ${problem}`,
    `Keep all that the new commits changed, and leave their tests as they are: change the work to fit them. Keep the work's own tests too.`,
  ].join('\n\n');
}

/** The branch may move again after the user has answered, and the worker then starts afresh. */
function saidEarlier({ mender, messages }: RunState, id: string): string[] {
  const claim = mender?.attempts.at(-1)?.turn?.claim;
  return [
    ...messages.readBy(id).flatMap(({ assignment, text }) => (assignment ? `The user said earlier: ${text}` : [])),
    ...(claim?.status === 'blocked' && messages.waitFor(id)
      ? [`The user's message answers this: ${claim.summary}`]
      : []),
  ];
}

export function specFor(state: RunState, finishedRun: FinishedRun, toMend: WorkToMend): Assignment {
  const { assignments } = state;
  const written = new Set(toMend.changes.flatMap(({ path, after }) => (after ? [path] : [])));
  const artifacts = [...assignments.values()].flatMap(({ spec, author }) => (author === 'user' ? spec.artifacts : []));
  let id = MENDER;
  while (assignments.has(id)) id += '-branch';
  return {
    id,
    text: [taskOf(finishedRun.onto, toMend), ...saidEarlier(state, id)].join('\n\n'),
    write: [EVERYTHING],
    artifacts: artifacts.filter((path) => written.has(path)),
    checks: [...new Set(declaredBy([finishedRun]).map(({ command }) => command))],
    after: [],
    edits_checks: false,
  };
}

/** The reviewer reads all the work again, so it has to know all that the user has said of it and allowed. */
export function describeMending(state: RunState, record: AssignmentRecord): TaskDescription {
  const parts = assignmentStates(state).flatMap((each) => (each.kind === 'submitted' ? each.record : []));
  const described = parts.map((part) => describeAssignment(state, part));
  const own = describeAssignment(state, record);
  const text = [
    'Its diff is all the work of the task, fitted to a branch that has moved. It has to keep both the work and what the branch changed. The work was:',
    ...described.map((part) => (part.text === state.launch.task.text ? 'the whole task' : oneLine(part.text, 2000))),
    ...state.waivers.map(
      ({ detail }) =>
        `The user has overruled this objection, so reject nothing for it:\n${quoted('objection', detail)}`,
    ),
  ].join('\n  ');
  const userMessages = [...described, own].flatMap((part) => part.userMessages);
  return { text: taskWithMessages(state), assignments: [{ ...own, text, userMessages }] };
}
