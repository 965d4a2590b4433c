import { posix } from 'node:path';
import { isFixture } from './fixtures.ts';
import { readJunitFiles, type XmlFile } from './junit-xml.ts';
import type { EndedCheck, Runner } from './runner.ts';

/** Its first element says what a file is. */
function isJunit(text: string): boolean {
  return /^<testsuites?$/.test(/<[a-z][\w-]*/i.exec(text.slice(0, 4000))?.[0] ?? '');
}

/** A check may write other XML that is too large to read, or a link. That is no fault, unless it is named as a report. */
function readXml(path: string, check: EndedCheck): string {
  try {
    return check.readWritten(path);
  } catch (error) {
    if (/junit|^TEST-/i.test(posix.basename(path))) throw error;
    return '';
  }
}

/** Leaves out copies: of a file that the tree came with, and of another result. */
async function originals(files: XmlFile[], check: EndedCheck): Promise<XmlFile[]> {
  if (files.length === 0) return files;
  const names = new Set(files.map(({ path }) => posix.basename(path)));
  const written = new Set(files.map(({ path }) => path));
  const mayBeCopied = (path: string): boolean =>
    path.endsWith('.xml') &&
    !written.has(path) &&
    (names.has(posix.basename(path)) || /test|spec|fixture|junit|sample/i.test(path));
  const seen = new Set<string | undefined>();
  for (const path of check.source.filesUnder('').filter(mayBeCopied)) seen.add(await check.source.read(path));
  return files.filter(({ text }) => !seen.has(text) && seen.add(text));
}

/** Any runner that writes a JUnit file in the tree. */
export const junit: Runner = {
  async read(check) {
    const paths = (await check.writtenFiles()).filter((path) => path.endsWith('.xml') && !isFixture(path));
    const files = paths.map((path) => ({ path, text: readXml(path, check) })).filter(({ text }) => isJunit(text));
    const results = files.length > 0 ? await originals(files, check) : [];
    return results.length > 0 ? [await readJunitFiles('junit', results, check)] : [];
  },
};
