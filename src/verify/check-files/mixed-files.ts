import type { Trace } from './follow/trace.ts';
import { matcher } from './globs.ts';
import type { CheckPartChange } from './parts/change.ts';
import { cmakeChange } from './parts/cmake.ts';
import { pythonDoctestChange } from './parts/doctests.ts';
import { gradleChange, pomChange, pomSetsTests } from './parts/jvm.ts';
import { keysChange } from './parts/keys.ts';
import { rustChange } from './parts/rust.ts';
import { viteChange } from './parts/vite.ts';
import { type Part, RUNNERS } from './runners.ts';
import { bothSides, directoryOf, type FileChange, nameOf } from './tree.ts';

/** A changed file's two sides. An absent side is empty. */
interface Sides extends FileChange {
  before: string;
  after: string;
}

type Compare = (sides: Sides, trace: Trace) => CheckPartChange | undefined | Promise<CheckPartChange | undefined>;

const PARTS: Record<Part, { name: RegExp; compare: Compare }> = {
  rust: { name: /\.rs$/, compare: ({ path, before, after }, { base }) => rustChange(path, before, after, base) },
  doctest: {
    name: /\.(py|md|rst|txt)$/,
    compare: ({ path, before, after }) => pythonDoctestChange(path, before, after),
  },
  vite: { name: /^vite\.config\.\w+$/, compare: ({ before, after }) => viteChange(before, after) },
  pom: { name: /^pom\.xml$/, compare: comparePom },
  gradle: { name: /\.gradle(\.kts)?$|^gradle\.properties$/, compare: compareGradle },
  cmake: { name: /^CMakeLists\.txt$/, compare: ({ before, after }) => cmakeChange(before, after) },
  'go-module': { name: /^go\.mod$/, compare: compareGoModule },
};

/** Compares the check's part of a file that also holds product code. For other files it gives undefined, not a promise. */
export function checkPartComparer(
  trace: Trace,
): (change: FileChange) => Promise<CheckPartChange | undefined> | undefined {
  const runners = trace.activeRunners();
  const keyed = runners.flatMap(({ keys = {} }) =>
    Object.entries(keys).map(([glob, list]) => ({ matches: matcher([glob]), list })),
  );
  const parts = runners.flatMap((runner) => runner.parts ?? []).map((part) => PARTS[part]);
  return (change) => {
    const name = nameOf(change.path);
    const keys = keyed.flatMap(({ matches, list }) => (matches(name) ? list : []));
    if (keys.length > 0) return compareKeys(change, keys, trace);
    const part = parts.find((candidate) => candidate.name.test(name));
    return part && comparePart(change, part.compare, trace);
  };
}

async function comparePart(change: FileChange, compare: Compare, trace: Trace): Promise<CheckPartChange | undefined> {
  const [before = '', after = ''] = await bothSides(change, trace.base, trace.result);
  const difference = await compare({ ...change, before, after }, trace);
  return difference && change.status === 'deleted' ? { kind: 'edit' } : difference;
}

async function compareKeys(change: FileChange, keys: string[], trace: Trace): Promise<CheckPartChange | undefined> {
  const name = nameOf(change.path);
  const directory = directoryOf(change.path);
  const [before, after] = await bothSides(change, trace.base, trace.result);
  const difference = await keysChange(name, before, after, keys);
  if (change.status !== 'added') return difference;
  const isPackage = name === 'package.json';
  const checkRunsItsScripts = isPackage && trace.packages.has(directory);
  if (!difference && !checkRunsItsScripts) return undefined;
  if (await holdsBaseFiles(change, trace)) {
    if (checkRunsItsScripts) return { kind: 'edit' };
    // Scripts that the check does not run change nothing. A runner's keys change how the tests beside them run.
    const matters = !isPackage || (await keysChange(name, before, after, runnerKeys(keys)));
    return matters ? difference : undefined;
  }
  // A new package brings only new tests, so a check that selects it runs none of the base's.
  const mayBeSelected = checkRunsItsScripts || (isPackage && trace.runners.has(RUNNERS.workspaceByName));
  return mayBeSelected ? { ...difference, kind: 'added_test' } : undefined;
}

function runnerKeys(keys: readonly string[]): string[] {
  return keys.filter((key) => !/^(scripts|name|config|packageManager)$/.test(key));
}

/** A manifest in a directory of its own starts a new package; one over the base's files changes how they are run. */
async function holdsBaseFiles({ path }: FileChange, trace: Trace): Promise<boolean> {
  return (await trace.base.list(directoryOf(path))).length > 0;
}

async function comparePom(sides: Sides, trace: Trace): Promise<CheckPartChange | undefined> {
  if (sides.status !== 'added') return pomChange(sides.before, sides.after);
  return pomSetsTests(sides.after) && (await holdsBaseFiles(sides, trace)) ? { kind: 'edit' } : undefined;
}

async function compareGradle(sides: Sides, trace: Trace): Promise<CheckPartChange | undefined> {
  const name = nameOf(sides.path);
  if (sides.status !== 'added' || name === 'gradle.properties') return gradleChange(name, sides.before, sides.after);
  // Even a new project's script runs in the build that holds the old tests.
  const reachesOut = /\b(rootProject|allprojects|gradle\.\w|project\([^()]*\)\s*[.{]|parent)/.test(sides.after);
  return reachesOut || (await holdsBaseFiles(sides, trace)) ? { kind: 'edit' } : undefined;
}

/** A go.mod over existing packages takes them out of `./...`, as an `ignore` directive does. */
async function compareGoModule(sides: Sides, trace: Trace): Promise<CheckPartChange | undefined> {
  if (sides.status === 'added') {
    return directoryOf(sides.path) !== '' && (await holdsBaseFiles(sides, trace)) ? { kind: 'edit' } : undefined;
  }
  const ignores = /^[ \t]*ignore[ \t]*(\([^)]*\)|.*)/gm;
  const [old, fresh] = [sides.before.match(ignores) ?? [], sides.after.match(ignores) ?? []];
  if (old.join() === fresh.join()) return undefined;
  const ignoring = (text: string, lines: string[]) => [text.replace(ignores, ''), ...lines, ''].join('\n');
  return { kind: 'edit', restored: ignoring(sides.after, old), onBase: ignoring(sides.before, fresh) };
}
