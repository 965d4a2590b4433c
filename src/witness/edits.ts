import type { Change, Rejection } from '../journal/records.ts';
import { reviewerOf } from '../plan/roles.ts';
import { listed } from '../support/text.ts';
import { parentsOf } from '../workspace/file-names.ts';
import type { Snapshot } from '../workspace/snapshot.ts';
import { checkName } from './blame.ts';
import { type CheckFileChange, checkFileChanges } from './check-files/classify.ts';
import { fileChanges, type Piece, treeReader, type Witness } from './pieces.ts';

/** What a pass on the result is worth, given what was done to the check's own files. */
export interface EditFindings {
  /** It also passes with exactly the base's check files. */
  untouched: boolean;
  rejections: Rejection[];
  /** Pieces whose new tests may be what makes it pass. Only a reviewer can tell, so they get no proof from a check. */
  doubted: string[];
  notices: string[];
}

const pathsOf = (changes: readonly CheckFileChange[]): string[] => changes.map(({ path }) => path);

const authorsOf = (pieces: readonly Piece[], { path }: CheckFileChange): Piece[] =>
  pieces.filter(({ effect }) => effect?.changes.some((change) => change.path === path));

/** Runs one check that passed on the result again, with some changes to its files taken back. */
class Retrial {
  readonly #witness: Witness;
  readonly #result: Snapshot;
  readonly #command: string;

  constructor(witness: Witness, result: Snapshot, command: string) {
    this.#witness = witness;
    this.#result = result;
    this.#command = command;
  }

  async without(undone: readonly CheckFileChange[]): Promise<{ passes: boolean; tail: string }> {
    const { history, checks } = this.#witness;
    const changes = await Promise.all(undone.map((change) => this.#undo(change)));
    const { state, tail } = await checks.confirmed(await history.vary(this.#result, changes), this.#command);
    return { passes: state === 'passed' || state === 'flaky', tail };
  }

  /** New tests that pass on the base as well say nothing about the change. */
  async passesOnBaseWith(tests: readonly CheckFileChange[]): Promise<boolean> {
    const { history, checks } = this.#witness;
    const changes = tests.map(({ path }) => ({ path, after: this.#result.entry(path) }));
    return (await checks.once(await history.vary(history.base, changes), this.#command)).state === 'passed';
  }

  async #undo({ path, restored }: CheckFileChange): Promise<Change> {
    const { base, blobs } = this.#witness.history;
    if (restored === undefined) return { path, after: base.entry(path) };
    return {
      path,
      after: `${this.#result.entry(path)?.startsWith('100755') ? '100755' : '100644'} ${await blobs.store(restored)}`,
    };
  }
}

/** Of those who edited check files, the ones whose edits the check cannot do without. */
async function blameEdits(
  retrial: Retrial,
  edits: CheckFileChange[],
  editors: Piece[],
  why: string,
  tail: string,
): Promise<Rejection[]> {
  const editsBy = (piece: Piece): CheckFileChange[] => edits.filter((edit) => authorsOf([piece], edit).length > 0);
  const needed: Piece[] = [];
  for (const editor of editors) if (!(await retrial.without(editsBy(editor))).passes) needed.push(editor);
  return (needed.length > 0 ? needed : editors).map((piece) => ({
    assignment: piece.id,
    reason: 'checks_edited',
    detail: why.replace('{}', () => listed(pathsOf(editsBy(piece)))),
    tail,
  }));
}

export async function weighEdits(
  witness: Witness,
  pieces: readonly Piece[],
  result: Snapshot,
  command: string,
): Promise<EditFindings> {
  const { state, history, checks } = witness;
  const { base } = history;
  const changed = await checkFileChanges(
    command,
    fileChanges(result.changesFromBase()),
    treeReader(history, base),
    treeReader(history, result),
  );
  const findings: EditFindings = { untouched: true, rejections: [], doubted: [], notices: [] };
  if (changed.length === 0) return findings;

  const green = (await checks.onBase(command)).state === 'passed';
  const reviewed = reviewerOf(state.settings) !== undefined;
  const namedByUser = new Set(
    state.launch.task.assignments?.flatMap(({ write, artifacts }) => [...write, ...artifacts]),
  );
  const ofKind = (kind: CheckFileChange['kind']): CheckFileChange[] => changed.filter((change) => change.kind === kind);
  const [edits, tests] = [ofKind('edit'), ofKind('added_test')];
  const scripts = ofKind('product_script').filter(({ path }) => !namedByUser.has(path));
  const retrial = new Retrial(witness, result, command);
  const name = checkName(command);

  if (edits.length > 0) findings.notices.push(`Files of the check ${name} were edited: ${listed(pathsOf(edits), 20)}.`);
  const wholeTests = tests.filter(({ restored }) => restored === undefined);
  const [asInBase, idleTests] = await Promise.all([
    retrial.without([...edits, ...tests]),
    reviewed && wholeTests.length > 0 && retrial.passesOnBaseWith(wholeTests),
  ]);
  if (idleTests) {
    findings.notices.push(
      `With only the new tests (${listed(pathsOf(wholeTests), 20)}) added to the base, ${name} passes too.`,
    );
  }
  if (asInBase.passes) {
    if (!green && !(await retrial.without([...edits, ...tests, ...scripts])).passes) {
      findings.untouched = false;
      findings.notices.push(
        `The check ${name} executes ${listed(pathsOf(scripts))}, and passes only with the changes there.`,
      );
    }
    return findings;
  }

  findings.untouched = false;
  const mayEdit = ({ work }: Piece): boolean => state.settings.edits_checks || work.spec.edits_checks === true;
  const forbidden = edits.filter((edit) => !authorsOf(pieces, edit).every(mayEdit));
  const unedited = await retrial.without(forbidden);
  const needsForbidden = !unedited.passes && !(await retrial.without([...forbidden, ...tests])).passes;
  if (needsForbidden && !(green && reviewed)) {
    const editors = [...new Set(forbidden.flatMap((edit) => authorsOf(pieces, edit)))].filter(
      (piece) => !mayEdit(piece),
    );
    const rule = green
      ? 'and there is no reviewer to accept that'
      : 'and a check that was red on the base is the specification';
    findings.rejections = await blameEdits(
      retrial,
      forbidden,
      editors,
      `${name} passes only with its edits to {}, ${rule}.`,
      unedited.tail,
    );
    return findings;
  }

  findings.notices.push(
    `The check ${name} does not pass with the base's own check files. Judge whether the task calls for that.`,
  );
  const isAskedFor = ({ path }: CheckFileChange): boolean =>
    !green && [path, ...parentsOf(path)].some((each) => !base.has(each) && command.includes(each));
  if (!tests.some(isAskedFor) && !(await retrial.without(tests)).passes) {
    findings.doubted = tests.flatMap((test) => authorsOf(pieces, test)).map(({ id }) => id);
  }
  return findings;
}
