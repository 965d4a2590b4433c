import type { Progress } from '../app/observer.ts';
import { SETUP } from '../jobs/job.ts';
import type { Entry } from '../journal/events.ts';
import { rivalName } from '../journal/rivals.ts';
import type { Status } from '../status/schema.ts';
import { memoised } from '../support/collections.ts';
import { grouped, listed, oneLine, plural } from '../support/text.ts';
import type { CheckReport, Rejection } from '../verify/records.ts';
import { clock, duration } from './figures.ts';
import { answerCommand } from './messages.ts';
import { resultIcon } from './status-icons.ts';
import { distinctRuns, groupText, needsAttention, testCounts, testGroups } from './tests.ts';
import { withoutCiCommands } from './text-layout.ts';
import { PHASES, refName, STOPS, taskTitle } from './wording.ts';

const MOST_CHECKS = 10;

/** Progress for a pipe or a CI log: one line for each event that matters to a person. */
export function openEventLines(stream: NodeJS.WritableStream, status: () => Status): Progress {
  const describerOf = memoised((rival: number | undefined) => eventDescriber(status, rival));
  const warned = new Set<string>();
  let isChosen = false;
  let launch: Entry<'launched'> | undefined;
  let start: number | undefined;
  return {
    event(entry, rival) {
      start ??= entry.at;
      if (entry.type === 'launched') launch ??= entry;
      // Rivals share the launch, its warnings and the cap.
      const isKnown =
        entry.type === 'warned' ? warned.has(entry.message) : ['launched', 'resumed'].includes(entry.type);
      if (entry.type === 'warned') warned.add(entry.message);
      // The winner's last entry is written again when it gets the branch.
      if (rival && (isKnown || isChosen)) return;
      isChosen ||= entry.type === 'chosen';
      const describe = describerOf(rival);
      if (rival && launch) describe(launch);
      const stamp = `[${clock(entry.at - start)}]${rival ? ` rival ${rival}:` : ''}`;
      const lines = describe(entry).map((line) => `${stamp} ${withoutCiCommands(oneLine(line, 2000))}\n`);
      if (lines.length > 0) stream.write(lines.join(''));
    },
    close() {},
  };
}

/** A check's exit code has had its line. Of many checks, those that need attention and those of the whole run get one more. */
function worthALine(checks: readonly CheckReport[]): CheckReport[] {
  const runs = distinctRuns(checks).filter(({ tests, held_out }) => tests || held_out);
  if (runs.length <= MOST_CHECKS) return runs;
  return runs.filter((check) => check.assignment === null || needsAttention(check)).slice(0, MOST_CHECKS);
}

function testsLine(check: CheckReport): string {
  const command = oneLine(check.command, 80);
  if (check.held_out) return `check ${resultIcon(check).word} ${testCounts(check)}: ${command}`;
  const groups = testGroups([check], 1).map((group) => `${group.label}: ${groupText(group)}`);
  return `tests of ${command}: ${[testCounts(check), ...groups].join('; ')}`;
}

