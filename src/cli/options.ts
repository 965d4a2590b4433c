import { resolve } from 'node:path';
import type { RunQuery } from '../app/find-run.ts';
import { parseChoice } from '../plan/values.ts';
import { usageError } from '../support/errors.ts';

/** One flag of a command. Its key in the command's table is its name. */
export interface Option<T = unknown> {
  describe: string;
  /** Stands for the value in the help. A flag without one is a switch. */
  placeholder?: string;
  /** Makes the flag's value of every text that it was given, in order. */
  read(texts: string[]): T;
  repeatable?: boolean;
  alias?: string;
  /** Offered by shell completion. */
  choices?: readonly string[];
  /** The heading that it stands under in the help. */
  group?: string;
  hidden?: boolean;
}

export type Options = Record<string, Option>;

/** The parsed flags of an option table. A flag that was not given is undefined. */
export type Flags<Table extends Options> = { [Name in keyof Table]?: ReturnType<Table[Name]['read']> };

/** `--name`, or `--name=false`. */
export function toggle(describe: string): Option<boolean> {
  return { describe, read: (texts) => texts.map(parseBoolean).at(-1) as boolean };
}

/** `--name VALUE`, read by `parse` (see plan/values.ts). The last one given counts. */
export function value<T>(placeholder: string, describe: string, parse: (text: string) => T): Option<T> {
  return { describe, placeholder, read: (texts) => texts.map((text) => parse(text)).at(-1) as T };
}

/** `--name VALUE`, exactly as typed. */
export function text(placeholder: string, describe: string): Option<string> {
  return value(placeholder, describe, String);
}

/** `--name VALUE`, any number of times. */
export function list<T>(placeholder: string, describe: string, parse: (text: string) => T): Option<T[]> {
  return { describe, placeholder, repeatable: true, read: (texts) => texts.map((text) => parse(text)) };
}

export function choice<const T extends string>(choices: readonly T[], describe: string): Option<T> {
  return { ...value(choices.join('|'), describe, (text) => parseChoice(text, choices)), choices };
}

export function underHeading<Table extends Options>(group: string, options: Table): Table {
  return Object.fromEntries(Object.entries(options).map(([name, option]) => [name, { ...option, group }])) as Table;
}

/** The same flag, as one command's help tells of it. */
export function describedAs<T>(option: Option<T>, describe: string): Option<T> {
  return { ...option, describe };
}

export function without<Table extends Options, Name extends keyof Table>(
  options: Table,
  ...names: Name[]
): Omit<Table, Name> {
  const kept = Object.entries(options).filter(([name]) => !names.includes(name as Name));
  return Object.fromEntries(kept) as Omit<Table, Name>;
}

export const jsonOption = { json: toggle('Print one JSON document on stdout') };

export const homeOption = {
  home: {
    ...value('DIR', "Where runs' journals and logs are kept (default: inside .git)", (path) =>
      path ? resolve(path) : undefined,
    ),
    alias: 'codex-home',
  },
};

/** The flags of every command that takes `[RUN]`. */
export const referenceOptions = {
  ...homeOption,
  session: text('ID', 'In place of RUN: the latest run that was launched with this CODEX_THREAD_ID'),
  item: text('ID', 'If RUN is a wave, take the run of this item'),
};

export function runQuery({ home, session, item }: Flags<typeof referenceOptions>, [run]: string[]): RunQuery {
  return { run, home, session, item };
}

function parseBoolean(text: string): boolean {
  if (/^(1|t|T|true|True|TRUE)$/.test(text)) return true;
  if (/^(0|f|F|false|False|FALSE)$/.test(text)) return false;
  throw usageError(`"${text}" is not true or false`);
}
