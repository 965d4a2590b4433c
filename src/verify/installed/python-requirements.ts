import { posix } from 'node:path';
import { entriesAt, INI_FORMAT, stringsAt, TOML_FORMAT, tableOf } from '../check-files/formats.ts';
import { afterClosing, quotedIn } from '../check-files/source-text.ts';
import { directoryOf, nameOf, type TreeReader } from '../check-files/tree.ts';
import { type Inquiry, onBothTrees } from './manager.ts';

export interface Requirement {
  /** As it is written: `name>=1`, an address or a path. */
  text: string;
  /** A `constraint` binds a package only if that is installed. An `extra` or a `group` is no part of a plain install. */
  kind: 'plain' | 'constraint' | 'extra' | 'group';
}

export const isRequirementsFile = (path: string): boolean => /\.(txt|in)$/.test(path);

/** The package's name, spelled as package indexes compare it. */
export const packageName = (text: string): string =>
  (/^[\w.-]*/.exec(text)?.[0] ?? '').replace(/[-_.]+/g, '-').toLowerCase();

const ofKind = (kind: Requirement['kind'], texts: string[]): Requirement[] =>
  texts.map((text) => ({ text: text.trim(), kind })).filter(({ text }) => text);

async function inRequirementsFile(
  tree: TreeReader,
  path: string,
  kind: Requirement['kind'],
  seen: Set<string>,
): Promise<Requirement[]> {
  if (seen.has(path)) return [];
  seen.add(path);
  const found: Requirement[] = [];
  for (const raw of ((await tree.read(path)) ?? '').replace(/\\\r?\n/g, ' ').split('\n')) {
    const line = raw.replace(/(^|\s)#.*|\s--\w.*/, '').trim();
    const [, option, other] = /^(-r|-c|--requirement|--constraint)[\s=]*(\S+)/.exec(line) ?? [];
    const inner = option?.includes('-c') ? 'constraint' : kind;
    if (other) found.push(...(await inRequirementsFile(tree, posix.join(directoryOf(path), other), inner, seen)));
    else found.push(...ofKind(kind, [line.replace(/^(-e|--editable)[\s=]*|^-.*/, '')]));
  }
  return found;
}

function inPyproject(table: unknown): Requirement[] {
  const inLists = (...keys: string[]): string[] => entriesAt(table, ...keys).flatMap(([, list]) => stringsAt(list));
  return [
    ...ofKind('plain', stringsAt(table, 'project', 'dependencies')),
    ...ofKind('extra', inLists('project', 'optional-dependencies')),
    ...ofKind('group', [...inLists('dependency-groups'), ...stringsAt(table, 'tool', 'uv', 'dev-dependencies')]),
  ];
}

function inSetupCfg(sections: unknown): Requirement[] {
  const [options = ''] = stringsAt(sections, 'options');
  const required = /^install_requires *=(.*(\n\s.*)*)/m.exec(options)?.[1] ?? '';
  const extras = stringsAt(sections, 'options.extras_require')
    .join()
    .replace(/^[\w.-]+ *=/gm, '');
  return [...ofKind('plain', required.split('\n')), ...ofKind('extra', extras.split('\n'))];
}

function inSetupPy(text: string): Requirement[] {
  const code = text.replace(/(^|\s)#.*/g, '').replace(/(["'])[^"'\n]*\1\s*:/g, '');
  return [...code.matchAll(/(\w*)(?:requires?|requirements|deps|dependencies)\s*=\s*[[({]/gi)].flatMap((match) => {
    const open = match.index + match[0].length - 1;
    const texts = quotedIn(code.slice(open, afterClosing(code, open)));
    return ofKind(/^(install_)?$/i.test(match[1] ?? '') ? 'plain' : 'extra', texts);
  });
}

export async function requirementsIn(tree: TreeReader, path: string): Promise<Requirement[]> {
  if (isRequirementsFile(path))
    return inRequirementsFile(tree, path, path.includes('constraints') ? 'constraint' : 'plain', new Set());
  const text = await tree.read(path);
  if (nameOf(path) === 'pyproject.toml') return inPyproject(await tableOf(TOML_FORMAT, text));
  if (nameOf(path) === 'setup.cfg') return inSetupCfg(await tableOf(INI_FORMAT, text));
  return nameOf(path) === 'setup.py' ? inSetupPy(text ?? '') : [];
}

const ofAllFiles = (inquiry: Inquiry): Promise<[Requirement[], Requirement[]]> =>
  onBothTrees(inquiry, async (tree) =>
    (await Promise.all(inquiry.files.map((path) => requirementsIn(tree, path)))).flat(),
  );

/** The requirements that the change adds or alters. */
export async function changedRequirements(inquiry: Inquiry): Promise<Requirement[]> {
  const [before, after] = await ofAllFiles(inquiry);
  const idOf = ({ text, kind }: Requirement): string => `${kind} ${text.replace(/\s/g, '')}`;
  const known = new Set(before.map(idOf));
  return after.filter((requirement) => !known.has(idOf(requirement)));
}

export async function removedRequirements(inquiry: Inquiry): Promise<string[]> {
  const [before, after] = await ofAllFiles(inquiry);
  const kept = new Set(after.map(({ text }) => packageName(text)));
  return before.map(({ text }) => packageName(text)).filter((name) => name && !kept.has(name));
}
