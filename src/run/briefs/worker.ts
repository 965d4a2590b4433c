import type { AssignmentRecord, Attempt } from '../../journal/assignment-record.ts';
import { ancestorAttempts } from '../../journal/assignment-state.ts';
import { listedChecks, sharedChecks } from '../../journal/declared-checks.ts';
import { checkKey, type RunState } from '../../journal/state.ts';
import { EVERYTHING } from '../../plan/paths.ts';
import { mayEditChecks } from '../../plan/roles.ts';
import { bullets, paragraphs, quoted, section } from '../../support/prompt-layout.ts';
import { listed, oneLine } from '../../support/text.ts';
import type { CheckState, Rejection } from '../../verify/records.ts';

const MOST_SIBLINGS = 30;

const ALONE = 'You work on the task below, in a private copy of the repository.';

const ONE_OF_SEVERAL = `You are one of several agents that share a task. You work in a private copy of the repository, and do \
only your own assignment.`;

const HANDOVER = `You kept the task whole, and are now its worker, in a new copy of the same files. Do not read again what you \
have read. Use paths from its root, which may have moved.`;

const SPECIFICATION = `The tests that fail now under a check of the task are the specification. Unless you are told otherwise, make \
them pass with those tests, the check scripts and the test configuration as they are. They are proof enough of what they cover.`;

const FOR_WRITERS = [
  "Solve the real problem. A stub, a special case for a test's input or a skipped test is rejected.",
  'If you change behaviour, add a test that fails without your change: it is your proof. You may add to an existing file of \
tests, and change a test that passes now where the task changes that behaviour. Do not delete or skip one.',
  'Change only the paths of your lease, and leave no scratch files; $TMPDIR is for those. Do not commit.',
  'Changes to ignored files are not kept, nor are new files that are named like secrets (.env, *.pem, .npmrc).',
];

const FOR_READERS = "Each finding's quote is compared with its file, so report only what you have read.";

const FOR_ALL = [
  'All agents share one token budget. Read what you need, and keep the output of commands short.',
  'Settle small doubts yourself; if you cannot go on, end as "blocked" with one question.',
];

const FINDINGS = `only if your assignment is to read and report, each {"claim", "path", "line", "quote"}, with the quote copied \
exactly from that line.`;

const COMMIT = `the commit message for your whole diff: a short subject, an empty line, and what changes and why. Nothing about \
your instructions, attempts or test runs, and no trailers.`;

const ADVICE: Partial<Record<Rejection['reason'], string>> = {
  outside_lease:
    'Leave no change outside your lease. If the work cannot be done within it, end as "blocked" and say why.',
  checks_edited:
    'If the task asks for those very edits, keep them and say so in your summary: the user can allow them. Otherwise take them back (`git show HEAD:PATH` prints a file as it was), and mend the product instead.',
  too_large: 'Delete what is generated or not needed.',
  conflict: 'Your work passes alone. Change it so that it also holds beside theirs.',
  bad_citation:
    'Read those lines again, then give all your findings once more, with exact quotes. If your assignment is to change files, give none.',
};

const CHECKED_EARLY =
  'This was found before the other assignments were all done. If it fails only for want of their work, change nothing and end as "done": it is checked again with theirs.';

function aboutCommits({ launch: { commit_style: style } }: RunState): string | false {
  const examples = style?.examples ?? [];
  const rule = `Word your commit's subject like these, in at most ${style?.longest_subject} characters:`;
  return examples.length > 0 && `${rule}\n${quoted('recent subjects', examples.join('\n'))}`;
}

const ON_BASE: Partial<Record<CheckState, string>> = { passed: 'passes', failed: 'fails' };

/** What a check did before any of the work, if fak knows that by now. */
function onBase({ checks, launch }: RunState, command: string): string | undefined {
  const run = checks.get(checkKey(launch.base.tree, command));
  return run && ON_BASE[run.state];
}

