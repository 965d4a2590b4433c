import {
  blocksOf,
  codeOnly,
  elementsOf,
  quotedIn,
  replaceByKey,
  replaceSpans,
  type Section,
  type Span,
  textsOf,
  withoutComments,
  withoutSpace,
  withoutXmlComments,
} from '../source-text.ts';
import type { CheckPartChange } from './change.ts';

// A build file is a program that can stop its tests in many ways. So we list what is the product's; the rest is the check's.
const POM_PRODUCT =
  'dependencies|dependencyManagement|version|name|description|url|licenses|developers|scm|repositories|distributionManagement|modules|resources|finalName|source|target|release|encoding|annotationProcessorPaths|mainClass';
const TEST_PROPERTY = /test|skip|surefire|failsafe|groups|argLine|include|exclude|jacoco|checkstyle|fail/i;
const GRADLE_PRODUCT_BLOCK = /\b(dependencies|repositories|java|kotlin|application|jar|publishing)\s*\{/;
const GRADLE_PRODUCT_LINE =
  /^[ \t]*(version|group|description|(source|target)Compatibility|rootProject\.name|include)\b[^{};\n]*$/gm;
const GRADLE_TEST_DEPENDENCY = /^[ \t]*test[A-Z]\w*[ (].*/gm;
const REACHES_TESTS = /\b(tasks?|gradle|exit\w*|enabled|onlyIf|sourceSets|test|Test|apply)\b/;

export function pomChange(before: string, after: string): CheckPartChange | undefined {
  const [base, result] = [withoutXmlComments(before), withoutXmlComments(after)];
  const modules = (xml: string) => textsOf(xml, elementsOf(xml, 'module')).map(withoutSpace);
  const isEdit = pomSkeleton(base) !== pomSkeleton(result) || !includesAll(modules(result), modules(base));
  const dependencies = (xml: string) => withoutSpace(textsOf(xml, testDependencies(xml)).join());
  if (!isEdit && dependencies(base) === dependencies(result)) return undefined;
  const onBase = pomWithTestsOf(result, base);
  if (!isEdit) return { kind: 'added_test', restored: after, onBase };
  return { kind: 'edit', restored: withProductOf(base, result, projectDependencies), onBase };
}

function testDependencies(xml: string): Span[] {
  return projectDependencies(xml).flatMap(({ start, end }) =>
    elementsOf(xml.slice(start, end), 'dependency')
      .map((inner) => ({ start: start + inner.start, end: start + inner.end }))
      .filter((found) => /<scope>\s*test\b/.test(xml.slice(found.start, found.end))),
  );
}

/** The base's pom.xml with the result's build settings and test dependencies. */
function pomWithTestsOf(result: string, base: string): string {
  const hasList = projectDependencies(base).length > 0;
  const target = hasList ? base : base.replace('</project>', '<dependencies></dependencies></project>');
  const sectionsOf = (xml: string): Section[] =>
    [...elementsOf(xml, 'properties|build|profiles'), ...testDependencies(xml)].map(({ start, end }) => {
      const text = xml.slice(start, end);
      return { start, end, text, key: /^<(\w+)/.exec(text)?.[1] ?? '' };
    });
  const endOfList = target.lastIndexOf('</', (projectDependencies(target)[0]?.end ?? 0) - 1);
  const placeOf = ({ key }: Section) => (key === 'dependency' ? endOfList : target.lastIndexOf('</project'));
  return replaceByKey(target, sectionsOf(target), sectionsOf(result), placeOf);
}

/** Whether a new module's pom.xml has settings for tests. */
export function pomSetsTests(xml: string): boolean {
  return /<(skip\w*|maven\.test\.\w+|test\w*(Directory|Ignore))>|surefire|failsafe/.test(withoutXmlComments(xml));
}

function pomSkeleton(xml: string): string {
  const compact = withoutSpace(xml.replace(/<project\s[^<>]*>/, '<project>'));
  const rest = replaceSpans(compact, elementsOf(compact, POM_PRODUCT));
  return replaceSpans(rest, elementsOf(rest, 'properties'), ({ start, end }) =>
    [...rest.slice(start, end).matchAll(/<([\w.-]+)>[^<]*<\//g)]
      .filter(([, name = '']) => TEST_PROPERTY.test(name) || rest.includes(`\${${name}}`))
      .map(([property]) => property)
      .sort()
      .join(''),
  );
}

function projectDependencies(xml: string): Span[] {
  const outermost = elementsOf(xml, 'dependencies|dependencyManagement|build|profiles');
  return outermost.filter(({ start }) => xml.startsWith('<dependenc', start));
}

export function gradleChange(name: string, before: string, after: string): CheckPartChange | undefined {
  if (name === 'gradle.properties') {
    const settings = (text: string) =>
      text
        .split('\n')
        .filter((line) => /^\s*(org\.gradle|systemProp)/.test(line) || TEST_PROPERTY.test(line.split('=')[0] ?? ''))
        .map(withoutSpace)
        .join();
    return settings(before) === settings(after) ? undefined : { kind: 'edit' };
  }
  const [base, result] = [withoutComments(before), withoutComments(after)];
  const projects = (text: string) => (text.match(/^[ \t]*include\b.*/gm) ?? []).flatMap(quotedIn);
  const isEdit = gradleSkeleton(base) !== gradleSkeleton(result) || !includesAll(projects(result), projects(base));
  const testLines = (text: string) => withoutSpace(text.match(GRADLE_TEST_DEPENDENCY)?.join() ?? '');
  const hasOtherTestDependencies = testLines(base) !== testLines(result);
  if (!isEdit) return hasOtherTestDependencies ? { kind: 'added_test', restored: after } : undefined;
  const dependencies = (text: string) => harmlessBlocks(text, /\bdependencies\s*\{/);
  // One block holds the product's dependencies and the tests', so new test dependencies take the whole file along.
  const onBase = hasOtherTestDependencies ? undefined : withProductOf(result, base, dependencies);
  return { kind: 'edit', restored: withProductOf(base, result, dependencies), onBase };
}

function harmlessBlocks(text: string, head: RegExp): Span[] {
  return blocksOf(text, head).filter(({ start, end }) => !REACHES_TESTS.test(codeOnly(text.slice(start, end))));
}

function gradleSkeleton(text: string): string {
  return withoutSpace(replaceSpans(text, harmlessBlocks(text, GRADLE_PRODUCT_BLOCK)).replace(GRADLE_PRODUCT_LINE, ''));
}

/** A build file with the dependencies of its other version, when they can be matched one to one. */
function withProductOf(text: string, other: string, find: (text: string) => Span[]): string | undefined {
  const [places, lists] = [find(text), textsOf(other, find(other))];
  return places.length === lists.length ? replaceSpans(text, places, (_, index) => lists[index] ?? '') : undefined;
}

function includesAll(items: readonly string[], wanted: readonly string[]): boolean {
  const present = new Set(items);
  return wanted.every((item) => present.has(item));
}
