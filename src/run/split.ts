import { sharedChecks } from '../journal/declared-checks.ts';
import type { Entry } from '../journal/events.ts';
import type { Assignment } from '../plan/assignment.ts';
import { leadAssignmentsSchema, readLeadAssignments } from '../plan/lead-assignments.ts';
import { type AgentChoice, leadOf, workerRoles } from '../plan/roles.ts';
import { askAgent } from './ask-agent.ts';
import { single } from './assignments.ts';
import { effortBrief, splitBrief } from './briefs/lead.ts';
import { taskWithMessages } from './briefs/messages.ts';
import { effortQuestion } from './briefs/replies.ts';
import { tellingLead } from './live-messages.ts';
import type { Run } from './run.ts';

const OVERVIEW_PATHS = 200;

type Split = Pick<Entry<'assigned'>, 'assignments' | 'thread'>;

async function askForSplit(run: Run, lead: AgentChoice): Promise<Split | undefined> {
  const { state, journal, history } = run;
  const { settings } = state;
  const effort = settings.effort === 'auto';
  const checks = sharedChecks(state).map(({ command }) => command);
  const overview = history.base
    .children('')
    .slice(0, OVERVIEW_PATHS)
    .map((path) => (history.base.entry(path) ? path : `${path}/`));
  journal.enter('splitting');
  const asking = askAgent<Assignment[]>(run, 'lead', lead, {
    prompt: splitBrief({
      task: taskWithMessages(state),
      workers: workerRoles(settings).length,
      checks,
      readOnly: settings.read_only,
      choosesEffort: effort,
      overview,
    }),
    mayGoOn: settings.read_only ? 'read' : 'write',
    replySchema: leadAssignmentsSchema({ effort }),
    read(split, last) {
      const read = readLeadAssignments(split, { effort, readOnly: settings.read_only, orderOverlaps: last });
      return 'error' in read ? read : { answer: read.assignments };
    },
  });
  const reply = await tellingLead(run, asking);
  if ('error' in reply) {
    journal.warn('went_solo', `The lead's split cannot be used (${reply.error}), so one worker takes the whole task.`);
    return undefined;
  }
  const { answer: assignments, thread } = reply;
  // A worker with sub-agents needs other instructions than the lead's, and a thread keeps those that it began with.
  if (assignments.length === 1) return { assignments, thread: settings.effort === 'ultracode' ? undefined : thread };
  // A shared check fails until all parts are done, so as one part's own check it would get that part rejected.
  const ownChecks = (spec: Assignment): string[] => spec.checks.filter((check) => !checks.includes(check));
  return { assignments: assignments.map((spec) => ({ ...spec, checks: ownChecks(spec) })) };
}

async function withChosenEfforts(
  run: Run,
  written: Assignment[],
  lead: AgentChoice | undefined,
): Promise<Assignment[]> {
  const open = written.filter(({ effort }) => (effort ?? run.state.settings.effort) === 'auto');
  if (!lead || open.length === 0) return written;
  run.journal.enter('splitting');
  const reply = await askAgent(run, 'lead', lead, {
    ...effortQuestion(),
    prompt: effortBrief(run.state.launch.task.text, open),
  });
  const chosen = new Map('answer' in reply ? reply.answer.assignments.map(({ id, effort }) => [id, effort]) : []);
  return written.map((spec) => (open.includes(spec) ? { ...spec, effort: chosen.get(spec.id) ?? 'auto' } : spec));
}

/** Gives the run its first assignments: the user's, the lead's, or one for the whole task. */
export async function assign(run: Run): Promise<void> {
  const { state, journal } = run;
  if (state.assignments.size > 0) return;
  const lead = leadOf(state.settings);
  const written = state.settings.solo ? undefined : state.launch.task.assignments;
  if (written) {
    const assignments = await withChosenEfforts(run, written, lead);
    return journal.record({ type: 'assigned', author: 'user', assignments, follows: [] });
  }
  const split = lead && (await askForSplit(run, lead));
  journal.record(split ? { type: 'assigned', author: 'lead', ...split, follows: [] } : single(state));
}
