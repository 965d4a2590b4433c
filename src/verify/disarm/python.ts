import { asSpace, asString, type Code, type Span } from './code.ts';
import { type Assertion, comparedIn, type Declaration, expectedSide, type Language, markLiteral } from './language.ts';

const COMMENT_OR_STRING = /(#.*|\\\r?\n)|("""|''')(?:\\[^]|[^\\])*?\2|'(?:[^'\\\n]|\\[^])*'|"(?:[^"\\\n]|\\[^])*"/g;

/** A backslash joins two lines, so its line break goes too. */
const blank = (text: string): string =>
  text.replace(COMMENT_OR_STRING, (token, comment) => (comment ? asSpace(token).replace('\n', ' ') : asString(token)));

function declarations(code: Code): Declaration[] {
  const found: Declaration[] = [];
  let firstDecorator: number | undefined;
  for (const { start, groups } of code.find(/@(?<=^[ \t]*@)|\b(class|(?:async +)?def) +([\p{L}\w]+)/gmu)) {
    const [keyword, name = ''] = groups;
    if (!keyword) {
      firstDecorator ??= start;
      continue;
    }
    const span = { start: firstDecorator ?? start, end: code.indentedBlock(start).end };
    const bodyStart = code.upTo(/:/g, start).end + 1;
    firstDecorator = undefined;
    // A function inside a function is a part of that one.
    const previous = found.at(-1);
    if (!previous?.isTest || previous.end <= start)
      found.push({ ...span, bodyStart, title: [name], isTest: keyword !== 'class' });
  }
  return found;
}

const LOOSER_THAN_EQUALS = /\b(?:and|or|not|if|in|is|lambda)\b|[<>!:]/g;

function ofCondition(code: Code, span: Span, condition: Span): Assertion {
  const isBracketed = code.text[condition.start] === '(' && code.inside(condition.start).end === condition.end - 1;
  const expected = comparedIn(code, isBracketed ? code.inside(condition.start) : condition, LOOSER_THAN_EQUALS);
  if (expected) return { ...span, argument: expected, becomes: 'unique string', compares: true };
  return { ...span, argument: condition, becomes: 'false', compares: false };
}

function ofCall(code: Code, call: Span, name: string, [first, second]: Span[]): Assertion[] {
  const comparing = (argument?: Span): Assertion[] =>
    argument ? [{ ...call, argument, becomes: 'unique string', compares: true }] : [];
  if (!first) return [];
  if (/^(?:(?:List|Dict|Set|Tuple|Sequence|MultiLine|Count)?Equals?|Is)$/.test(name))
    return comparing(expectedSide(code, second, first));
  if (name === 'In') return comparing(first);
  if (name === 'Regex') return comparing(second);
  if (name === 'True') return [ofCondition(code, call, first)];
  if (/^(?:False|IsNone)$/.test(name)) return [{ ...call, argument: first, becomes: 'unique string', compares: false }];
  if (/^Raises(?:Regex)?$/.test(name))
    return [{ ...call, argument: first, becomes: 'unique error class', compares: false }];
  return [];
}

function assertions(code: Code): Assertion[] {
  const statements = code.find(/\bassert\b/g).flatMap(({ start, end }) => {
    const rest = code.upTo(/[\n;]/g, end);
    const [condition] = code.split(rest);
    return condition ? [ofCondition(code, { start, end: rest.end }, condition)] : [];
  });
  const calls = code.find(/\bself\.assert(\w+)\(|\bpytest\.raises\(/g).flatMap(({ start, end, groups: [name] }) => {
    const given = code.inside(end - 1);
    const positional = code.split(given).filter((each) => !/^(?:\*|\w+\s*=(?!=))/.test(code.slice(each)));
    return ofCall(code, { start, end: given.end }, name ?? 'Raises', positional);
  });
  return [...statements, ...calls];
}

function isDirect(code: Code, test: Declaration, { start }: Assertion): boolean {
  const opening = code.text.slice(test.bodyStart, start).replace(/with +$/, '');
  const indent = /^\s*/.exec(opening)?.[0].split('\n').at(-1);
  return opening.trim() === '' || opening.endsWith(`\n${indent}`);
}

export const python: Language = {
  blank,
  declarations,
  assertions,
  isDirect,
  catches: /\bexcept\b|raises|suppress|Thread|submit/i,
  toleratesFailure: /xfail|expectedFailure/,
  wrap(becomes, mark) {
    // Tests often mock `open`, which pathlib does not use.
    const file = `__import__("pathlib").Path(__import__("os").environ["FAK_MARKS"], "${mark}.marks")`;
    const record = `${file}.write_bytes(b${markLiteral(mark)})`;
    if (becomes === 'false') return [`(${record} and False and (`, '))'];
    const value =
      becomes === 'unique error class' ? 'Exception.__class__("Impossible", (Exception,), {})' : `"${mark}"`;
    return [`(${record} and ${value} or (`, '))'];
  },
};
