import stripJsonComments from 'strip-json-comments';

export type Table = Record<string, unknown>;

export interface Format {
  /** Throws on malformed text. */
  parse(text: string): Promise<Table>;
  print(table: Table): Promise<string>;
}

export function isTable(value: unknown): value is Table {
  return typeof value === 'object' && value !== null && !(value instanceof Date);
}

export function valueAt(value: unknown, ...keys: string[]): unknown {
  return keys.reduce((inner, key) => (isTable(inner) && Object.hasOwn(inner, key) ? inner[key] : undefined), value);
}

export function entriesAt(value: unknown, ...keys: string[]): [string, unknown][] {
  const inner = valueAt(value, ...keys);
  return isTable(inner) ? Object.entries(inner) : [];
}

export function stringsAt(value: unknown, ...keys: string[]): string[] {
  return [valueAt(value, ...keys)].flat().filter((item) => typeof item === 'string');
}

/** The file's table: empty for an absent file, undefined for a malformed one. */
export async function tableOf(format: Pick<Format, 'parse'>, text: string | undefined): Promise<Table | undefined> {
  if (text === undefined) return {};
  const table = await format.parse(text.replace(/^\uFEFF/, '')).catch(() => undefined);
  return isTable(table) ? table : undefined;
}

export const JSON_FORMAT: Format = {
  parse: async (text) => JSON.parse(text),
  print: async (table) => `${JSON.stringify(table, null, 2)}\n`,
};

/** JSON with comments and trailing commas, as tsconfig.json has it. */
export const JSONC_FORMAT: Format = {
  ...JSON_FORMAT,
  parse: async (text) => JSON.parse(stripJsonComments(text, { trailingCommas: true })),
};

export const TOML_FORMAT: Format = {
  parse: async (text) => (await import('smol-toml')).parse(text, { integersAsBigInt: true }),
  print: async (table) => (await import('smol-toml')).stringify(table, { numbersAsFloat: true }),
};

export const YAML_FORMAT: Format = {
  parse: async (text) => (await import('yaml')).parse(text, { logLevel: 'error', uniqueKeys: false }) ?? {},
  print: async (table) => (await import('yaml')).stringify(table),
};

/** Each section's lines by its name. An indented line continues a value, so it opens no section. */
export const INI_FORMAT: Format = {
  async parse(text) {
    const sections = new Map<string, string[]>();
    let lines: string[] = [];
    for (const line of text.split(/\r\n|[\n\r]/)) {
      const name = /^\[([^\]]+)\]/.exec(line)?.[1]?.trim();
      if (name !== undefined) {
        lines = sections.get(name) ?? [];
        sections.set(name, lines);
      } else if (!/^\s*([#;]|$)/.test(line)) lines.push(line.trimEnd());
    }
    return Object.fromEntries([...sections].map(([name, body]) => [name, body.join('\n')]));
  },
  print: async (table) =>
    Object.entries(table)
      .map(([name, body]) => `[${name}]\n${String(body)}\n`)
      .join('\n'),
};
