import { join, posix } from 'node:path';
import { isFixture } from './fixtures.ts';
import type { XmlFile } from './junit-xml.ts';
import { fromRoot } from './paths.ts';
import type { TestReport } from './report.ts';
import type { EndedCheck, StartingCheck } from './runner.ts';
import { fewLines, type Recording } from './stand-in.ts';

/** An error of javac or kotlinc, as Maven or Gradle prints it. */
const COMPILE_ERROR =
  /^(?:\[ERROR\] |e: )(?:file:\/\/)?(\/.*?\.(?:java|kt|scala|groovy)):.*|^(\/.*?\.java):\d+: error: .*/gm;

/** Lets `./mvnw` and `./gradlew` be read like the programs on PATH. */
export function wrapperVariables(wrapper: string, { command, env, probes }: StartingCheck): Record<string, string> {
  if (!command.includes(wrapper) || env.BASH_ENV) return {};
  // The first shell on a socket takes itself for a remote login, and reads ~/.bashrc in place of this file.
  return { BASH_ENV: join(probes, 'stand-ins/wrappers.bash'), SHLVL: env.SHLVL ?? '1' };
}

/** The classes in question. Only in Java does the name of a file say which class it holds. */
export function classesInQuestion({ options: { only = [] } }: StartingCheck): string[] {
  if (!only.every(({ file }) => file.endsWith('.java'))) return [];
  return [...new Set(only.map(({ file }) => posix.basename(file, '.java')))];
}

/**
 * The reports of a build, or with no recording those that the check left in its tree. The first group of `pattern` is
 * the directory of a report's module. One that the tree did not come with was made by a test.
 */
export async function moduleReports(pattern: RegExp, check: EndedCheck, run?: Recording): Promise<XmlFile[]> {
  const isResult = (path: string): boolean => {
    const match = pattern.exec(path);
    if (!match || isFixture(path)) return false;
    const module = match[1] ?? '';
    return module === '' || check.source.filesUnder(module).length > 0;
  };
  if (!run)
    return (await check.writtenFiles()).filter(isResult).map((path) => ({ path, text: check.readWritten(path) }));
  const kept = run.keptFiles('xml').map(({ path, text }) => ({ path: fromRoot(path, check.root), text }));
  return kept.filter(({ path }) => isResult(path));
}

/** A source set compiles as a whole, and no test of a module runs without its `main`. */
export function uncompiled(output: string, root: string): TestReport['unloaded'] {
  const messages = new Map<string, string>();
  for (const [line, ofMaven, ofJavac] of output.matchAll(COMPILE_ERROR)) {
    const source = fromRoot((ofMaven ?? ofJavac ?? '').replaceAll('%20', ' '), root);
    const sourceSet = /^(.*?\/)?src\/[^/]+/.exec(source)?.[0] ?? '';
    const file = sourceSet.replace(/\/?src\/main$/, '');
    if (!messages.has(file)) messages.set(file, fewLines(line.replace(`${root}/`, '')) ?? '');
  }
  return [...messages].map(([file, message]) => ({ file, message }));
}
