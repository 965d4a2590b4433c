import { currentAttempt } from '../../journal/assignment-record.ts';
import { taskWithMessages } from '../../run/briefs/messages.ts';
import type { Run } from '../../run/run.ts';
import { type Candidate, type CrossTests, crossTest } from '../../verify/cross-tests/cross-tests.ts';
import { decides, isSound } from '../../verify/verdict.ts';
import { changesIn, diffBetween, RAW } from '../../workspace/git/diff.ts';
import type { Finalist } from './choice.ts';
import { finishOf, type Rival } from './race.ts';

const MOST_FAILING_NAMED = 20;

export const isSoundRival = (rival: Rival): boolean => isSound(finishOf(rival)?.outcome.verdict ?? 'unverified');

/** The result of a rival that has finished, or else the work that was rejected. */
export function workOf(rival: Rival): string | undefined {
  const last = [...(rival.state?.assignments.values() ?? [])].at(-1);
  return finishOf(rival)?.result?.commit ?? (last && currentAttempt(last)?.effect?.commit);
}

function provingTests(rival: Rival): Candidate['proving'] {
  const { checks = [], proof_tests = [] } = finishOf(rival) ?? {};
  const proving = new Map<string, string[]>();
  for (const { command, tests } of checks.filter((check) => decides(check) && !check.held_out)) {
    if (!tests?.proving.length) continue;
    // A long list is cut in a check's report, and whole where it is kept together with the fixed tests.
    const whole = tests.omitted.proving ? proof_tests.find((each) => each.command === command)?.tests : undefined;
    proving.set(command, whole?.filter((name) => !tests.fixed.includes(name)) ?? tests.proving);
  }
  return proving;
}

async function candidateOf({ repository, history }: Run, rival: Rival): Promise<Candidate> {
  const { base } = history;
  const changes = changesIn(await diffBetween(repository, base.commit, workOf(rival) ?? base.commit, RAW));
  return { tree: await history.withChanges(base, changes), proving: provingTests(rival) };
}

async function sizeOf(
  { repository, history }: Run,
  { tree }: Candidate,
): Promise<Pick<Finalist, 'diff' | 'changed_lines'>> {
  const compare = async (flags?: string[]): Promise<string> =>
    (await diffBetween(repository, history.base.commit, tree.commit, flags)).toString();
  const [diff, counts] = await Promise.all([compare(), compare(['--numstat', '-M'])]);
  // Git gives dashes for a binary file, which counts as one line.
  const perFile = [...counts.matchAll(/^(\S+)\t(\S+)\t/gm)].map(
    ([, added, removed]) => Number(added) + Number(removed),
  );
  return { diff, changed_lines: perFile.reduce((sum, lines) => sum + (Number.isNaN(lines) ? 1 : lines), 0) };
}

/** If the checks have moved to another machine or the dependencies have changed meanwhile, all the tests run again. */
async function crossTestInOnePlace(
  { verifier, stopper }: Run,
  request: Parameters<typeof crossTest>[1],
): Promise<CrossTests> {
  const { checks } = verifier;
  for (;;) {
    const { changes } = checks;
    const tests = await crossTest(verifier, request);
    // After a stop nothing new has run, and the choice may still be made.
    if (!stopper.signal.aborted) await checks.inspectSurroundings();
    if (checks.changes === changes) return tests;
  }
}

/** Runs the proving tests of every rival that has finished on each sound one. A later call runs only what is new. */
export async function compareRivals(
  run: Run,
  rivals: readonly Rival[],
): Promise<{ finalists: Finalist[]; tests: CrossTests }> {
  const entrants = await Promise.all(
    rivals.filter(finishOf).map(async (rival) => {
      const [outcome, isCompared] = [finishOf(rival)?.outcome, isSoundRival(rival)];
      return { number: rival.number, outcome, isCompared, candidate: await candidateOf(run, rival) };
    }),
  );
  const sound = entrants.filter(({ isCompared }) => isCompared);
  const tests = await crossTestInOnePlace(run, {
    authors: entrants.map(({ candidate }) => candidate),
    compared: sound.map(({ candidate }) => candidate),
    task: [taskWithMessages(run.state), ...(run.state.launch.task.assignments ?? []).map(({ text }) => text)].join(
      '\n',
    ),
  });
  const finalists = sound.map(async ({ number, outcome, candidate }, at): Promise<Finalist> => {
    const failing = tests.counted.filter(({ passes }) => !passes[at]).map(({ name }) => name);
    return {
      rival: number,
      verdict: outcome?.verdict ?? 'unverified',
      proof: outcome?.proof ?? 'review',
      passed: tests.counted.length - failing.length,
      failing: failing.slice(0, MOST_FAILING_NAMED),
      ...(await sizeOf(run, candidate)),
    };
  });
  return { finalists: await Promise.all(finalists), tests };
}
