import { afterClosing, type Span } from '../source-text.ts';

const DEEPEST_MODULE = 20;
const COMMENT_OR_LITERAL =
  /\/\/.*|\/\*|\bb?r(#{0,255})"[^]*?(?:"\1|$)|"(?:[^"\\]|\\[^])*"?|'(?:\\[^\n][^'\n]{0,9}|[^\\'\n]{1,2})'/g;

/** An item of a Rust file, from its first attribute to its end. */
export interface Item extends Span {
  /** Its attributes, with literals blanked and no spaces. */
  attributes: string[];
  /** What it declares, such as `mod tests` or `fn adds`. */
  name: string;
  /** Where the declaration starts, after the attributes. */
  declaration: number;
  /** The items of an inline module or an `impl`. */
  children?: Item[];
}

/** The source with comments and literals blanked, and with only comments blanked. Both keep its length. */
export function rustViews(source: string): { code: string; uncommented: string } {
  const views = { code: '', uncommented: '' };
  const pattern = new RegExp(COMMENT_OR_LITERAL);
  let at = 0;
  for (let match = pattern.exec(source); match; match = pattern.exec(source)) {
    if (match[0] === '/*') pattern.lastIndex = afterComment(source, match.index);
    const [gap, found] = [source.slice(at, match.index), source.slice(match.index, pattern.lastIndex)];
    views.code += gap + ' '.repeat(found.length);
    views.uncommented += gap + (found.startsWith('/') ? ' '.repeat(found.length) : found);
    at = pattern.lastIndex;
  }
  return { code: views.code + source.slice(at), uncommented: views.uncommented + source.slice(at) };
}

/** Rust's block comments nest. */
function afterComment(source: string, start: number): number {
  const marks = /\/\*|\*\//g;
  marks.lastIndex = start;
  let depth = 0;
  for (let mark = marks.exec(source); mark; mark = marks.exec(source)) {
    depth += mark[0] === '/*' ? 1 : -1;
    if (depth === 0) return marks.lastIndex;
  }
  return source.length;
}

export function rustItems(code: string, from = 0, to = code.length, depth = 0): Item[] {
  const items: Item[] = [];
  const next = (pattern: RegExp, at: number) => {
    pattern.lastIndex = at;
    return Math.min(pattern.exec(code)?.index ?? to, to);
  };
  for (let start = next(/[^\s;]/g, from); start < to; start = next(/[^\s;]/g, items.at(-1)?.end ?? to)) {
    if (code.startsWith('#![', start)) {
      const end = afterClosing(code, start + 2);
      items.push({ start, end, declaration: end, attributes: [code.slice(start, end).replace(/\s/g, '')], name: '#!' });
      continue;
    }
    const attributes: string[] = [];
    let declaration = start;
    while (code.startsWith('#[', declaration)) {
      const end = afterClosing(code, declaration + 1);
      attributes.push(code.slice(declaration, end).replace(/\s/g, ''));
      declaration = next(/\S/g, end);
    }
    let stop = next(/[;{([]/g, declaration);
    while (stop < to && '(['.includes(code.charAt(stop))) stop = next(/[;{([]/g, afterClosing(code, stop));
    const head = code
      .slice(declaration, stop)
      .replace(/\s+/g, ' ')
      .replace(/^pub(\([^)]*\))? /, '')
      .trim();
    const hasBody = code[stop] === '{';
    const closed = hasBody ? afterClosing(code, stop) : stop + 1;
    const end = Math.min(to, hasBody && code[closed] === ';' ? closed + 1 : closed);
    const opens = hasBody && /^(mod|impl)\b/.test(head) && depth < DEEPEST_MODULE;
    const children = opens ? rustItems(code, stop + 1, end - 1, depth + 1) : undefined;
    items.push({ start, end, declaration, attributes, name: /\bfn \w+/.exec(head)?.[0] ?? head, children });
  }
  return items;
}