function checkItem(state: RunState, command: string): string {
  const sources = listedChecks(state).flatMap((check) => (check.command === command ? [check.source] : []));
  const source = sources.includes('task') ? 'task' : sources[0];
  const outcome = onBase(state, command);
  const notes = [
    source === 'task' && 'a check of the task',
    outcome && `${outcome} before the work`,
    source === 'project' && outcome === 'fails' && 'mend only the failures that the task is about',
  ].filter(Boolean);
  return notes.length > 0 ? `${command}  (${notes.join('; ')})` : command;
}

/** Those that are also the assignment's own are listed with it. */
function sharedChecksPart(state: RunState, { spec }: AssignmentRecord): string | false | undefined {
  const items = sharedChecks(state)
    .filter(({ command }) => !spec.checks.includes(command))
    .map(({ command }) => checkItem(state, command));
  if (items.length === 0) return false;
  if (state.assignments.size > 1) {
    const advice =
      "fak runs these on everybody's work together, and in your copy they may fail for want of the others' parts. Run only the tests that bear on your part.";
    return section('Checks of the combined work', bullets(items), advice);
  }
  const advice = 'Run the tests that bear on your change before you end. fak then runs all of these.';
  return section('Checks', bullets(items), spec.write.length > 0 && advice);
}

function aboutPackages({ settings }: RunState): string {
  if (settings.network === 'none' && settings.sandbox)
    return 'You cannot install a package: no registry is within reach. If the assignment needs one, declare it in the manifest and say so in your summary.';
  return "Add or upgrade a package only if the assignment needs it. Use the project's own package manager as usual, such as `npm install NAME`, `uv add NAME && uv sync`, `go get` or `cargo add`; with pip, also declare it. It reaches the user's registry even where there is no other network, so name no registry yourself. The lock file that it changes is no breach of your lease.";
}

/** Only the rules that apply to someone in this run. They are the same for all its workers, who then share a cached prompt. */
function rules(state: RunState, record: AssignmentRecord): string {
  const all = [record, ...state.assignments.values()];
  const someWrite = all.some(({ spec }) => spec.write.length > 0);
  const someRead = all.some(({ spec, changesOptional }) => spec.write.length === 0 || changesOptional);
  const hasSpecification = someWrite && listedChecks(state).some(({ source }) => source === 'task');
  const items = [
    ...(someWrite ? FOR_WRITERS : []),
    ...(hasSpecification ? [SPECIFICATION] : []),
    ...(someRead ? [FOR_READERS] : []),
    ...FOR_ALL,
  ];
  const opening = someWrite
    ? 'What you say counts for nothing: afterwards your changes are read with git, the checks are run in a clean copy, and a reviewer reads the diff. So:'
    : 'A reviewer reads your findings afterwards.';
  const keys = [
    '"status": "done" or "blocked".',
    '"summary": what you did, or your question.',
    `"files": the paths that you changed${someRead ? ' or, if you only read, that you read' : ''}.`,
    `"findings": ${someRead ? FINDINGS : 'an empty list.'}`,
    `"commit": ${someWrite ? COMMIT : 'an empty string.'}`,
    '"remarks": for the user, a sentence for each fault that you noticed outside your assignment and left alone. Usually none.',
  ];
  return paragraphs(
    `${opening}\n${bullets(items)}`,
    `End with JSON alone, with these keys:\n${bullets(keys)}`,
    someWrite && aboutPackages(state),
    someWrite && aboutCommits(state),
  ).trimEnd();
}

/** A lead that keeps the task whole has only guessed at its paths, and nobody else in the run needs any. */
function aboutLease({ assignments }: RunState, { spec, author }: AssignmentRecord): string {
  if (spec.write.includes(EVERYTHING)) return 'Your lease: the whole repository';
  const grows = author === 'lead' && assignments.size === 1;
  return `Your lease: ${listed(spec.write, 200)}${grows ? ', and any other file that the task turns out to need' : ''}`;
}

