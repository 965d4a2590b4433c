import { type Document, isMap, isNode, isScalar, isSeq, LineCounter, type Node, parseDocument, visit } from 'yaml';
import { errorMessage, FakError, usageError } from '../support/errors.ts';
import { oneLine } from '../support/text.ts';
import { Unquoted } from './document-shape.ts';

const MAX_ALIASES = 5000;

const ADVICE: Record<string, string> = {
  BLOCK_AS_IMPLICIT_KEY: 'check the indentation, and put text that holds ": " in quotes',
  TAB_AS_INDENT: 'indent with spaces',
  TAG_RESOLVE_FAILED: 'put text that starts with "!" in quotes',
};

function parse(text: string): { document: Document; lineAt: (offset?: number) => number } {
  const lineCounter = new LineCounter();
  // The library's own search for repeated keys takes quadratic time.
  const options = { lineCounter, merge: true, uniqueKeys: false, prettyErrors: false, logLevel: 'error' } as const;
  return { document: parseDocument(text, options), lineAt: (offset = 0) => lineCounter.linePos(offset).line || 1 };
}

export function parseYaml(path: string, text: string): unknown {
  const { document, lineAt } = parse(text);
  const refuse = (offset: number | undefined, why: string) => usageError(`${path}:${lineAt(offset)}: ${why}`);
  const [error] = [...document.errors, ...document.warnings];
  if (error) {
    const why = error.code === 'MULTIPLE_DOCS' ? 'a second document starts here' : oneLine(error.message);
    throw refuse(error.pos[0], [`not valid JSON or YAML: ${why}`, ADVICE[error.code]].filter(Boolean).join('; '));
  }

  let aliases = 0;
  try {
    visit(document, {
      Alias(_key, alias) {
        if (++aliases > MAX_ALIASES) throw refuse(alias.range?.[0], `more aliases than the limit of ${MAX_ALIASES}`);
      },
      Map(_key, map) {
        const seen = new Set<string>();
        for (const { key } of map.items) {
          const name = String(key).toLowerCase();
          if (seen.has(name)) throw refuse(startOf(key), `the key "${oneLine(name, 80)}" is given twice`);
          seen.add(name);
        }
      },
      Scalar(key, scalar) {
        // YAML takes the "!" of the check `! grep -q TODO src` for a tag, which would turn the check around.
        if (scalar.tag === '!') throw refuse(startOf(scalar), ADVICE.TAG_RESOLVE_FAILED as string);
        if (key === 'key' || !['number', 'boolean'].includes(typeof scalar.value)) return;
        const unquoted = new Unquoted(scalar.value, scalar.source ?? '');
        scalar.toJSON = () => unquoted;
      },
    });
    return document.toJS({ maxAliasCount: MAX_ALIASES });
  } catch (cause) {
    if (cause instanceof FakError) throw cause;
    throw usageError(
      `${path}: ${oneLine(errorMessage(cause))}; write aliases out, and quote text that starts with "*"`,
    );
  }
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
  return isNode(node) ? (node as Node).range?.[0] : undefined;
}
