import { isGlob, matcher } from '../globs.ts';
import { isInProductSource, looksLikeHelper } from '../names.ts';
import { textOfKeys } from '../parts/keys.ts';
import { RUNNERS, type Runner } from '../runners.ts';
import { childOf, directoryOf, nameOf, upwardsFrom } from '../tree.ts';
import { pathOf } from './scope.ts';
import { importsOf, languageOf, moduleFiles } from './scripts.ts';
import type { Trace } from './trace.ts';

const VALUE =
  /["']?[ \t]*[:= ][ \t]*(\[[^\]]{0,2000}|\{[^}]{0,2000}|.{0,500}(?:\n[ \t]+(?:- |[\w./*]+$).{0,200}){0,50})/.source;
const LOADED = new RegExp(
  `(?:\\b(?:setupFiles(?:AfterEnv)?|global(?:Setup|Teardown)|test(?:Environment|Runner|Sequencer|ResultsProcessor)|snapshot(?:Serializers|Resolver)|environment|runner|reporters?|resolver|transform|preset|extends|require|file|pytest_plugins)|(?<![\\w-])-[pr])${VALUE}`,
  'gm',
);
const SEARCHED = new RegExp(
  `\\b(?:testMatch|include|spec|testpaths|python_files|roots|files|default-path|pattern)${VALUE}`,
  'gm',
);

/** Finds the files that the configuration of each runner loads, and the places where it looks for tests. */
export async function followRunnerConfig(trace: Trace): Promise<void> {
  // A project inside a workspace has its own configuration, which matters when its set-up changed.
  const nearSetUps = [...trace.changes.keys()]
    .filter(looksLikeHelper)
    .flatMap((path) => upwardsFrom(directoryOf(path)));
  const named = [...trace.roles].filter(
    ([path, role]) => role === 'config' && /config|rc\b|\.(ini|opts)$/.test(nameOf(path)),
  );
  const runners = [...trace.runners].filter(([runner]) => runner.loads && (runner.config || runner.keys));
  await Promise.all([
    ...(runners.length > 0 ? named.map(([path]) => followFile(trace, path)) : []),
    ...runners.flatMap(([runner, directories]) =>
      [...new Set([...directories, '', ...nearSetUps.slice(0, 100)])].map((directory) =>
        followIn(trace, runner, directory),
      ),
    ),
  ]);
}

async function followIn(trace: Trace, runner: Runner, directory: string): Promise<void> {
  const isConfig = matcher([...(runner.config ?? []), ...(runner.parts?.includes('vite') ? ['vite.config.*'] : [])]);
  await Promise.all(
    (await trace.base.list(directory)).map(async (name) => {
      const path = childOf(directory, name);
      if (isConfig(name)) return followFile(trace, path);
      const keys = runner.keys?.[name];
      if (keys) scan(trace, await textOfKeys(name, (await trace.base.read(path)) ?? '', keys), directory);
    }),
  );
}

async function followFile(trace: Trace, path: string): Promise<void> {
  if (!trace.firstVisit('config', path)) return;
  const text = await trace.base.read(path);
  if (text === undefined) return;
  const directory = directoryOf(path);
  // conftest.py and a set-up file are ordinary code, whose variables may have any name.
  const isCode = /\.(py|rb)$|setup/.test(nameOf(path));
  scan(trace, trace.truncated(isCode ? (/^pytest_plugins[^\])]*/m.exec(text)?.[0] ?? '') : text), directory);
  // What vite.config imports builds the product, and what a set-up file imports may be the product.
  if (nameOf(path).startsWith('vite.') || languageOf(path) !== 'node') return;
  const shared = importsOf(text, 'node', [directory]).filter((file) =>
    /config|preset|shared|jest|vitest|mocha/.test(nameOf(file)),
  );
  for (const file of shared.filter((file) => !isInProductSource(file) && !nameOf(file).startsWith('vite.'))) {
    trace.mark(file, 'config');
    await followFile(trace, file);
  }
}

function scan(trace: Trace, text: string, directory: string): void {
  if (text.includes('--doctest')) trace.start(RUNNERS.doctest, directory);
  for (const name of namesAfter(LOADED, text)) {
    const languages = name.includes('/') ? (['node', 'ruby'] as const) : (['node', 'ruby', 'python'] as const);
    for (const path of languages.flatMap((language) => moduleFiles(name, language, directory))) {
      if (/\.\w+$/.test(path) && nameOf(path) !== 'package.json') trace.mark(path, 'config');
    }
  }
  for (const name of namesAfter(SEARCHED, text)) {
    const path = pathOf(name, directory);
    if (path === undefined) continue;
    trace.testGlobs.push(path, childOf(path, '**'), isGlob(name) ? childOf(directory, `**/${name}`) : '');
  }
}

function namesAfter(key: RegExp, text: string): string[] {
  return [...text.matchAll(key)].flatMap(([, value = '']) => {
    const quoted = /["']/.test(value)
      ? value.replace(/,\s*["']?\w+["']?\s*:[^]*/, (rest) => (/^[[{]/.test(value) ? rest : ''))
      : undefined;
    const names = quoted?.match(/(?<=["'])[^"'\s,][^"'\s]*(?=["'])/g) ?? value.match(/[\w.*<][^\s,\]]*/g) ?? [];
    return names.map((name) => name.replace('<rootDir>', '.'));
  });
}
