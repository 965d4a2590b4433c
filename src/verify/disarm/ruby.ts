import { asSpace, asString, type Code, type Span } from './code.ts';
import {
  type Assertion,
  comparedIn,
  type Declaration,
  expectedSide,
  type Impossible,
  type Language,
  markLiteral,
  titleAt,
} from './language.ts';

const COMMENT = /#.*|^=begin\b[^]*?^=end|^__END__$[^]*/;
const HEREDOC = /<<[~-]?(?:([A-Za-z_]\w*)|["'](\w+)["'])/;
const STRINGS = [
  /(?<!\$)'(?:[^'\\]|\\[^])*'/,
  /(?<!\$)"(?:#\{[^{}\n]*\}|#(?!\{[^{}\n]*\})|[^"\\#]|\\[^])*"/,
  /%[qQwWir]?(?<![\w)\]]%.?)(?:\((?:[^()]|\([^()]*\))*\)|\[(?:[^[\]]|\[[^[\]]*\])*\]|\{(?:[^{}]|\{[^{}]*\})*\})/,
  /%[qQwWr](?:'[^']*'|"[^"]*"|\|[^|]*\||![^!]*!|<[^>]*>|\/[^/]*\/)/,
  /\/(?<=[(,=~[{|&] *\/|[a-z] \/(?![ =]))(?:[^/\\\n]|\\.)*\//,
];
const TOKEN = [`(${COMMENT.source})`, HEREDOC.source, ...STRINGS.map(({ source }) => source), '\\n'].join('|');

/** A heredoc counts as a string where it is announced, and its lines count as a comment. */
function blank(text: string): string {
  const pattern = new RegExp(TOKEN, 'gm');
  const heredocs: string[] = [];
  let blanked = '';
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    const [token, comment, bareName, quotedName] = match;
    const heredoc = bareName ?? quotedName;
    blanked += text.slice(blanked.length, match.index);
    if (heredoc) heredocs.push(heredoc);
    blanked += comment || token === '\n' ? asSpace(token) : asString(token);
    if (token !== '\n') continue;
    for (const name of heredocs.splice(0)) {
      const lastLine = new RegExp(`^[ \\t]*${name}\\r?$`, 'gm');
      lastLine.lastIndex = blanked.length;
      // With no such line, it was the `<<` of `list <<item`.
      if (!lastLine.test(text)) continue;
      pattern.lastIndex = lastLine.lastIndex;
      blanked += asSpace(text.slice(blanked.length, pattern.lastIndex));
    }
  }
  return blanked + text.slice(blanked.length);
}

const DECLARATION =
  /^([ \t]*)(?:(def|class|module) +([\w:]+[?!]?)|(?:RSpec\.)?(it|specify|example|scenario|test|should|describe|context)\b[ (]*("+|[A-Z][\w:]*)?)/gm;

function declarations(code: Code): Declaration[] {
  return code.find(DECLARATION).flatMap(({ start: lineStart, end, groups }) => {
    const [indent = '', keyword, name, method = '', literal = ''] = groups;
    const start = lineStart + indent.length;
    const block = code.indentedBlock(start);
    // A `rescue` for the whole test is indented like its first line, so it lies just after the block.
    const isRescued = /^\s*rescue\b/.test(code.text.slice(block.end, block.end + indent.length + 8));
    if (isRescued) return [];
    if (name) return [{ ...block, bodyStart: end, title: [name], isTest: keyword === 'def' }];
    const [opener] = code.findOutsideBrackets(/\bdo\b(?: *\|\w*\|)?|\{/g, block);
    if (!opener) return [];
    const quoted = titleAt(code, { start: end - literal.length, end }, /#\{[^}]*\}/);
    const title = /^[A-Z]/.test(literal) ? [literal] : quoted;
    return [{ ...block, bodyStart: opener.end, title, isTest: !/describe|context/.test(method) }];
  });
}

const STATEMENT_END = /;|\n(?<![,+\-*|&\\.]\s*\n)(?!\s*\.)|\s(?:if|unless|while|until|do|and|or|end|rescue)\b/g;
const LOOSER_THAN_EQUALS = /&&|\|\||[<>!]| \? /g;

/** The arguments of the method whose name ends at this offset, with or without brackets. */
function argumentsAt(code: Code, at: number): Span {
  return code.text[at] === '(' ? code.inside(at) : code.upTo(STATEMENT_END, at);
}

/** A hash without braces, a splat or the `> 3` of `be > 3` cannot be put in brackets. */
function isExpression(code: Code, argument: Span): boolean {
  const isHash = code.findOutsideBrackets(/=>|[\w"]: /g, argument).length > 0;
  return !isHash && !/^[*&<>=.|]/.test(code.slice(argument));
}

function spoilable(
  code: Code,
  name: string,
  [first, second]: Span[],
): [Span | undefined, Impossible, boolean] | undefined {
  if (/^assert_(?:equal|same)$/.test(name)) return [expectedSide(code, first, second), 'unique string', true];
  if (/^(?:eq|eql|equal|be|include|assert_match|must_(?:equal|match|include))$/.test(name))
    return [first, 'unique string', true];
  if (name === 'assert_includes') return [second, 'unique string', true];
  if (/^assert_(?:nil|empty)$/.test(name)) return [first, 'unique string', false];
  // Any one of several classes would satisfy minitest.
  if (name === 'raise_error' || (/^(?:assert|must)_raises?$/.test(name) && !second))
    return [first, 'unique error class', false];
  if (name !== 'assert' || !first) return undefined;
  const expected = comparedIn(code, first, LOOSER_THAN_EQUALS);
  return expected ? [expected, 'unique string', true] : [first, 'false', false];
}

function assertions(code: Code): Assertion[] {
  const calls = code.find(/(?<![\w.:])(assert\w*)(?=[ (])|\.(must_\w+)|(?:\.to|\bshould)[ (]\s*(\w+)/g);
  return calls.flatMap(({ start, end, groups }): Assertion[] => {
    const name = groups.find(Boolean) ?? '';
    const given = argumentsAt(code, end);
    const span = { start, end: given.end };
    const hasAlternative = /^\)?\s*(?:\.or\b|\|)/.test(code.text.slice(given.end, given.end + 80));
    if (hasAlternative) return [];
    if (/^be_(?:nil|falsey|falsy|empty|truthy)$/.test(name)) {
      const bracket = code.enclosing(start - 1);
      if (!code.text.endsWith('expect(', bracket + 1)) return [];
      const becomes = name === 'be_truthy' ? 'false' : 'unique string';
      return [{ ...span, argument: code.inside(bracket), becomes, compares: false }];
    }
    const found = spoilable(code, name, code.split(given));
    if (!found) return [];
    const [argument, becomes, compares] = found;
    return argument && isExpression(code, argument) ? [{ ...span, argument, becomes, compares }] : [];
  });
}

function isDirect(code: Code, test: Declaration, { start, end }: Assertion): boolean {
  if (code.enclosing(start) !== code.enclosing(test.bodyStart)) return false;
  const opening = code.text.slice(test.bodyStart, start);
  const indentOf = (space: string): string | undefined => /^\s*/.exec(space)?.[0].split('\n').at(-1);
  const line = opening.slice(opening.lastIndexOf('\n') + 1);
  const wholeLine = line + code.slice({ start, end: code.upTo(/\n/g, end).end });
  return indentOf(line) === indentOf(opening) && !/\b(?:if|unless|while|do|and|or)\b/.test(wholeLine);
}

export const ruby: Language = {
  blank,
  declarations,
  assertions,
  isDirect,
  catches: /raise|throw|catch|suppress|Thread|fail/,
  toleratesFailure: /\b(?:rescue|pending)\b/,
  // The RSpec probe takes this text out again, where it names an example after its source.
  wrap(becomes, mark) {
    const record = `::File.write(::ENV["FAK_MARKS"] + "/${mark}.marks", ${markLiteral(mark)}, mode: "a")`;
    if (becomes === 'false') return [`((${record} && false) && (`, ') || nil)'];
    const value = becomes === 'unique error class' ? '::Class.new(::StandardError)' : `"${mark}"`;
    return [`((${record} && ${value}) || (`, ') || nil)'];
  },
};
