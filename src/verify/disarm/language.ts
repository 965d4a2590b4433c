import type { Code, Span } from './code.ts';

/** A test, or a suite or class around tests. */
export interface Declaration extends Span {
  isTest: boolean;
  /** The literal parts of its title. There are several if values are filled in between them. */
  title: string[];
  /** Where its statements begin. What comes before is its head. */
  bodyStart: number;
}

/** What an argument has to become for its assertion to fail. */
export type Impossible = 'unique string' | 'false' | 'unique error class' | 'idle function';

export interface Assertion extends Span {
  /** It may be empty, where the assertion takes an argument and was given none. */
  argument: Span;
  becomes: Impossible;
  /** Whether it compares the product's value with the argument, which also shows up a value that equals anything. */
  compares: boolean;
}

export interface Language {
  /** Gives `Code.text`. */
  blank(text: string): string;
  declarations(code: Code): Declaration[];
  /** Only positive and exact ones. */
  assertions(code: Code): Assertion[];
  /** Whether it is one of the test's own statements, and not in a branch, a loop, a block or a callback. */
  isDirect(code: Code, test: Declaration, assertion: Assertion): boolean;
  /** A test with this in it may catch the failure of an assertion that is not direct. */
  catches: RegExp;
  /** A test with this in it may pass although a direct assertion fails. */
  toleratesFailure?: RegExp;
  /** What goes before and after the argument. The argument stays in the text, and is never evaluated. */
  wrap(becomes: Impossible, mark: string): [string, string];
}

/** The line that a spoiled assertion records, as a double-quoted string of all three languages. */
export const markLiteral = (mark: string): string => JSON.stringify(`${JSON.stringify({ event: 'mark', mark })}\n`);

const LITERAL = /^(?:[-\d"[{(:]|[a-z]{1,2}"|(?:true|false|null|undefined|nil|none)$)/i;

/** Of the two sides of a comparison, the one that is not the product's. `usual` is the side that convention names. */
export function expectedSide(code: Code, usual: Span | undefined, other: Span | undefined): Span | undefined {
  const likelihood = (side: Span): number => {
    const text = code.slice(side);
    if (/^[\w.@]*(?:expect|want)[\w.]*$/i.test(text)) return 2;
    return LITERAL.test(text) ? Number(!/[\w)]\(/.test(text)) + 1 : 0;
  };
  return usual && other && (likelihood(other) > likelihood(usual) ? other : usual);
}

/** The expected side of a condition that is just `a == b`. */
export function comparedIn(code: Code, condition: Span, looserOperators: RegExp): Span | undefined {
  if (code.findOutsideBrackets(looserOperators, condition).length > 0) return undefined;
  const sides = code.split(condition, /(?<![=!<>])==(?!=)/g);
  return sides.length === 2 ? expectedSide(code, sides[1], sides[0]) : undefined;
}

/** The title in a string literal, cut at what `placeholder` matches. Any other expression has no literal part. */
export function titleAt(code: Code, literal: Span | undefined, placeholder: RegExp): string[] {
  if (!literal || !/^"+$/.test(code.slice(literal))) return ['', ''];
  return code.original.slice(literal.start + 1, literal.end - 1).split(placeholder);
}
