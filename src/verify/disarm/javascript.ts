import { asSpace, asString, type Code, type Span } from './code.ts';
import {
  type Assertion,
  comparedIn,
  type Declaration,
  expectedSide,
  type Language,
  markLiteral,
  titleAt,
} from './language.ts';

const COMMENT = /\/\/.*|\/\*[^]*?(?:\*\/|$)/;
const QUOTED = /'(?:[^'\\\n]|\\[^])*'|"(?:[^"\\\n]|\\[^])*"/;
const REGEXP = /\/(?<=(?:[(,=:[!&|?{;+]|=>|\breturn)\s*\/)(?:[^/\\[\n]|\\.|\[(?:[^\]\\\n]|\\.)*\])+\//;
const TOKEN = `(${COMMENT.source})|${QUOTED.source}|${REGEXP.source}|[\`{}]`;

/** Blanks a template whole, with the code and the further templates in its `${}`. */
function blank(text: string): string {
  const inCode = new RegExp(TOKEN, 'g');
  const inTemplate = /\\[^]|`|\$\{/g;
  const open: string[] = [];
  let blanked = '';
  for (let at = 0; ; ) {
    const pattern = open.at(-1) === '`' ? inTemplate : inCode;
    pattern.lastIndex = at;
    const match = pattern.exec(text);
    if (!match) return blanked + text.slice(blanked.length);
    const [token, comment] = match;
    at = pattern.lastIndex;
    const wasInTemplate = open.length > 0;
    if (!wasInTemplate) blanked += text.slice(blanked.length, match.index);
    if (token === '}' || (token === '`' && pattern === inTemplate)) open.pop();
    else if (token === '`' || (wasInTemplate && (token === '{' || token === '${'))) open.push(token);
    if (open.length > 0) continue;
    const piece = text.slice(blanked.length, at);
    if (comment && !wasInTemplate) blanked += asSpace(piece);
    else blanked += piece === '{' || piece === '}' ? piece : asString(piece);
  }
}

const DECLARATION = /(?:(?<![\w$.])|(?<=\bt\.))(it|test|specify|tape|describe|suite|context)((?:\s*\.\w+)*)\s*"*\(/g;
const PLACEHOLDER = /\$\{[^}]*\}|\$[\w.]+|%[a-zA-Z#$]/;

function declarations(code: Code): Declaration[] {
  return code.find(DECLARATION).flatMap(({ start, end, groups: [name = '', modifiers = ''] }) => {
    if (/fails|failing|todo/.test(modifiers)) return [];
    let call = code.inside(end - 1);
    // As in `test.each(table)(title, body)`.
    if (code.text[call.end + 1] === '(') call = code.inside(call.end + 1);
    const [head] = code.findOutsideBrackets(/=>\s*|\bfunction\b/g, call);
    if (!head) return [];
    const isArrow = code.text[head.start] === '=';
    const bodyStart = isArrow ? head.end : code.upTo(/\{/g, head.end).end;
    const title = titleAt(code, code.split(call)[0], PLACEHOLDER);
    return [{ start, end: call.end, bodyStart, title, isTest: !/describe|suite|context/.test(name + modifiers) }];
  });
}

const ASSERT =
  /(?<![\w$.])(?:(?:t\.)?assert(?:\.strict)?(?:\.(\w+))?|t\.(\w+)|((?:deep)?(?:[sS]trict)?[eE]qual))\s*\(/g;
const EQUALS = /^(?:(?:deep)?(?:strict|loose)?equals?|is|same|strictSame)$/i;
const LOOSER_THAN_EQUALS = /&&|\|\||[?!]|=>/g;

function ofAssert(code: Code, call: Span, name: string, [first, second]: Span[]): Assertion[] {
  const comparing = (argument?: Span): Assertion[] =>
    argument ? [{ ...call, argument, becomes: 'unique string', compares: true }] : [];
  if (!first) return [];
  if (EQUALS.test(name)) return comparing(expectedSide(code, second, first));
  if (/^(?:match|regex|include)$/.test(name)) return comparing(second);
  if (/^(?:throws|rejects)$/.test(name))
    return [{ ...call, argument: first, becomes: 'idle function', compares: false }];
  if (!/^(?:ok|true|truthy|isTrue|isOk|assert)$/.test(name)) return [];
  const expected = comparedIn(code, first, LOOSER_THAN_EQUALS);
  return expected ? comparing(expected) : [{ ...call, argument: first, becomes: 'false', compares: false }];
}

const MATCHER_CHAIN = /(?:\s*\.\w+)+(\s*\()?/y;
const TAKES_EXPECTED =
  /^(?:to(?:Be|Equal|StrictEqual|Match|MatchObject|Contain|ContainEqual|HaveLength|Throw|ThrowError|HaveBeenCalledWith|HaveBeenCalledTimes)|equals?|eql?|throws?)$/;
const WANTS_CONSTANT = /^(?:toBe(?:Null|Undefined|Falsy)|true|false|null|undefined)$/;

/** `subject` is missing in chai's `value.should.equal(5)`. */
function ofExpect(code: Code, start: number, chainStart: number, subject?: Span): Assertion[] {
  MATCHER_CHAIN.lastIndex = chainStart;
  const chain = MATCHER_CHAIN.exec(code.text);
  const words: string[] = chain?.[0].match(/\w+/g) ?? [];
  const matcher = words.at(-1) ?? '';
  if (!chain || words.includes('not')) return [];
  const chainEnd = chainStart + chain[0].length;
  const given = chain[1] ? code.inside(chainEnd - 1) : { start: chainEnd, end: chainEnd };
  const span = { start, end: given.end };
  if (chain[1] && TAKES_EXPECTED.test(matcher)) {
    const argument = code.split(given)[0] ?? { start: given.end, end: given.end };
    return [{ ...span, argument, becomes: 'unique string', compares: true }];
  }
  if (!subject || words.some((word) => /^(?:resolves|rejects|eventually)$/.test(word))) return [];
  if (WANTS_CONSTANT.test(matcher)) return [{ ...span, argument: subject, becomes: 'unique string', compares: false }];
  return /^(?:toBeTruthy|ok)$/.test(matcher) ? [{ ...span, argument: subject, becomes: 'false', compares: false }] : [];
}

function assertions(code: Code): Assertion[] {
  const asserts = code.find(ASSERT).flatMap(({ start, end, groups }) => {
    const given = code.inside(end - 1);
    return ofAssert(code, { start, end: given.end }, groups.find(Boolean) ?? 'ok', code.split(given));
  });
  const expects = code.find(/(?<![\w$.])expect\s*\(/g).flatMap(({ start, end }) => {
    const given = code.inside(end - 1);
    return ofExpect(code, start, given.end + 1, code.split(given)[0]);
  });
  const shoulds = code.find(/\.should\b/g).flatMap(({ start, end }) => ofExpect(code, start, end));
  return [...asserts, ...expects, ...shoulds].filter(({ argument }) => !code.slice(argument).startsWith('...'));
}

function isDirect(code: Code, { bodyStart }: Declaration, { start }: Assertion): boolean {
  if (start === bodyStart) return true;
  // The body of a script starts at 0, and has no bracket around it.
  if (Math.max(code.enclosing(start), 0) !== bodyStart) return false;
  const before = code.text.slice(bodyStart, start).replace(/\b(?:await|return) $/, '');
  const last = bodyStart + before.trimEnd().length - 1;
  if (/[{};]/.test(code.text.charAt(last))) return true;
  // Without semicolons, a statement starts a line, and the line before does not lead up to it.
  const leadsUp = /^\s*(?:\} *)?(?:if|else|for|while)\b|[>&|?:=]$/.test(code.lineBefore(last + 1));
  return code.text.slice(last, start).includes('\n') && !leadsUp;
}

/**
 * Inside `eval` it needs no import, passes any type check, and finds `require` where there is one. It avoids the
 * functions of `fs` that tests usually replace.
 */
function recording(mark: string, value: string): string {
  const script = [
    'try { const { env, getBuiltinModule } = globalThis.process',
    'const fs = getBuiltinModule ? getBuiltinModule("fs") : require("fs")',
    `const file = fs.openSync(env.FAK_MARKS + "/${mark}.marks", "a")`,
    `fs.writeSync(file, ${markLiteral(mark)}); fs.closeSync(file) } catch {}`,
    value,
  ];
  return `eval(${JSON.stringify(script.join('; '))})`;
}

export const javascript: Language = {
  blank,
  declarations,
  assertions,
  isDirect,
  catches: /catch|throw|reject|fail|allSettled/i,
  wrap(becomes, mark) {
    if (becomes === 'false') return [`(${recording(mark, 'false')} && (`, '))'];
    return [`(${recording(mark, becomes === 'idle function' ? 'async () => {}' : `"${mark}"`)} || (`, '))'];
  },
};
