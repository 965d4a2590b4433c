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
  const differing = keys.flatMap((key) =>
    [...placesOf(key, base), ...placesOf(key, result)].filter((place) => {
      const [old, fresh] = [valueAt(base, ...place), valueAt(result, ...place)];
      if (key.endsWith('+') && [old, fresh].every((value) => isTable(value) && !Array.isArray(value))) return false;
      return !(key.endsWith('+') && grew(old, fresh)) && canonical(old) !== canonical(fresh);
    }),
  );
  if (differing.length === 0) return undefined;
  if (after === undefined) return { kind: 'edit' };
  for (const place of differing) put(result, place, valueAt(base, ...place));
  return { kind: 'edit', restored: await format.print(result) };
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

function put(table: Table, [key = '', ...deeper]: readonly string[], value: unknown): void {
  if (deeper.length === 0) {
    if (value === undefined) delete table[key];
    else table[key] = value;
    return;
  }
  if (!isTable(valueAt(table, key))) {
    if (value === undefined || Array.isArray(table)) return;
    table[key] = {};
  }
  put(table[key] as Table, deeper, value);
}
