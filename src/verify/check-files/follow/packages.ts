import { entriesAt, JSON_FORMAT, stringsAt, type Table, tableOf, YAML_FORMAT } from '../formats.ts';
import { expandGlob, matcher } from '../globs.ts';
import { RUNNERS } from '../runners.ts';
import { childOf, directoryOf, isWithin, upwardsFrom } from '../tree.ts';
import { commandLine, parseArguments, valuesOf } from './arguments.ts';
import { childScope, movedTo, pathOf, type Scope } from './scope.ts';
import type { Trace } from './trace.ts';

const DIRECTORY_FLAGS = ['--prefix', '-C', '--dir', '--cwd'];
const FILTER_FLAGS = ['--workspace', '--filter', '-F', '--scope'];
const EVERY_WORKSPACE = ['--workspaces', '--ws', '-r', '--recursive'];
const ALIASES: Record<string, string> = { t: 'test', tst: 'test', it: 'test', cit: 'test', 'install-test': 'test' };
const INSTALLS = /^(i|ci|install|rebuild|pack|ls|audit|link)$/;

interface Package {
  directory: string;
  manifest: Table;
}

/** npm, pnpm, yarn and bun, and turbo and lerna, which run a script in every workspace. */
export async function followPackageManager(trace: Trace, program: string, args: string[], outer: Scope): Promise<void> {
  const filterFlags = program === 'npm' ? [...FILTER_FLAGS, '-w'] : FILTER_FLAGS;
  const valued = [...DIRECTORY_FLAGS, ...filterFlags, '--loglevel', '--package', '--concurrency'];
  // npm takes its flags anywhere; the others hand on what follows the script's name.
  const parsed = parseArguments(
    args.map((word) => (word === '-ws' ? '--ws' : word)),
    valued,
  );
  const scope = movedTo(outer, valuesOf(parsed, ...DIRECTORY_FLAGS).at(-1));
  const filters = valuesOf(parsed, ...filterFlags);
  let everywhere = valuesOf(parsed, ...EVERY_WORKSPACE).length > 0 || /^(turbo|lerna)$/.test(program);
  const operands = [...parsed.operands];
  if (operands[0] === 'workspace') filters.push(operands.splice(0, 2)[1] ?? '');
  while (/^(workspaces|foreach|recursive)$/.test(operands[0] ?? '')) everywhere = Boolean(operands.shift());
  const verb = /^(run|run-script|exec|dlx|x)$/.test(operands[0] ?? '') ? operands.shift() : undefined;
  const [name = parsed.rest[0]] = operands;
  trace.start(RUNNERS.npm, scope.directory);
  if (name === undefined || (!verb && INSTALLS.test(name))) return;
  const following = args
    .slice(args.indexOf(name, verb ? args.indexOf(verb) + 1 : 0) + 1)
    .filter((word) => word !== '--');
  const executes = verb !== undefined && !verb.startsWith('run');
  const passed = program === 'npm' && !executes ? [...operands.slice(1), ...parsed.rest] : following;

  trace.packages.add(scope.directory);
  const nearest = await nearestPackage(trace, scope.directory);
  const packages = everywhere || filters.length > 0 ? await workspaces(trace, nearest, filters, scope) : [nearest];
  const names = program === 'turbo' ? operands : [verb ? name : (ALIASES[name] ?? name)];
  // A turbo task depends on others, which we do not follow.
  if (program === 'turbo') trace.markUnknownCode();
  await Promise.all(
    packages.map(async (found) => {
      const inner = childScope(scope, { directory: executes && found === nearest ? scope.directory : found.directory });
      for (const script of names) {
        const ran = !executes && (await runScript(trace, found, script, passed, inner));
        const isProgram = executes || (program !== 'npm' && script !== 'test' && found === nearest);
        if (!ran && isProgram) await trace.command([script, ...passed], inner);
      }
    }),
  );
}

/** npm-run-all and concurrently, whose operands are scripts' names, patterns of them, or commands. */
export async function followScriptList(trace: Trace, program: string, args: string[], scope: Scope): Promise<void> {
  const found = await nearestPackage(trace, scope.directory);
  for (const operand of parseArguments(args, ['-n', '--names']).operands) {
    if (program === 'concurrently' && !/^(npm|pnpm|yarn):/.test(operand)) {
      await trace.shell(operand, childScope(scope));
      continue;
    }
    const wanted = matcher([operand.replace(/^(npm|pnpm|yarn):| .*/g, '')]);
    for (const [name] of entriesAt(found.manifest, 'scripts').filter(([script]) => wanted(script))) {
      await runScript(trace, found, name, [], childScope(scope, { directory: found.directory }));
    }
  }
}

async function runScript(trace: Trace, found: Package, name: string, args: string[], scope: Scope): Promise<boolean> {
  const [script] = stringsAt(found.manifest, 'scripts', name);
  if (script === undefined) return false;
  if (!trace.firstVisit('package', found.directory, name, args, scope.outputIsExamined)) return true;
  const hook = (prefix: string) => stringsAt(found.manifest, 'scripts', prefix + name);
  for (const text of [...hook('pre'), `${script} ${commandLine(args)}`, ...hook('post')]) {
    await trace.shell(text, childScope(scope, { args: [] }));
  }
  return true;
}

async function packageAt(trace: Trace, directory: string): Promise<Package | undefined> {
  const text = await trace.base.read(childOf(directory, 'package.json'));
  return text === undefined ? undefined : { directory, manifest: (await tableOf(JSON_FORMAT, text)) ?? {} };
}

async function nearestPackage(trace: Trace, directory: string): Promise<Package> {
  const found = await Promise.all(upwardsFrom(directory).map((above) => packageAt(trace, above)));
  return found.find((candidate) => candidate !== undefined) ?? { directory, manifest: {} };
}

async function workspaces(trace: Trace, root: Package, filters: string[], scope: Scope): Promise<Package[]> {
  trace.start(RUNNERS.workspaces, root.directory);
  const pnpm = await tableOf(YAML_FORMAT, await trace.base.read(childOf(root.directory, 'pnpm-workspace.yaml')));
  const globs = [
    ...stringsAt(root.manifest, 'workspaces'),
    ...stringsAt(root.manifest, 'workspaces', 'packages'),
    ...stringsAt(pnpm, 'packages'),
  ].flatMap((glob) => (glob.startsWith('!') ? [] : (pathOf(`${glob}/package.json`, root.directory) ?? [])));
  const manifests = (await Promise.all(globs.map((glob) => expandGlob(trace.base, glob)))).flat();
  const all = (await Promise.all(manifests.map((path) => packageAt(trace, directoryOf(path))))).flatMap(
    (one) => one ?? [],
  );
  if (filters.length > 0) trace.start(RUNNERS.workspaceByName, root.directory);
  const selected = all.filter(({ directory, manifest }) =>
    filters.some(
      (filter) =>
        stringsAt(manifest, 'name').includes(filter) || isWithin(directory, pathOf(filter, scope.directory) ?? filter),
    ),
  );
  // A filter in a syntax that we do not read may select any of them.
  return selected.length >= filters.length && selected.length > 0 ? selected : all;
}
