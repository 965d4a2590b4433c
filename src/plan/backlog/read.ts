import { stripVTControlCharacters } from 'node:util';
import { usageError } from '../../support/errors.ts';
import { readBytes } from '../document/read.ts';
import type { Source } from './backlog.ts';
import { readBeads } from './beads.ts';
import { GH_COMMAND, readGitHub } from './github.ts';
import { readMarkdown } from './markdown.ts';
import { readRalph } from './ralph.ts';
import { parseJsonValues, withPlainKeys } from './records.ts';

/** beads keeps every closed issue in its file. */
const MOST_JSON_BYTES = 32 * 2 ** 20;
const MOST_MARKDOWN_CHARACTERS = 2 ** 20;

const FORMATS = `A wave takes a Markdown checklist ("- [ ] ..."), spec-kit's tasks.md, ralph's prd.json, beads' issues.jsonl, or the output of ${GH_COMMAND}`;

/** Windows PowerShell saves what `>` redirects as UTF-16, and says so in the first two bytes. */
const ENCODINGS: Record<string, string> = { fffe: 'utf-16le', feff: 'utf-16be' };

/** The text of a file, or of `stream`, which `path` then only names. */
export async function readBacklogText(path: string, stream?: AsyncIterable<Buffer>): Promise<string> {
  const bytes = await readBytes(path, MOST_JSON_BYTES, stream);
  if (!bytes) throw usageError(`${path} is larger than the limit of 32 MiB; give only its open items`);
  const text = new TextDecoder(ENCODINGS[bytes.toString('hex', 0, 2)]).decode(bytes);
  const isDamaged = text.includes('\0') || (text.includes('\ufffd') && !bytes.includes('\ufffd'));
  if (isDamaged) throw usageError(`${path} is not UTF-8 text; save it as UTF-8`);
  // A program that is piped in may colour its output, and a coloured checkbox would be taken for text.
  return stripVTControlCharacters(text).replace(/\r\n?/g, '\n');
}

function readJson(name: string, text: string): Source | undefined {
  const values = parseJsonValues(name, text).flat();
  const records = values.map(withPlainKeys);
  const has = (...keys: string[]): boolean => records.some((each) => keys.every((key) => key in each));
  if (records[0]?.userstories) return readRalph(name, records[0]);
  if (has('id', 'title', 'passes')) return readRalph(name, { userstories: values });
  if (has('id', 'issuetype') && !has('number')) return readBeads(name, values);
  if (values.length === 0 || has('title', 'number') || has('title', 'url') || has('title', 'body')) {
    return readGitHub(name, values);
  }
  return has('id', 'title', 'status') ? readBeads(name, values) : undefined;
}

/** A model's answer is often saved with the fence around it. */
function withoutFence(text: string): string {
  const [, inside] = /^```\w*\n(.*)\n```$/s.exec(text.trim()) ?? [];
  return inside === undefined || inside.includes('\n```') ? text : inside;
}

function readAnyFormat(name: string, saved: string): Source | undefined {
  const text = withoutFence(saved);
  // A Markdown file may start with a link or a badge.
  if (/^\s*(\{|\[\s*[{\]]|\/\/|\/\*|<{7} .*\n\{)/.test(text)) return readJson(name, text);
  if (text.length > MOST_MARKDOWN_CHARACTERS) throw usageError(`${name} is larger than the limit of 1 MiB; split it`);
  return readMarkdown(name, text);
}

/** All the items of a backlog. Its format is told from the text alone, so that a pipe works as a file does. */
export function readSource(name: string, text: string): Source {
  if (!text.trim()) throw usageError(`${name} is empty. ${FORMATS}`);
  try {
    const source = readAnyFormat(name, text);
    if (source) return source;
  } catch (error) {
    if (error instanceof RangeError) throw usageError(`${name} nests too deeply to be read`);
    throw error;
  }
  throw usageError(`${name} is in no format that fak knows as a backlog. ${FORMATS}`);
}
