import { posix } from 'node:path';
import { tryGit } from '../../workspace/git/git.ts';
import type { History } from '../../workspace/git/history.ts';
import type { Snapshot } from '../../workspace/git/snapshot.ts';

const NAME = '([A-Za-z_]\\w*)';
const KEYWORD = 'function|def|fn|func|class|struct|enum|trait|interface|type|module|const|let|var|val';
/** After a keyword, before `=`, or before the parameters of a method. */
const DECLARED = new RegExp(
  `\\b(?:${KEYWORD})\\s+(?:self\\.|\\([^()\\n]*\\) *)?${NAME}|\\b${NAME} *=(?![=>])|\\b${NAME} *\\([^()\\n]*\\) *\\{`,
  'g',
);
/** A key of an object, a field or a typed parameter. */
const KEY = new RegExp(`(?:^|[{,(])[ \\t]*${NAME}: *[^\\s:]`, 'gm');
/** A string or a pattern with several words, as the text of an error is. */
const PHRASE = /(["'`/])([\w][^"'`/\n]{0,100} [^"'`/\n]{1,100})\1/g;

const captured = (text: string, pattern: RegExp): string[] =>
  [...text.matchAll(pattern)].map((match) => match.slice(1).findLast(Boolean) ?? '');
const wordsOf = (text: string): Set<string> => new Set(text.split(/\W+/));

/**
 * Gives the function that tells what a failed test leans on that its author made up: names that the author's product
 * declares, and its wording. `product` has the text of the author's changed files by path, and `file` that of the tests.
 */
export function inventionsOf(
  product: ReadonlyMap<string, string>,
  file: string,
): (body: string, message: string) => string[] {
  const code = [...product.values()].join('\n');
  const modules = [...product.keys()].map((path) => posix.parse(path).name);
  const declared = new Set([...modules, ...captured(code, DECLARED), ...captured(code, KEY)]);
  const [inFile, ofTestsThemselves] = [wordsOf(file), new Set(captured(file, DECLARED))];
  return (body, message) => {
    // A helper among the tests may stand between the test and the name, which the failure then tells.
    const used = [...wordsOf(body), ...[...wordsOf(message)].filter((word) => inFile.has(word))];
    const names = used.filter((word) => declared.has(word) && !ofTestsThemselves.has(word));
    const phrases = captured(body, PHRASE).filter((phrase) => code.includes(phrase));
    return [...new Set([...names, ...phrases])];
  };
}

/** Those of the names and phrases that the other product's author could not know: no file of its own has them, nor the task. */
export async function unknownTo(
  { repository, base }: History,
  product: Snapshot,
  task: string,
  invented: readonly string[],
): Promise<Set<string>> {
  const inTask = wordsOf(task);
  const open = invented.filter((each) => (each.includes(' ') ? !task.includes(each) : !inTask.has(each)));
  if (open.length === 0) return new Set();
  const search = ['grep', '-I', '-h', '-o', '-w', '-F', '--no-color', '--no-line-number', '--no-column', '-f', '-'];
  const { stdout } = await tryGit(repository, [...search, base.commit, product.commit], { input: open.join('\n') });
  const found = new Set(stdout.toString().split('\n'));
  return new Set(open.filter((each) => !found.has(each)));
}
