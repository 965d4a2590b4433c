import {
  type Format,
  INI_FORMAT,
  isTable,
  JSON_FORMAT,
  JSONC_FORMAT,
  type Table,
  TOML_FORMAT,
  tableOf,
  valueAt,
  YAML_FORMAT,
} from '../formats.ts';
import type { CheckPartChange } from './change.ts';

/** What only tests need. It is never taken back, but the result's tests need it on the base too. */
const TEST_DEPENDENCIES: Record<string, string[]> = {
  'package.json': ['devDependencies'],
  'Cargo.toml': ['dev-dependencies', 'target.*.dev-dependencies'],
  'pyproject.toml': [
    'dependency-groups',
    'project.optional-dependencies.test*',
    'project.optional-dependencies.dev',
    'tool.poetry.group',
    'tool.poetry.dev-dependencies',
    'tool.uv.dev-dependencies',
  ],
};

function formatOf(name: string): Format {
  if (name.endsWith('.json')) return /^[tj]sconfig/.test(name) ? JSONC_FORMAT : JSON_FORMAT;
  if (name.endsWith('.toml')) return TOML_FORMAT;
  return name.endsWith('.yaml') ? YAML_FORMAT : INI_FORMAT;
}

/** Compares the given keys of a file, and puts the base's values back where they differ. */
export async function keysChange(
  name: string,
  before: string | undefined,
  after: string | undefined,
  keys: readonly string[],
): Promise<CheckPartChange | undefined> {
  const format = formatOf(name);
  const [base, result] = await Promise.all([tableOf(format, before), tableOf(format, after)]);
  if (!result) return { kind: 'edit' };
  if (!base) {
    // The base's file is malformed. Mending it is allowed, but not giving the check new settings on the way.
    const hasNewSettings = keys.some((key) => !keptIn(before, key, result));
    return hasNewSettings ? { kind: 'edit' } : undefined;
  }
  const settings = changedPlaces(keys, base, result);
  if (after === undefined) return settings.length > 0 ? { kind: 'edit' } : undefined;
  const dependencies = before === undefined ? [] : changedPlaces(TEST_DEPENDENCIES[name] ?? [], base, result);
  if (settings.length === 0 && dependencies.length === 0) return undefined;
  const onBase = await format.print(withValuesOf(result, [...settings, ...dependencies], base));
  if (settings.length === 0) return { kind: 'added_test', restored: after, onBase };
  return { kind: 'edit', restored: await format.print(withValuesOf(base, settings, result)), onBase };
}

function changedPlaces(keys: readonly string[], base: Table, result: Table): string[][] {
  return keys.flatMap((key) =>
    [...placesOf(key, base), ...placesOf(key, result)].filter((place) => {
      const [old, fresh] = [valueAt(base, ...place), valueAt(result, ...place)];
      const mayGrow = key.endsWith('+');
      if (mayGrow && [old, fresh].every((value) => isTable(value) && !Array.isArray(value))) return false;
      return !(mayGrow && grew(old, fresh)) && canonical(old) !== canonical(fresh);
    }),
  );
}

function withValuesOf(source: Table, places: readonly string[][], target: Table): Table {
  return places.reduce((table, place) => withValue(table, place, valueAt(source, ...place)), target);
}

/** The given keys of a file as text, to be searched for what they name. */
export async function textOfKeys(name: string, text: string, keys: readonly string[]): Promise<string> {
  const table = await tableOf(formatOf(name), text);
  const values = keys.flatMap((key) => placesOf(key, table).map((place) => valueAt(table, ...place)));
  return values.map((value) => (typeof value === 'string' ? value : canonical(value))).join('\n');
}

/** The paths in a table that a key, with its wildcards, stands for. */
function placesOf(key: string, table: unknown): string[][] {
  let places: string[][] = [[]];
  for (const segment of key.replace(/\+$/, '').split('.')) {
    const pattern = new RegExp(`^${segment.replace('*', '.*')}$`);
    places = places.flatMap((place) => {
      const inner = valueAt(table, ...place);
      return (isTable(inner) ? Object.keys(inner) : [])
        .filter((name) => pattern.test(name))
        .map((name) => [...place, name]);
    });
  }
  return places;
}

/** Whether every text under a key is already somewhere in the malformed file. */
function keptIn(malformed: string | undefined, key: string, table: Table): boolean {
  const texts = (value: unknown): string[] =>
    isTable(value) ? Object.values(value).flatMap(texts) : [canonical(value)];
  return placesOf(key, table).every((place) =>
    texts(valueAt(table, ...place)).every((text) => malformed?.includes(text)),
  );
}

function grew(old: unknown, fresh: unknown): boolean {
  if (!Array.isArray(old) || !Array.isArray(fresh)) return false;
  const [had, has] = [new Set(old.map(canonical)), new Set(fresh.map(canonical))];
  return [...had].every((item) => has.has(item)) && [...has].every((item) => had.has(item) || !item.startsWith('"!'));
}

function canonical(value: unknown): string {
  const ordered = (_key: string, inner: unknown) => {
    if (typeof inner === 'bigint') return Number(inner);
    if (!isTable(inner) || Array.isArray(inner)) return inner;
    return Object.fromEntries(Object.entries(inner).sort(([one], [other]) => (one < other ? -1 : 1)));
  };
  return JSON.stringify(value, ordered) ?? '';
}

/** A copy of the table with a value set, or removed if it is undefined. */
function withValue(table: Table, [key = '', ...deeper]: readonly string[], value: unknown): Table {
  const inner = valueAt(table, key);
  if (deeper.length > 0 && !isTable(inner) && (value === undefined || Array.isArray(table))) return table;
  const copy: Table = Object.assign(Array.isArray(table) ? [] : {}, table);
  copy[key] = deeper.length > 0 ? withValue(isTable(inner) ? inner : {}, deeper, value) : value;
  if (copy[key] === undefined) delete copy[key];
  return copy;
}
