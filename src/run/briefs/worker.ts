import { ancestorAttempts } from '../../journal/assignment-state.ts';
import { sharedChecks } from '../../journal/declared-checks.ts';
import type { AssignmentRecord, Attempt, RunState } from '../../journal/state.ts';
import { EVERYTHING } from '../../plan/paths.ts';
import { mayEditChecks } from '../../plan/roles.ts';
import { bullets, paragraphs, quoted, section } from '../../support/prompt-layout.ts';
import { listed, oneLine } from '../../support/text.ts';
import type { Rejection } from '../../verify/records.ts';

const MOST_SIBLINGS = 30;

const RULES = `You are one of several agents that share a task. You work in a private copy of the repository, and do \
only your own assignment.

What you say counts for nothing: afterwards your changes are read with git, the checks are run in a clean copy, and a \
reviewer reads the diff. So:
- Solve the real problem. A stub, a special case for a test's input or a skipped test is rejected.
- A check that fails now is the specification. Unless you are told otherwise, it must pass with the existing tests, \
check scripts and test configuration exactly as they are.
- Tests are compared by name with those of the base. Add a test that fails without your change: it is your proof. Do not \
delete or skip a test, and change one that passes now only where the task changes that behaviour.
- Change only the paths of your lease, and leave no scratch files; $TMPDIR is for those. Do not commit.
- Do not install or change dependencies unless the assignment needs it. Changes to ignored files are not kept, nor are new files \
that are named like secrets (.env, *.pem, .npmrc).
- All agents share one token budget. Read what you need, and keep the output of commands short.
- Nobody can answer while you work. Settle small doubts yourself; if you cannot go on, end as "blocked" with one question.

End with JSON alone: {"status": "done" or "blocked", "summary": what you did, or your question, "files": the paths that \
you changed or, if you only read, that you read, "findings": []}. A finding is {"claim", "path", "line", "quote"}, with \
the quote copied exactly from that line. Give findings only if your assignment is to read and report.`;

const ADVICE: Partial<Record<Rejection['reason'], string>> = {
  outside_lease:
    'Leave no change outside your lease. If the work cannot be done within it, end as "blocked" and say why.',
  checks_edited:
    'Put those files back as they were (`git show HEAD:PATH` prints one), and make the check pass by mending the product.',
  too_large: 'Delete what is generated or not needed.',
  conflict: 'Your work passes alone. Change it so that it also holds beside theirs.',
  bad_citation:
    'Read those lines again, then give all your findings once more, with exact quotes. If your assignment is to change files, give none.',
};

function aboutPackages({ settings }: RunState): string {
  if (settings.network === 'none' && settings.sandbox)
    return 'You cannot install a package: no registry is within reach. If you need one, declare it in the manifest and say so in your summary.';
  return "To add a package that you need, use the project's own package manager as usual, such as `npm install NAME`, `uv add NAME && uv sync`, `go get` or `cargo add`; with pip, also declare it. It reaches the user's registry even where there is no other network, so name no registry yourself. The lock file that it changes is no breach of your lease.";
}

function ownPart(state: RunState, { spec, attempts, failure }: AssignmentRecord): string | false | undefined {
  const earlier = [...ancestorAttempts(state, attempts.at(-1)?.parents ?? {})];
  const effects = earlier.filter(({ effect }) => effect).map(({ assignment }) => assignment);
  const findings = earlier.flatMap(({ readBack }) => readBack?.findings ?? []).map((each) => JSON.stringify(each));
  const lease = spec.write.includes(EVERYTHING) ? 'the whole repository' : listed(spec.write, 200);
  return section(
    `Your assignment: ${spec.id}`,
    spec.text,
    spec.write.length > 0
      ? `Your lease: ${lease}`
      : 'You only read and report: change no file. Finding nothing wrong is a good result; list the files that you read.',
    spec.artifacts.length > 0 && `These must exist afterwards: ${spec.artifacts.join(', ')}`,
    spec.checks.length > 0 && `These must pass; run them before you end:\n${bullets(spec.checks)}`,
    mayEditChecks(state.settings, spec) && 'You may change existing tests where the assignment calls for it.',
    failure && quoted('what they print now', failure),
    effects.length > 0 && `The work of ${listed(effects)} is already in your copy.`,
    findings.length > 0 && quoted('what was found before you', findings.join('\n')),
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
    RULES,
    aboutPackages(state),
    task.text !== record.spec.text && section('The whole task', task.text),
    section('Checks of the combined work', bullets(sharedChecks(state).map(({ command }) => command))),
    all.length > 1 &&
      section(
        'Who does what',
        bullets(roster),
        all.length > MOST_SIBLINGS && `and ${all.length - MOST_SIBLINGS} more.`,
      ),
    ownPart(state, record),
  );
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
  record: AssignmentRecord,
  attempt: Attempt,
  { interrupted, lost, others }: Continuation,
): string {
  const previous = record.attempts[attempt.attempt - 2];
  const rejection = previous?.rejection?.reason === 'blocked' ? undefined : previous?.rejection;
  const moved = previous !== undefined && previous.start !== attempt.start;
  return paragraphs(
    interrupted &&
      'You were interrupted. Your files are as you left them, and your commands have ended. Go on from there.',
    rejection && `Your work was rejected (${rejection.reason}). ${rejection.detail}`,
    rejection?.tail && quoted('the end of the output', rejection.tail),
    rejection && !moved && ADVICE[rejection.reason],
    rejection?.reason === 'conflict' && `\`git show\` prints the others' work: ${listed(others, 30)}.`,
    moved &&
      'The work that you start from has changed, and your copy now holds its new state. See what that means for your part.',
    lost &&
      `Your own changes to ${listed(lost.paths, 20)} were taken back; \`git show ${lost.commit}\` prints them. Make those again that are needed and within your lease.`,
    attempt.message !== undefined && section('From the user', attempt.message),
    record.spec.write.length > 0 && `Your lease: ${listed(record.spec.write, 200)}`,
    'Finish your assignment, and end with the same JSON as before.',
  );
}
