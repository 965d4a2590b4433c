import { afterClosing } from '../source-text.ts';
import { UNKNOWN } from './scope.ts';

const MOST_EXPANSIONS = 2000;
const LONGEST_EXPANSION = 100_000;

export type Statement =
  | { kind: 'variable'; name: string; operator: string; value: string }
  | { kind: 'include'; files: string }
  | { kind: 'rule'; targets: string; prerequisites: string; recipe: string[] };

/** A makefile's statements, unexpanded. Both sides of a conditional are kept, since either may apply. */
export function parseMakefile(text: string): Statement[] {
  const statements: Statement[] = [];
  let recipe: string[] | undefined;
  let definition: { value: string } | undefined;
  for (const raw of text.replace(/\\\r?\n/g, ' ').split(/\r?\n/)) {
    const line = raw.replace(/(?<!\\)#.*/, '').trim();
    if (definition) {
      if (line === 'endef') definition = undefined;
      else definition.value += `${raw}\n`;
    } else if (recipe && raw.startsWith('\t')) recipe.push(raw.slice(1));
    else if (line !== '' && !/^(ifn?eq|ifn?def|else|endif)\b/.test(line)) {
      const statement = statementOf(line.replace(/^((export|override)\s+)+/, ''));
      if (statement) statements.push(statement);
      recipe = statement?.kind === 'rule' ? statement.recipe : undefined;
      if (statement?.kind === 'variable' && statement.operator === 'define') definition = statement;
    }
  }
  return statements;
}

function statementOf(line: string): Statement | undefined {
  const defined = /^define\s+([\w.-]+)/.exec(line)?.[1];
  if (defined) return { kind: 'variable', name: defined, operator: 'define', value: '' };
  const [, name, operator = '', value = ''] = /^([\w.-]+)\s*([:?+!]{0,3})=\s*(.*)/.exec(line) ?? [];
  if (name) return { kind: 'variable', name, operator, value: operator === '!' ? `$(shell ${value})` : value };
  const files = /^[-s]?include\s+(.*)/.exec(line)?.[1];
  if (files) return { kind: 'include', files };
  const [, targets, prerequisites = '', inline] =
    /^((?:\$\([^()]*\)|[^:])+?)::?([^;]*)(?:;(.*))?/.exec(line.slice(0, 20_000)) ?? [];
  return targets ? { kind: 'rule', targets, prerequisites, recipe: inline ? [inline] : [] } : undefined;
}

/** The text with make's references expanded. `$(shell ...)` is left as the shell's own substitution. */
export function expandMake(text: string, lookUp: (name: string) => string | undefined): string {
  let left = MOST_EXPANSIONS;
  const expand = (source: string, locals: ReadonlyMap<string, string>, depth: number): string => {
    let expanded = '';
    let at = 0;
    for (let dollar = source.indexOf('$'); dollar !== -1; dollar = source.indexOf('$', at)) {
      const bracketed = /[({]/.test(source.charAt(dollar + 1));
      const end = bracketed ? afterClosing(source, dollar + 1) : dollar + 2;
      const reference = bracketed ? source.slice(dollar + 2, end - 1) : source.charAt(dollar + 1);
      if (--left < 0 || depth > 20 || expanded.length > LONGEST_EXPANSION) return UNKNOWN;
      expanded += source.slice(at, dollar) + (reference === '$' ? '$' : resolve(reference, locals, depth + 1));
      at = end;
    }
    return expanded + source.slice(at);
  };
  const resolve = (reference: string, locals: ReadonlyMap<string, string>, depth: number): string => {
    const inner = (source = '', more: [string, string][] = []) => expand(source, new Map([...locals, ...more]), depth);
    const [, name, list] = /^([a-z-]+)\s+([^]*)/.exec(reference) ?? [];
    if (list === undefined) {
      return reference.includes(':') ? UNKNOWN : inner(locals.get(reference) ?? lookUp(inner(reference)));
    }
    const [first = '', ...others] = list.split(',');
    if (name === 'shell') return `$(${inner(list)})`;
    if (/^(wildcard|sort|strip|abspath|realpath)$/.test(name ?? '')) return inner(list);
    if (name === 'foreach') {
      const words = inner(others[0]).split(/\s+/).filter(Boolean);
      return words.map((word) => inner(others.slice(1).join(), [[first.trim(), word]])).join(' ');
    }
    if (name !== 'call') return /^(info|warning|error)$/.test(name ?? '') ? '' : UNKNOWN;
    return inner(
      lookUp(first.trim()),
      others.map((argument, index) => [String(index + 1), inner(argument)]),
    );
  };
  return expand(text, new Map(), 0);
}
