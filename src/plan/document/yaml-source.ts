import { type Document, isAlias, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, visit } from 'yaml';
import { errorMessage, FakError, usageError } from '../../support/errors.ts';
import { oneLine } from '../../support/text.ts';
import { describeTypography } from '../typography.ts';
import { Unquoted } from './shape.ts';

const MAX_ALIASES = 5000;

const QUOTE_TAG = 'put text that starts with "!" in quotes';
const ADVICE: Record<string, string> = {
  BLOCK_AS_IMPLICIT_KEY: 'check the indentation, and put text that holds ": " in quotes',
  TAB_AS_INDENT: 'indent with spaces',
  TAG_RESOLVE_FAILED: QUOTE_TAG,
};

function parse(text: string): { document: Document; lineAt: (offset?: number) => number } {
  const lineCounter = new LineCounter();
  // The library's own search for repeated keys takes quadratic time.
  const options = { lineCounter, merge: true, uniqueKeys: false, prettyErrors: false, logLevel: 'error' } as const;
  return { document: parseDocument(text, options), lineAt: (offset = 0) => lineCounter.linePos(offset).line || 1 };
}

/** A look-alike character on the line is often the real cause, and is hard to see. */
export function errorAtLine(path: string, text: string, line: number, why: string): FakError {
  const typography = describeTypography(text.split('\n')[line - 1] ?? '');
  const hint = typography && !why.includes('(U+') ? `. This line holds ${typography}` : '';
  return usageError(`${path}:${line}: ${why}${hint}`);
}

export function parseYaml(path: string, text: string): unknown {
  const { document, lineAt } = parse(text);
  const refuse = (offset: number | undefined, why: string) => errorAtLine(path, text, lineAt(offset), why);
  const [error] = [...document.errors, ...document.warnings];
  if (error) {
    const fence = text.search(/^```/m);
    if (fence >= 0) throw refuse(fence, 'this is the fence of a Markdown code block; keep only what is inside it');
    const why = error.code === 'MULTIPLE_DOCS' ? 'a second document starts here' : oneLine(error.message);
    throw refuse(error.pos[0], [`not valid JSON or YAML: ${why}`, ADVICE[error.code]].filter(Boolean).join('; '));
  }

  try {
    checkNodes(document, (node, why) => refuse(startOf(node), why));
    return document.toJS({ maxAliasCount: MAX_ALIASES });
  } catch (cause) {
    if (cause instanceof FakError) throw cause;
    throw usageError(`${path}: its aliases or its nesting cannot be written out: ${oneLine(errorMessage(cause))}`);
  }
}

/** Refuses what YAML would silently read otherwise than it was meant, and keeps the spelling of unquoted scalars. */
function checkNodes(document: Document, refuse: (node: unknown, why: string) => FakError): void {
  const anchors = new Set<string>();
  let aliases = 0;
  visit(document, (position, node) => {
    if (isAlias(node)) {
      if (++aliases > MAX_ALIASES) throw refuse(node, `there are more aliases than the limit of ${MAX_ALIASES}`);
      if (!anchors.has(node.source))
        throw refuse(node, 'this alias has no anchor; put text that starts with "*" in quotes');
    } else if (isNode(node) && node.anchor) {
      anchors.add(node.anchor);
    }
    if (isMap(node)) {
      const seen = new Set<string>();
      for (const { key } of node.items) {
        const name = String(key).toLowerCase();
        if (seen.has(name)) throw refuse(key, `the key "${oneLine(name, 80)}" is given twice`);
        seen.add(name);
      }
    }
    if (!isScalar(node) || position === 'key') return;
    // The "!" of the check `! grep -q TODO src` is a tag to YAML, and without it the check is turned around.
    if (node.tag === '!') throw refuse(node, QUOTE_TAG);
    // As in `Fix #12`, or in text between curly quotes, which are no quotes to YAML.
    const commentIsText = /^\d/.test(node.comment ?? '') || (/^[“‘„][^”’]*$/.test(String(node.value)) && node.comment);
    if (typeof node.value === 'string' && node.type === 'PLAIN' && commentIsText) {
      throw refuse(node, `"#${oneLine(node.comment ?? '', 20)}" would be dropped as a comment; put the text in quotes`);
    }
    if (typeof node.value === 'number' || typeof node.value === 'boolean') {
      const unquoted = new Unquoted(node.value, node.source ?? '');
      node.toJSON = () => unquoted;
    }
  });
}

/** The line of the value at `path`, or of the nearest thing around it that the text holds. */
export function lineOf(text: string, path: readonly PropertyKey[]): number {
  const { document, lineAt } = parse(text);
  let node: unknown = document.contents;
  let offset = startOf(node);
  for (const step of path) {
    const isStep = (key: unknown) => isScalar(key) && String(key.value).toLowerCase() === String(step).toLowerCase();
    const pair = isMap(node) ? node.items.findLast(({ key }) => isStep(key)) : undefined;
    node = isSeq(node) ? node.items[Number(step)] : pair?.value;
    offset = startOf(pair?.key ?? node) ?? offset;
  }
  return lineAt(offset);
}

function startOf(node: unknown): number | undefined {
  return isNode(node) ? node.range?.[0] : undefined;
}
