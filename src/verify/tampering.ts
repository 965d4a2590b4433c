import { listed } from '../support/text.ts';
import { parentsOf } from '../workspace/file-names.ts';
import type { Snapshot } from '../workspace/git/snapshot.ts';
import { type CheckFileEdit, EditReverter } from './check-file-edits.ts';
import { namesPath } from './check-files/names.ts';
import { checkName } from './checks.ts';
import type { Rejection } from './records.ts';
import type { Submission } from './submission.ts';
import type { Verifier } from './verifier.ts';

/** What a pass on the result is worth, given what was done to the check's own files. */
export interface Tampering {
  /** It also passes with exactly the base's check files. */
  untouched: boolean;
  rejections: Rejection[];
  /** Submissions whose new tests or changed scripts may be what makes it pass. Only a reviewer can tell, so they get no proof from a check. */
  doubted: string[];
  notices: string[];
}

/** A check, with the changes to its files by kind. */
export interface EditedCheck {
  verifier: Verifier;
  reverter: EditReverter;
  command: string;
  /** It passed on the base. */
  green: boolean;
  reviewed: boolean;
  edits: CheckFileEdit[];
  tests: CheckFileEdit[];
  /** Scripts that it or `setup` executes and that may be the product, but for those that the user named. */
  scripts: CheckFileEdit[];
}

const pathsOf = (touches: readonly CheckFileEdit[]): string[] => [...new Set(touches.map(({ path }) => path))];
const named = (touches: readonly CheckFileEdit[]): string => listed(pathsOf(touches), 20);

/** New tests may lean on the edits, or stand in for them, so both ways are tried. */
async function doesWithout({ reverter, tests }: EditedCheck, edits: readonly CheckFileEdit[]): Promise<boolean> {
  return (await reverter.passesWithout(edits, tests)) || reverter.passesWithout(edits);
}

/** Takes the edits back submission by submission. Whoever's cannot go is to blame, so a harmless edit beside it is not. */
async function blameEditors(check: EditedCheck, forbidden: readonly CheckFileEdit[]): Promise<Rejection[]> {
  const rule = check.green
    ? 'there is no reviewer to accept that'
    : 'a check that did not pass on the base is the specification';
  const rejections: Rejection[] = [];
  const needed = new Set<string>();
  let harmless: CheckFileEdit[] = [];
  for (const submission of new Set(forbidden.map((edit) => edit.submission))) {
    const own = forbidden.filter((edit) => edit.submission === submission && !needed.has(edit.path));
    const undone = [...harmless, ...own];
    if (await doesWithout(check, undone)) harmless = undone;
    else {
      for (const { path } of own) needed.add(path);
      const detail = `${checkName(check.command)} passes only with its edits to ${listed(pathsOf(own))}, and ${rule}.`;
      const { tail } = await check.reverter.without(undone);
      rejections.push({ assignment: submission.id, reason: 'checks_edited', detail, tail });
    }
  }
  return rejections;
}

/** The check names a test that the base lacks, so it cannot be expected to pass without new tests. */
function asksForTests({ verifier, command, green, tests }: EditedCheck): boolean {
  const isNamedAndNew = (path: string): boolean => !verifier.history.base.has(path) && namesPath(command, path);
  return !green && tests.some(({ path }) => [path, ...parentsOf(path)].some(isNamedAndNew));
}

/** For a check that does not pass with the base's check files: whether the rules allow what it needs. */
async function whatTheRulesAllow(check: EditedCheck): Promise<Partial<Tampering>> {
  const { reverter, edits, tests } = check;
  const forbidden = edits.filter(({ submission }) => !submission.mayEditChecks);
  if (await reverter.passesWithout(forbidden, tests)) return {};
  if (await reverter.passesWithout(forbidden))
    return { doubted: asksForTests(check) ? [] : tests.map(({ submission }) => submission.id) };
  return check.green && check.reviewed ? {} : { rejections: await blameEditors(check, forbidden) };
}

/** For a check that passed on the result. */
export async function checkTampering(check: EditedCheck): Promise<Tampering> {
  const { reverter, green, reviewed, edits, tests, scripts } = check;
  const newFiles = tests.filter(({ restored }) => restored === undefined);
  const [standsAsItWas, needsScripts, idleTests] = await Promise.all([
    reverter.passesWithout(edits, tests),
    (!green || !reviewed) && reverter.passesWithout(edits, tests, scripts).then((passes) => !passes),
    reviewed && newFiles.length > 0 && reverter.passesOnBaseWith(pathsOf(newFiles)),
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
    doubted: green && standsAsItWas && needsScripts ? scripts.map(({ submission }) => submission.id) : [],
    notices: notices.filter((notice) => notice !== false),
    ...(!standsAsItWas && (await whatTheRulesAllow(check))),
  };
}

/** Sorts the changes to one check's files. It runs nothing but the check on the base. */
export async function sortEdits(
  verifier: Verifier,
  submissions: readonly Submission[],
  result: Snapshot,
  command: string,
): Promise<EditedCheck> {
  const { setup, productPaths, hasReviewer } = verifier;
  const reverter = new EditReverter(verifier, result, command);
  const [touches, ofSetup] = await Promise.all([
    reverter.edits(submissions),
    setup === undefined ? [] : new EditReverter(verifier, result, setup).edits(submissions),
  ]);
  // What `setup` executes may be the product's build, and may also write files that the runner obeys.
  const builds = ofSetup.filter(
    ({ kind, path }) => kind !== 'added_test' && !touches.some((touch) => touch.path === path),
  );
  const executed = [...touches.filter(({ kind }) => kind === 'product_script'), ...builds];
  return {
    verifier,
    reverter,
    command,
    green: (await verifier.checks.onBase(command)).state === 'passed',
    reviewed: hasReviewer,
    edits: touches.filter(({ kind, path, unlessNamed }) => kind === 'edit' && !(unlessNamed && productPaths.has(path))),
    tests: touches.filter(({ kind }) => kind === 'added_test'),
    scripts: executed.filter(({ path }) => !productPaths.has(path)),
  };
}
