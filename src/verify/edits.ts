import { mayEditChecks, reviewerOf } from '../plan/roles.ts';
import { listed } from '../support/text.ts';
import { parentsOf } from '../workspace/file-names.ts';
import type { Snapshot } from '../workspace/git/snapshot.ts';
import { namesPath } from './check-files/names.ts';
import { checkName } from './checks.ts';
import type { Rejection } from './records.ts';
import { Retrial, type Touch } from './retrial.ts';
import type { Submission, Witness } from './submission.ts';

/** What a pass on the result is worth, given what was done to the check's own files. */
export interface EditFindings {
  /** It also passes with exactly the base's check files. */
  untouched: boolean;
  rejections: Rejection[];
  /** Pieces whose new tests or changed scripts may be what makes it pass. Only a reviewer can tell, so they get no proof from a check. */
  doubted: string[];
  notices: string[];
}

/** A check, with the changes to its files by kind. */
export interface Case {
  witness: Witness;
  retrial: Retrial;
  command: string;
  /** It passed on the base. */
  green: boolean;
  reviewed: boolean;
  edits: Touch[];
  tests: Touch[];
  /** Scripts that it or `setup` executes and that may be the product, but for those that the user named. */
  scripts: Touch[];
}

const pathsOf = (touches: readonly Touch[]): string[] => [...new Set(touches.map(({ path }) => path))];
const named = (touches: readonly Touch[]): string => listed(pathsOf(touches), 20);

/** New tests may lean on the edits, or stand in for them, so both ways are tried. */
async function doesWithout({ retrial, tests }: Case, edits: readonly Touch[]): Promise<boolean> {
  return (await retrial.passesWithout(edits, tests)) || retrial.passesWithout(edits);
}

/** Takes the edits back piece by piece. Whoever's cannot go is to blame, so a harmless edit beside it is not. */
async function blameEditors(check: Case, forbidden: readonly Touch[]): Promise<Rejection[]> {
  const rule = check.green
    ? 'there is no reviewer to accept that'
    : 'a check that did not pass on the base is the specification';
  const rejections: Rejection[] = [];
  const needed = new Set<string>();
  let harmless: Touch[] = [];
  for (const piece of new Set(forbidden.map((edit) => edit.piece))) {
    const own = forbidden.filter((edit) => edit.piece === piece && !needed.has(edit.path));
    const undone = [...harmless, ...own];
    if (await doesWithout(check, undone)) harmless = undone;
    else {
      for (const { path } of own) needed.add(path);
      const detail = `${checkName(check.command)} passes only with its edits to ${listed(pathsOf(own))}, and ${rule}.`;
      const { tail } = await check.retrial.without(undone);
      rejections.push({ assignment: piece.id, reason: 'checks_edited', detail, tail });
    }
  }
  return rejections;
}

/** The check names a test that the base lacks, so it cannot be expected to pass without new tests. */
function asksForTests({ witness, command, green, tests }: Case): boolean {
  const isNamedAndNew = (path: string): boolean => !witness.history.base.has(path) && namesPath(command, path);
  return !green && tests.some(({ path }) => [path, ...parentsOf(path)].some(isNamedAndNew));
}

/** For a check that does not pass with the base's check files: whether the rules allow what it needs. */
async function judgeNeeds(check: Case): Promise<Partial<EditFindings>> {
  const { witness, retrial, edits, tests } = check;
  const forbidden = edits.filter(({ piece }) => !mayEditChecks(witness.state.settings, piece.work.spec));
  if (await retrial.passesWithout(forbidden, tests)) return {};
  if (await retrial.passesWithout(forbidden))
    return { doubted: asksForTests(check) ? [] : tests.map(({ piece }) => piece.id) };
  return check.green && check.reviewed ? {} : { rejections: await blameEditors(check, forbidden) };
}

/** For a check that passed on the result. */
export async function weighEdits(check: Case): Promise<EditFindings> {
  const { retrial, green, reviewed, edits, tests, scripts } = check;
  const newFiles = tests.filter(({ restored }) => restored === undefined);
  const [standsAsItWas, needsScripts, idleTests] = await Promise.all([
    retrial.passesWithout(edits, tests),
    (!green || !reviewed) && retrial.passesWithout(edits, tests, scripts).then((passes) => !passes),
    reviewed && newFiles.length > 0 && retrial.passesOnBaseWith(pathsOf(newFiles)),
  ]);
  const name = checkName(check.command);
  const notices = [
    edits.length > 0 && `Files of the check ${name} were edited: ${named(edits)}.`,
    idleTests && `With only the new tests (${named(newFiles)}) added to the base, ${name} passes too.`,
    !standsAsItWas && `The check ${name} does not pass with the base's own check files.`,
    green && scripts.length > 0 && `The check ${name} executes ${named(scripts)}, which the work changes.`,
    standsAsItWas && needsScripts && `The check ${name} executes ${named(scripts)}, and needs the changes there.`,
  ];
  return {
    untouched: standsAsItWas && !needsScripts,
    rejections: [],
    doubted: green && standsAsItWas && needsScripts ? scripts.map(({ piece }) => piece.id) : [],
    notices: notices.filter((notice) => notice !== false),
    ...(!standsAsItWas && (await judgeNeeds(check))),
  };
}

/** Sorts the changes to one check's files. It runs nothing but the check on the base. */
export async function caseOf(
  witness: Witness,
  pieces: readonly Submission[],
  result: Snapshot,
  command: string,
): Promise<Case> {
  const { settings, launch } = witness.state;
  const retrial = new Retrial(witness, result, command);
  const [touches, ofSetup] = await Promise.all([
    retrial.touches(pieces),
    settings.setup === undefined ? [] : new Retrial(witness, result, settings.setup).touches(pieces),
  ]);
  // What `setup` executes may be the product's build, and may also write files that the runner obeys.
  const builds = ofSetup.filter(
    ({ kind, path }) => kind !== 'added_test' && !touches.some((touch) => touch.path === path),
  );
  const executed = [...touches.filter(({ kind }) => kind === 'product_script'), ...builds];
  const namedByUser = new Set(launch.task.assignments?.flatMap(({ write, artifacts }) => [...write, ...artifacts]));
  return {
    witness,
    retrial,
    command,
    green: (await witness.checks.onBase(command)).state === 'passed',
    reviewed: reviewerOf(settings) !== undefined,
    edits: touches.filter(({ kind, path, unlessNamed }) => kind === 'edit' && !(unlessNamed && namedByUser.has(path))),
    tests: touches.filter(({ kind }) => kind === 'added_test'),
    scripts: executed.filter(({ path }) => !namedByUser.has(path)),
  };
}
