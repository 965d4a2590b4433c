import { groupBy } from '../../support/collections.ts';
import type { Snapshot } from '../../workspace/git/snapshot.ts';
import { except, type Test } from './outcomes.ts';

/** Titles that share fewer words than this may do so by chance. */
const FEWEST_SHARED_WORDS = 3;

/** A test's name without its suites or its class. */
export const titleOf = ({ name }: Test): string => name.split(/::| > |#|\.(?=test)/).at(-1) ?? name;

/**
 * The tests of `gone` that have a successor among `added`, and the rest of `added`. A successor has their name, is in
 * their file, or is anywhere if that file is gone.
 */
export function renamed(gone: readonly Test[], added: readonly Test[], tree: Snapshot): [Test[], readonly Test[]] {
  const isAdded = new Set(added);
  const likenesses = [
    ({ name }: Test) => name,
    titleOf,
    ({ file }: Test) => file,
    (test: Test) => (isAdded.has(test) || !tree.has(test.file) ? 'moved' : 'stayed'),
  ];
  let [unmatched, successors] = [gone, added];
  for (const likeness of gone.length > 0 ? likenesses : []) {
    const candidates = groupBy(successors, likeness);
    unmatched = unmatched.filter((test) => !candidates.get(likeness(test))?.pop());
    successors = [...candidates.values()].flat();
  }
  return [except(gone, unmatched), successors];
}

/** The tests of `gone` whose title, or most of it, is that of one of `added`. */
export function withSimilarTitle(gone: readonly Test[], added: readonly Test[]): Test[] {
  const wordsOf = (test: Test): Set<string> => new Set(titleOf(test).match(/[A-Z]?[a-z]+|\d+/g));
  const others = gone.length > 0 ? added.map((test) => ({ title: titleOf(test), words: wordsOf(test) })) : [];
  return gone.filter((test) => {
    const [title, words] = [titleOf(test), [...wordsOf(test)]];
    const enough = Math.max(FEWEST_SHARED_WORDS, words.length / 2);
    return others.some(
      (other) => other.title === title || words.filter((word) => other.words.has(word)).length >= enough,
    );
  });
}