function eventDescriber(status: () => Status, rival?: number): (entry: Entry) => string[] {
  let baseTree: string | undefined;
  const latest = new Map<string, string>();
  /** Several entries can tell of one thing. */
  const ifNew = (subject: string, line: string): string[] => {
    if (latest.get(subject) === line) return [];
    latest.set(subject, line);
    return [line];
  };
  const rejected = (rejection: Rejection | undefined): string[] => {
    // A question has had its lines when the turn ended.
    if (!rejection || (rejection.reason === 'blocked' && rejection.final)) return [];
    const { assignment, reason, detail, advisory } = rejection;
    const what = advisory ? 'sent back for what the lead asked' : `rejected (${reason})`;
    return ifNew(`rejection of ${assignment}`, `${assignment}: ${what}: ${detail}`);
  };

  return (entry) => {
    switch (entry.type) {
      case 'launched':
        baseTree = entry.base.tree;
        return [`run ${entry.run_id} started: ${oneLine(taskTitle(entry.task), 100)}`];
      case 'resumed':
        latest.clear();
        return [`resumed with a cap of ${grouped(entry.settings.max_tokens)} tokens`];
      case 'tip_opened':
        latest.clear();
        baseTree = entry.tip.tree;
        return [`landing on ${entry.onto} at ${entry.tip.commit.slice(0, 10)}`];
      case 'mending_assigned':
        return entry.conflicts.length > 0 ? [`conflicts in ${listed(entry.conflicts)}`] : [];
      case 'warned':
        return [`warning: ${entry.message} (${entry.code})`];
      case 'entered':
        return ifNew('phase', entry.note ? `${PHASES[entry.phase]}: ${entry.note}` : PHASES[entry.phase]);
      case 'assigned': {
        const ids = entry.assignments.map(({ id }) => id);
        return [`${plural(ids.length, 'assignment')}: ${listed(ids, 10)}`];
      }
      case 'waived':
        return [`${entry.assignment}: ${entry.reason} is waived`];
      case 'lease_grown':
        return [`${entry.assignment}: lease grown to ${listed(entry.paths)}`];
      case 'attempt_started': {
        latest.delete(`rejection of ${entry.assignment}`);
        const again = entry.cause === 'first' ? '' : ` attempt ${entry.attempt} (${entry.cause})`;
        return [`${entry.assignment}: started${again} on ${entry.role}`];
      }
      case 'job_taken':
        return [`${entry.caller?.assignment ?? entry.caller?.role ?? 'checks'}: taken by ${entry.machine}`];
      case 'turn_ended': {
        const { claim, assignment, failure } = entry;
        if (!claim || (!claim.summary && claim.status === 'done')) return rejected(failure);
        if (claim.status !== 'blocked')
          return [`${assignment}: claims “${oneLine(claim.summary)}”`, ...rejected(failure)];
        return [
          `${assignment}: asks “${oneLine(claim.summary, 1800)}”`,
          `to answer: ${answerCommand(status(), rival ? rivalName(rival) : assignment)}`,
        ];
      }
      case 'messaged':
        return [`message to ${entry.assignment ?? (listed(entry.to ?? [], 10) || 'all')}: ${oneLine(entry.text)}`];
      case 'message_read':
        return [`${entry.assignment}: has read the message`];
      case 'effect_pinned': {
        const paths = entry.changes.map(({ path }) => path);
        return paths.length > 0 ? [`${entry.assignment}: changed ${listed(paths)}`] : [];
      }
      case 'read_back': {
        const found = `${entry.assignment}: ${plural(entry.findings.length, 'finding')}`;
        return [...(entry.findings.length > 0 ? [found] : []), ...rejected(entry.rejection)];
      }
      case 'checked': {
        if (entry.purpose) return [];
        const tree = entry.tree === baseTree ? 'base' : 'work';
        if (entry.command === SETUP) return [`setup ${entry.state} on the ${tree}`];
        if (entry.reused) return [`check ${entry.state} on the base in an earlier run: ${oneLine(entry.command)}`];
        return [`check ${entry.state} on the ${tree}: ${oneLine(entry.command)}`];
      }
      case 'checks_found':
        // A later list only drops tests that cannot run, which has a warning of its own.
        if (latest.has('found')) return [];
        return ifNew('found', `no check was given, so the project's tests are used: ${listed(entry.commands)}`);
      case 'judged':
        return worthALine(entry.checks).flatMap((check) =>
          ifNew(`${check.held_out} ${check.command}`, testsLine(check)),
        );
      case 'rejected':
        return entry.rejections.flatMap(rejected);
      case 'reinstated':
        latest.delete(`rejection of ${entry.assignment}`);
        return [`${entry.assignment}: attempt ${entry.attempt} stands, since its checks pass with the others' work`];
      case 'reviewed': {
        const accepted = entry.accepted.length > 0 ? [`the reviewer accepted ${listed(entry.accepted, 10)}`] : [];
        return [...accepted, ...entry.rejections.flatMap(rejected)];
      }
      case 'request_refused': {
        const who = entry.caller.assignment ?? entry.caller.role;
        return ifNew(`refusal of ${who}`, `${who}: model request refused (${entry.cause})`);
      }
      case 'tool_denied':
        return [`${entry.caller.assignment ?? entry.caller.role}: ${entry.tool} denied (${entry.rule})`];
      case 'paused':
        return [`paused for ${duration(entry.until - entry.at)}: ${STOPS[entry.cause]}`];
      case 'chosen':
        return [entry.why];
      case 'finished':
        return [entry.result ? `${entry.outcome.verdict}: ${refName(entry.result.ref)}` : entry.outcome.verdict];
      case 'stopped':
        return [`stopped (${entry.cause}): ${entry.detail}`];
      default:
        return [];
    }
  };
}
