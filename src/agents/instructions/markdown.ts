const FRONT_MATTER = /^\uFEFF?---[ \t]*\r?\n([\s\S]*?)^---[ \t]*$/m;
const IMPORT = /(?:^|\s)@((?:\\ |[^\s\\#])+)/g;
const COMMENT = /<!--[\s\S]*?-->/g;

export interface Document {
  fields: Record<string, unknown>;
  body: string;
}

/** Splits off the YAML at the top. The agents forgive a value that lacks its quotes, so each line is then read alone. */
export async function withoutFrontMatter(text: string): Promise<Document> {
  const match = FRONT_MATTER.exec(text);
  if (match?.index !== 0) return { fields: {}, body: text };
  const [whole, yaml = ''] = match;
  const body = text.slice(whole.length);
  try {
    return { fields: { ...(await import('yaml')).parse(yaml, { logLevel: 'error' }) }, body };
  } catch {
    const lines = [...yaml.matchAll(/^([\w-]+): +(.+)/gm)];
    return { fields: Object.fromEntries(lines.map(([, key, value]) => [key, value])), body };
  }
}

/** As Claude Code reads a file: it drops HTML comments that stand alone, and finds each `@path` outside code. */
export async function withImports(body: string): Promise<{ text: string; imports: string[] }> {
  if (!/@|<!--/.test(body)) return { text: body, imports: [] };
  const { marked } = await import('marked');
  const blocks = marked.lexer(body, { gfm: false });
  const imports: string[] = [];
  void marked.walkTokens(blocks, (token) => {
    const isPlain = token.type === 'text' && !token.tokens;
    if (!isPlain && token.type !== 'html') return;
    for (const [, path = ''] of token.raw.replace(COMMENT, '').matchAll(IMPORT))
      imports.push(path.replaceAll('\\ ', ' '));
  });
  const text = blocks.map(({ type, raw }) => (type === 'html' ? raw.replace(COMMENT, '') : raw)).join('');
  return { text, imports };
}