function ownPart(state: RunState, record: AssignmentRecord): string | false | undefined {
  const { spec, attempts, failure, changesOptional } = record;
  const earlier = [...ancestorAttempts(state, attempts.at(-1)?.parents ?? {})];
  const effects = earlier.filter(({ effect }) => effect).map(({ assignment }) => assignment);
  const findings = earlier.flatMap(({ readBack }) => readBack?.findings ?? []).map((each) => JSON.stringify(each));
  return section(
    `Your assignment: ${spec.id}`,
    spec.text,
    spec.write.length > 0
      ? aboutLease(state, record)
      : 'You only read and report: change no file. Finding nothing wrong is a good result; list the files that you read.',
    spec.artifacts.length > 0 && `These must exist afterwards: ${spec.artifacts.join(', ')}`,
    spec.checks.length > 0 &&
      `These must pass; run them before you end:\n${bullets(spec.checks.map((command) => checkItem(state, command)))}`,
    mayEditChecks(state.settings, spec) && 'You may change existing tests where the assignment calls for it.',
    failure && quoted('what they print now', failure),
    effects.length > 0 && `The work of ${listed(effects)} is already in your copy.`,
    findings.length > 0 && !changesOptional && quoted('what was found before you', findings.join('\n')),
  );
}

/** What siblings share comes first, so that the provider's prompt cache serves it. */
export function workerBrief(state: RunState, record: AssignmentRecord): string {
  const { task } = state.launch;
  const all = [...state.assignments.values()].map(({ spec }) => spec);
  const roster = all
    .slice(0, MOST_SIBLINGS)
    .map(({ id, text, write }) => `${id} (${listed(write, 3) || 'only reads'}): ${oneLine(text, 100)}`);
  return paragraphs(
    all.length > 1 ? ONE_OF_SEVERAL : ALONE,
    rules(state, record),
    task.text !== record.spec.text && section('The whole task', task.text),
    all.length > 1 &&
      section(
        'Who does what',
        bullets(roster),
        all.length > MOST_SIBLINGS && `and ${all.length - MOST_SIBLINGS} more.`,
      ),
    sharedChecksPart(state, record),
    ownPart(state, record),
  );
}

/** For a lead that goes on as the only worker. Its thread holds the task and the project's instructions already. */
export function handoverBrief(state: RunState, record: AssignmentRecord): string {
  return paragraphs(HANDOVER, rules(state, record), sharedChecksPart(state, record), ownPart(state, record));
}

export interface Continuation {
  /** The attempt goes on after a stop. */
  interrupted: boolean;
  /** The commit of the worker's earlier changes, and those of its paths that are not in its copy now. */
  lost?: { commit: string; paths: string[] };
  /** The commits of the other assignments, for a worker whose work conflicts with theirs. */
  others: string[];
}

/** What a worker is told on any turn but its first. */
export function continuationBrief(
  state: RunState,
  record: AssignmentRecord,
  attempt: Attempt,
  { interrupted, lost, others }: Continuation,
): string {
  const previous = record.attempts.slice(0, attempt.attempt - 1).findLast(({ undone }) => !undone);
  const rejection = previous?.rejection?.reason === 'blocked' ? undefined : previous?.rejection;
  const moved = previous !== undefined && previous.start !== attempt.start;
  return paragraphs(
    interrupted &&
      'You were interrupted. Your files are as you left them, and your commands have ended. Go on from there.',
    rejection && `Your work was rejected (${rejection.reason}). ${rejection.detail}`,
    rejection?.tail && quoted('the end of the output', rejection.tail),
    // The user may have answered the rejection, and their word comes first.
    rejection && !moved && attempt.message === undefined && ADVICE[rejection.reason],
    rejection && previous?.rejectedEarly && CHECKED_EARLY,
    record.attempts[attempt.attempt - 2]?.undone && 'Your last repair was not needed, and is taken back.',
    rejection?.reason === 'conflict' && `\`git show\` prints the others' work: ${listed(others, 30)}.`,
    moved &&
      'The work that you start from has changed, and your copy now holds its new state. See what that means for your part.',
    lost &&
      `Your own changes to ${listed(lost.paths, 20)} were taken back; \`git show ${lost.commit}\` prints them. Make those again that are needed and within your lease.`,
    attempt.message !== undefined && section('From the user', attempt.message),
    record.spec.write.length > 0 && aboutLease(state, record),
    'Finish your assignment, and end with JSON that has the same keys. They replace your earlier reply, so "summary" and "commit" describe all your work as it now stands, and not this turn alone.',
  );
}
