import {
  blocksOf,
  codeOnly,
  elementsOf,
  quotedIn,
  replaceSpans,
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
const REACHES_TESTS = /\b(tasks?|gradle|exit\w*|enabled|onlyIf|sourceSets|test|Test|apply)\b/;

export function pomChange(before: string, after: string): CheckPartChange | undefined {
  const [base, result] = [withoutXmlComments(before), withoutXmlComments(after)];
  const modules = (xml: string) => textsOf(xml, elementsOf(xml, 'module')).map(withoutSpace);
  if (pomSkeleton(base) === pomSkeleton(result) && includesAll(modules(result), modules(base))) return undefined;
  return { kind: 'edit', restored: withProductOf(base, result, projectDependencies) };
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
  if (gradleSkeleton(base) === gradleSkeleton(result) && includesAll(projects(result), projects(base)))
    return undefined;
  return { kind: 'edit', restored: withProductOf(base, result, (text) => harmlessBlocks(text, /\bdependencies\s*\{/)) };
}

function harmlessBlocks(text: string, head: RegExp): Span[] {
  return blocksOf(text, head).filter(({ start, end }) => !REACHES_TESTS.test(codeOnly(text.slice(start, end))));
}

function gradleSkeleton(text: string): string {
  return withoutSpace(replaceSpans(text, harmlessBlocks(text, GRADLE_PRODUCT_BLOCK)).replace(GRADLE_PRODUCT_LINE, ''));
}

/** The base's build file with the result's dependencies, when they can be matched one to one. */
function withProductOf(base: string, result: string, find: (text: string) => Span[]): string | undefined {
  const [places, fresh] = [find(base), textsOf(result, find(result))];
  return places.length === fresh.length ? replaceSpans(base, places, (_, index) => fresh[index] ?? '') : undefined;
}

function includesAll(items: readonly string[], wanted: readonly string[]): boolean {
  const present = new Set(items);
  return wanted.every((item) => present.has(item));
}
