import { posix } from 'node:path';
import * as z from 'zod';
import { groupBy, memoised } from '../support/collections.ts';
import { fromRoot } from './paths.ts';
import { emptyReport, type TestReport, type TestResult } from './report.ts';
import type { EndedCheck } from './runner.ts';
import { fewLines } from './stand-in.ts';

export interface XmlFile {
  /** From the root. */
  path: string;
  text: string;
}

/** As the parser gives it with `preserveOrder`: one key for the tag, which holds the children, and `:@`. */
const Node = z.record(z.string(), z.unknown());

interface Element {
  tag: string;
  attributes: Record<string, string | undefined>;
  children: Element[];
  text: string;
}

const ENTITIES: Record<string, string> = { lt: '<', gt: '>', amp: '&', quot: '"', apos: "'" };

/** Only XML's own entities are replaced, so no file can grow by declaring others. */
function decoded(text: string): string {
  return text.replace(/&(?:#(x[\da-f]{1,5}|\d{1,6})|(\w+));/gi, (whole, number?: string, name = '') =>
    number ? String.fromCodePoint(Number(`0${number}`)) : (ENTITIES[name] ?? whole),
  );
}

function elementsOf(nodes: unknown): Element[] {
  return (z.array(Node).safeParse(nodes).data ?? []).map((node) => {
    const tag = Object.keys(node).find((key) => key !== ':@') ?? '';
    const children = elementsOf(node[tag]);
    const given = Object.entries(Node.safeParse(node[':@']).data ?? {});
    const attributes = Object.fromEntries(given.map(([name, value]) => [name, decoded(String(value))]));
    if (tag === '#text') return { tag, attributes, children, text: String(node[tag]) };
    const text = children.map((child) =>
      child.tag === '#text' && tag !== '#cdata' ? decoded(child.text) : child.text,
    );
    return { tag, attributes, children, text: text.join('') };
  });
}

async function parse(text: string): Promise<Element[] | undefined> {
  const { XMLParser } = await import('fast-xml-parser');
  // The parser would take a file that stops in the middle.
  if (!/(<\/testsuites?>|<testsuites?\b[^<]*\/>)\s*(<!--[^<]*-->\s*)*$/.test(text.slice(-4000))) return undefined;
  const parser = new XMLParser({
    preserveOrder: true,
    ignoreAttributes: false,
    attributeNamePrefix: '',
    cdataPropName: '#cdata',
    parseTagValue: false,
    processEntities: false,
    // Surefire's properties hold the JVM's variables. They and the tests' output are dropped unread.
    updateTag: (tag) => !['properties', 'system-out', 'system-err'].includes(tag),
  });
  try {
    return elementsOf(parser.parse(text));
  } catch {
    return undefined;
  }
}

/** Finds the source of a class such as `demo.CalcTest$Inner`, the nearest to its report if there are several. */
function sourceFinder(check: EndedCheck): (className: string, reportPath: string) => string | undefined {
  const stemOf = (file: string): string => file.replace(/\.\w+$/, '');
  const code = check.source.filesUnder('').filter((file) => !/\.(xml|json|txt|md|ya?ml|properties|snap)$/.test(file));
  const byName = groupBy(code, (file) => posix.basename(stemOf(file)));
  const files = new Set(code);
  return (className, reportPath) => {
    if (files.has(className)) return className;
    const distance = (file: string): number => posix.relative(reportPath, file).split('../').length;
    const words = className.replace(/\$.*/, '').split(/[.\\]|::/);
    const named = (length: number): string[] => byName.get(words[length - 1] ?? '') ?? [];
    // The last words may name classes inside the file. Kotlin's directories need not follow its packages.
    const inPackage = [...words.keys()].flatMap((index) => {
      const path = `/${words.slice(0, words.length - index).join('/')}`;
      return named(words.length - index).filter((file) => `/${stemOf(file)}`.endsWith(path));
    });
    const candidates = inPackage.length > 0 ? inPackage : named(words.length);
    return candidates.toSorted((one, other) => distance(one) - distance(other))[0];
  };
}

function outcomeOf({ attributes, children }: Element): Pick<TestResult, 'status' | 'message'> {
  const failure = children.find(({ tag }) => tag === 'failure' || tag === 'error');
  const reason = failure ?? children.find(({ tag }) => tag === 'skipped');
  const message = reason && fewLines(reason.attributes.message || reason.text.replace(/\n\s*at .*/s, ''));
  const said = attributes.status ?? '';
  if (failure || said.startsWith('fail')) return { status: 'failed', ...(message && { message }) };
  if (reason || /^(disabled|notrun|skip)/.test(said)) return { status: 'skipped', ...(message && { message }) };
  return { status: 'passed' };
}

/** Java prints an argument without a `toString` as its class and its address. */
function stableName(name: string, root: string): string {
  return name.replaceAll(`${root}/`, '').replace(/(\$\$Lambda)[$/\w]*|(?<=[\w;])@[\da-f]{5,8}\b/g, '$1');
}

/** The tests in these JUnit files, as one report of `runner`. */
export async function readJunitFiles(runner: string, files: XmlFile[], check: EndedCheck): Promise<TestReport> {
  const report = emptyReport(runner);
  const findSource = files.length > 0 ? sourceFinder(check) : undefined;
  for (const { path, text } of files.toSorted((one, other) => (one.path < other.path ? -1 : 1))) {
    const sourceOf = memoised((className: string) => findSource?.(className, path));
    const visit = (element: Element, suite?: Element): void => {
      const { tag, attributes } = element;
      if (tag === 'testsuite' || tag === 'testsuites') {
        for (const child of element.children) visit(child, tag === 'testsuite' ? element : suite);
      } else if (tag === 'error' || tag === 'failure') {
        report.otherFailures.push(fewLines(attributes.message || element.text) ?? `A suite in ${path} failed.`);
      } else if (tag === 'testcase') {
        const className = attributes.classname || suite?.attributes.name || '';
        const given = attributes.file ?? suite?.attributes.file;
        const file = given
          ? posix.normalize(fromRoot(given, check.root))
          : (sourceOf(className) ?? sourceOf(suite?.attributes.name ?? '') ?? '');
        const name = [...new Set([className, attributes.name])].filter(Boolean).join(' > ');
        report.tests.push({ file, name: stableName(name, check.root), ...outcomeOf(element) });
      }
    };
    const elements = await parse(text);
    if (!elements) report.cutShort.push(`${path} is not a whole JUnit report.`);
    for (const element of elements ?? []) visit(element);
  }
  return report;
}
