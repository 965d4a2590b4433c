// Readers of the values that flags and files share. Each throws a usage error that says what it takes.
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { type FakError, usageError } from '../support/errors.ts';
import { nearest } from '../support/suggest.ts';
import { oneLine } from '../support/text.ts';
import { Backend, EffortChoice } from './assignment.ts';
import type { NamedAgent, Settings } from './settings.ts';
import { describeTypography, refuseTypography, typographyInCommand, typographyInName } from './typography.ts';

const MS_PER_UNIT: Record<string, number> = { ns: 1e-6, us: 1e-3, µs: 1e-3, μs: 1e-3, ms: 1, s: 1e3, m: 6e4, h: 36e5 };
const DURATION_PART = /(\d+(?:\.\d*)?|\.\d+)(ns|[uµμm]s|[smh])/gy;
// Node's timers fire at once when asked to wait longer than 596 hours.
const MAX_HOURS = 500;

function isNot(text: string, wanted: string): FakError {
  const typography = describeTypography(text);
  return usageError(`"${oneLine(text, 80)}" ${typography ? `holds ${typography}. It ` : ''}is not ${wanted}`);
}

export function parseChoice<T extends string>(text: string, choices: readonly T[]): T {
  const choice = choices.find((known) => known === text);
  if (choice !== undefined) return choice;
  const meant = nearest(text, choices);
  throw isNot(text, `one of ${choices.join(', ')}${meant ? `; did you mean "${meant}"?` : ''}`);
}

/** A whole number as Go's flags take it: with a sign, underscores, or a prefix for its base. */
export function parseInteger(text: string, least = -Infinity, most = Number.MAX_SAFE_INTEGER): number {
  const [, sign, digits] = /^([+-]?)(0x(?:_?[\da-f])+|0[ob](?:_?\d)+|\d(?:_?\d)*)$/i.exec(text) ?? [];
  const value = Number(digits?.replaceAll('_', '').replace(/^0(?=\d)/, '0o')) * (sign === '-' ? -1 : 1);
  if (Number.isNaN(value)) throw isNot(text, 'a whole number');
  if (value < least) throw isNot(text, `at least ${least}`);
  if (value > most) throw isNot(text, `at most ${most}`);
  return value;
}

/** A count of tokens, such as `65536`, `200,000`, `500k` or `1.5M`. */
export function parseTokens(text: string, least = -Infinity): number {
  const [, amount, unit] = /^(\d+(?:\.\d+)?) ?([km])$/i.exec(text) ?? [];
  if (unit) return parseInteger(String(Math.round(Number(amount) * (/k/i.test(unit) ? 1e3 : 1e6))), least);
  if (/^[1-9]\d{0,2}(,\d{3})+$/.test(text)) return parseInteger(text.replaceAll(',', ''), least);
  if (/^[+-]?(0[xob]\w+|[\d_]+)$/i.test(text)) return parseInteger(text, least);
  throw isNot(text, 'a number of tokens such as 65536, 500k or 2M');
}

/** Milliseconds, from a duration as Go writes it. */
export function parseDuration(text: string, leastMs = 1): number {
  const unsigned = text === '0' ? '0s' : text.replace(/^\+/, '');
  const parts = [...unsigned.matchAll(DURATION_PART)];
  if (parts.length === 0 || parts.map(([part]) => part).join('') !== unsigned) {
    throw isNot(text, 'a duration such as 90s, 10m or 1h30m');
  }
  const ms = parts.reduce((sum, [, amount, unit = '']) => sum + Number(amount) * (MS_PER_UNIT[unit] as number), 0);
  if (ms < leastMs) throw isNot(text, `at least ${leastMs}ms`);
  if (ms > MAX_HOURS * 36e5) throw isNot(text, `at most ${MAX_HOURS}h`);
  return Math.round(ms);
}

export function parseCommand(text: string): string {
  // The shell exits 0 on an empty command, so an empty check would always pass.
  if (text.trim() === '') throw usageError('the command is empty');
  if (text.includes('\0')) throw usageError('the command holds a NUL character');
  refuseTypography(text, typographyInCommand);
  return text;
}

/** A name that another program gets as an argument, and so must not read as its flag. */
export function parseName(text: string): string {
  if (!/^[^\s\p{Cc}-]\P{Cc}{0,1023}$/u.test(text)) throw isNot(text, 'a name: it must be one line, with no "-" first');
  refuseTypography(text, typographyInName);
  return text;
}

export function parseVariableName(text: string): string {
  const [name = ''] = text.split('=', 1);
  if (!/^[A-Za-z_]\w*$/.test(name)) throw isNot(name, "a variable's name");
  if (name !== text) throw usageError(`give only the name, ${name}, and export its value in your shell`);
  return name;
}

export function parsePort(text: string): number {
  return parseInteger(text, 1, 65535);
}

export function parseReadablePath(text: string): string {
  if (!existsSync(text)) throw isNot(text, 'a file or directory that exists');
  return resolve(text);
}

/** The text is never echoed, since it may hold a secret. */
export function parseUpstream(text: string): string {
  const typography = describeTypography(text);
  if (typography) throw usageError(`the address holds ${typography}`);
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:') {
    throw usageError('the address must be an http or https URL, such as https://api.openai.com/v1');
  }
  if (url.username || url.password) {
    throw usageError("the URL must hold no user name or password; the agent's own login or key is passed on");
  }
  return text.trim();
}

/** `BACKEND` or `BACKEND:MODEL`. */
function parseAgent<Name extends Backend>(text: string, backends: readonly Name[]): { backend: Name; model?: string } {
  const [name = '', ...model] = text.split(':');
  const backend = parseChoice(name, backends);
  return model.length > 0 ? { backend, model: parseName(model.join(':')) } : { backend };
}

export function parseReviewer(text: string): NonNullable<Settings['reviewer']> {
  return parseAgent(text, Backend.exclude(['command']).options);
}

export function parseRival(text: string): NamedAgent {
  if (text.startsWith('command:')) throw usageError('the command backend takes no model; it can read $FAK_RIVAL');
  return parseAgent(text, Backend.options);
}

export function parseEffort(text: string, env: NodeJS.ProcessEnv = process.env): EffortChoice {
  const expanded = expandVariables(text.slice(0, 1000), env);
  const effort = EffortChoice.safeParse(expanded.trim().toLowerCase()).data;
  if (effort) return effort;
  if (expanded === text) return parseChoice(text, EffortChoice.options);
  const wanted = `one of ${EffortChoice.options.join(', ')}`;
  throw usageError(`${oneLine(text, 80)} expands to "${oneLine(expanded, 20)}", which is not ${wanted}`);
}

/** Expands `$V`, `${V}` and `${V:-default}`, whose default may be another of them. Empty counts as unset. */
function expandVariables(text: string, env: NodeJS.ProcessEnv): string {
  return text.replace(/\$(\w+)|\$\{(\w+)(?::-(.*))?\}/g, (_match, bare?: string, braced?: string, fallback = '') => {
    const name = bare ?? braced ?? '';
    return (Object.hasOwn(env, name) && env[name]) || expandVariables(fallback, env);
  });
}
