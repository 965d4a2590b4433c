import { extname } from 'node:path';
import { shortDigest } from '../../support/digest.ts';
import { replaceSpans } from '../check-files/source-text.ts';
import { Code, type Span } from './code.ts';
import { javascript } from './javascript.ts';
import type { Assertion, Declaration, Language } from './language.ts';
import { locator, type PlacedTest } from './locate.ts';
import { python } from './python.ts';
import { ruby } from './ruby.ts';

export interface SpoiledFile<T> {
  text: string;
  /** The cases of a parametrised test share one assertion, and so one mark. */
  spoiled: { test: T; mark: string }[];
}

/** A value that is meant to equal many others. */
const WILDCARD = /\b(?:ANY|anything|approx)\b|\bexpect\.\w/;

/** An impossible argument for a compiled language would have to be of the right type, so those are not tried. */
function languageOf(path: string): Language | undefined {
  const extension = extname(path);
  if (/^\.[cm]?[jt]sx?$/.test(extension)) return javascript;
  return { '.py': python, '.rb': ruby }[extension];
}

const contains = (outer: Span, inner: Span): boolean => outer.start <= inner.start && inner.end <= outer.end;

/** The assertion that best shows whether these tests, which share a declaration, can fail. */
function choose(
  { code, language }: { code: Code; language: Language },
  declaration: Declaration,
  assertions: Assertion[],
  tests: PlacedTest[],
): Assertion | undefined {
  const source = code.slice(declaration);
  if (language.toleratesFailure?.test(source)) return undefined;
  const isDirect = (assertion: Assertion): boolean => language.isDirect(code, declaration, assertion);
  // A mark does not say which case recorded it, so every case has to reach the assertion.
  const isAlwaysReached = (assertion: Assertion): boolean => {
    const before = code.slice({ start: declaration.bodyStart, end: assertion.start });
    return isDirect(assertion) && !/\b(?:return|next)\b(?! $)/.test(before);
  };

  const hasCases = tests.length > 1 || declaration.title.length > 1 || tests.some(({ name }) => name.endsWith(']'));
  let sound = assertions;
  if (hasCases) sound = assertions.filter(isAlwaysReached);
  else if (language.catches.test(source)) sound = assertions.filter(isDirect);

  const direct = sound.filter(isDirect);
  const likely = direct.length > 0 ? direct : sound;
  const failedOnBase = sound.find((each) => tests.some(({ failedAt }) => code.touchesLine(each, failedAt)));
  return failedOnBase ?? likely.find(({ compares }) => compares) ?? likely[0];
}

/**
 * Gives one assertion of each test an argument with which it cannot hold. When that argument is evaluated, it records
 * its mark in `$FAK_MARKS`. A test that records its mark and still passes cannot fail. Lines keep their numbers, and a
 * test with no assertion that is safe to spoil is left out.
 */
export function spoilAssertions<T extends PlacedTest>(path: string, text: string, tests: readonly T[]): SpoiledFile<T> {
  const language = languageOf(path);
  if (!language) return { text, spoiled: [] };
  const code = new Code(text, language.blank(text));
  const declarations = language.declarations(code);

  const locate = locator(code, declarations);
  const testsOf = new Map<Declaration, T[]>();
  for (const test of tests) {
    const declaration = locate(test);
    if (!declaration) continue;
    const sharing = testsOf.get(declaration) ?? [];
    sharing.push(test);
    testsOf.set(declaration, sharing);
  }

  const assertions = language.assertions(code).filter((assertion) => !WILDCARD.test(code.slice(assertion)));
  assertions.sort((a, b) => a.start - b.start);
  const spoiled: SpoiledFile<T>['spoiled'] = [];
  const insertions: { at: number; text: string }[] = [];
  for (const [declaration, sharing] of testsOf) {
    const subtests = declarations.filter((other) => other !== declaration && contains(declaration, other));
    const own = assertions.filter(
      (each) => contains(declaration, each) && !subtests.some((sub) => contains(sub, each)),
    );
    const assertion = choose({ code, language }, declaration, own, sharing);
    if (!assertion) continue;
    const { start, end } = assertion.argument;
    const mark = `fak-${shortDigest(`${path}:${start}`)}`;
    const [before, after] = language.wrap(assertion.becomes, mark);
    insertions.push({ at: start, text: start === end ? `${before}""` : before }, { at: end, text: after });
    for (const test of sharing) spoiled.push({ test, mark });
  }

  insertions.sort((a, b) => a.at - b.at);
  const places = insertions.map(({ at, text: inserted }) => ({ start: at, end: at, inserted }));
  return { text: replaceSpans(text, places, ({ inserted }) => inserted), spoiled };
}
