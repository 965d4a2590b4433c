import { RUNNERS } from '../runners.ts';
import { quotedIn } from '../source-text.ts';
import { childOf, directoryOf, upwardsFrom } from '../tree.ts';
import { parseArguments, valuesOf } from './arguments.ts';
import { absolute, childScope, movedTo, pathOf, type Scope, UNKNOWN } from './scope.ts';
import { followCode, languageOf, startInterpreter } from './scripts.ts';
import type { Trace } from './trace.ts';

const FILE_FLAGS = ['-f', '--justfile'];
const DIRECTORY_FLAGS = ['-d', '--working-directory'];

interface Recipe {
  parameters: string[];
  dependencies: string[][];
  body: string[];
}

interface Justfile {
  variables: Map<string, string>;
  recipes: Map<string, Recipe>;
  files: Set<string>;
}

export async function followJust(trace: Trace, args: string[], outer: Scope): Promise<void> {
  const parsed = parseArguments(args, [...FILE_FLAGS, ...DIRECTORY_FLAGS], true);
  trace.start(RUNNERS.just, outer.directory);
  const named = valuesOf(parsed, ...FILE_FLAGS).flatMap((word) => pathOf(word, outer.directory) ?? []);
  const searched = upwardsFrom(outer.directory).flatMap((above) =>
    RUNNERS.just.entry.map((name) => childOf(above, name)),
  );
  const candidates = named.length > 0 ? named : searched;
  const texts = await Promise.all(candidates.map((path) => trace.base.read(path)));
  const path = candidates.find((_, index) => texts[index] !== undefined);
  for (const candidate of candidates) trace.mark(candidate, 'config');
  if (path === undefined || !trace.firstVisit('just', path, args, outer.outputIsExamined)) return;

  const scope = movedTo(outer, valuesOf(parsed, ...DIRECTORY_FLAGS).at(-1) ?? absolute(directoryOf(path)));
  const variables = new Map([['justfile_directory()', absolute(directoryOf(path))]]);
  const justfile: Justfile = { variables, recipes: new Map(), files: new Set() };
  await read(trace, path, justfile);
  const words = parsed.rest.filter((word) => !/^\w+=/.test(word));
  if (words.length === 0) words.push(...[...justfile.recipes.keys()].slice(0, 1));
  while (words.length > 0) {
    const parameters = justfile.recipes.get(words[0] ?? '')?.parameters ?? [];
    const takesAll = /^[*+]/.test(parameters.at(-1) ?? '');
    await run(trace, justfile, words.splice(0, takesAll ? words.length : parameters.length + 1), scope);
  }
}

async function read(trace: Trace, path: string, justfile: Justfile): Promise<void> {
  if (justfile.files.has(path)) return;
  justfile.files.add(path);
  trace.mark(path, 'config');
  let body: string[] = [];
  for (const line of trace.truncated((await trace.base.read(path)) ?? '').split(/\r?\n/)) {
    const [, keyword, name = '', value] = /^(export |alias )?([\w-]+) *:= *(.*)/.exec(line) ?? [];
    const head = /^@?([\w-]+)((?: (?:"[^"]*"|'[^']*'|[^:"'])*)?):(?!=)([^#]*)/.exec(line.slice(0, 2000));
    if (/^(\s|$)/.test(line)) body.push(line.trim());
    else if (/^import\?? /.test(line))
      await read(trace, pathOf(quotedIn(line)[0] ?? '', directoryOf(path)) ?? path, justfile);
    else if (/^(mod\?? |set working-directory|\[working-directory)/.test(line)) trace.markUnknownCode();
    else if (keyword === 'alias ')
      justfile.recipes.set(name, { parameters: [], dependencies: [[value?.trim() ?? '']], body: [] });
    else if (value !== undefined) justfile.variables.set(name, constantOf(value));
    else if (head) {
      body = [];
      const dependencies = (head[3]?.match(/\([^()]*\)|[\w-]+/g) ?? []).map((call) => call.match(/[^\s()"']+/g) ?? []);
      justfile.recipes.set(head[1] ?? '', {
        parameters: head[2]?.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? [],
        dependencies,
        body,
      });
    }
  }
}

function constantOf(expression: string): string {
  return /^(["'])([^"']*)\1\s*(#.*)?$/.exec(expression)?.[2] ?? UNKNOWN;
}

async function run(trace: Trace, justfile: Justfile, [name = '', ...args]: string[], scope: Scope): Promise<void> {
  const recipe = justfile.recipes.get(name);
  if (
    !recipe ||
    !trace.firstVisit('recipe', [...justfile.files][0], name, args, scope.outputIsExamined) ||
    !trace.step(scope)
  )
    return;
  for (const dependency of recipe.dependencies) await run(trace, justfile, dependency, childScope(scope));
  const values = new Map(justfile.variables);
  for (const [index, parameter] of recipe.parameters.entries()) {
    const [, repeats, key = '', fallback = '""'] = /^([*+]?)\$?([\w-]*)(?:=(.*))?/.exec(parameter) ?? [];
    values.set(key, args.slice(index, repeats ? undefined : index + 1).join(' ') || constantOf(fallback));
  }
  const text = recipe.body
    .join('\n')
    .replace(/\{\{([^{}\n]*)\}\}/g, (_, key: string) => values.get(key.trim()) ?? UNKNOWN)
    .trim();
  const language = languageOf('recipe', text);
  if (language !== 'shell') {
    startInterpreter(trace, language, scope);
    return followCode(trace, text, language, scope.directory, scope);
  }
  // Without a shebang each line has a shell of its own.
  for (const command of text.startsWith('#!') ? [text] : text.split(/(?<!\\)\n/)) {
    await trace.shell(command.replace(/^[@-]+/, ''), childScope(scope, { args }));
  }
}
