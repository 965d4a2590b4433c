import { statSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { agentHomes, EMPTIED, hiddenByDefault, realPaths, withinAny } from '../sandbox/hidden.ts';
import { readIfThere } from '../support/files.ts';
import type { Withheld } from '../support/withheld.ts';
import { tryGit } from '../workspace/git/git.ts';
import { isSmall } from '../workspace/trees/file-tree.ts';
import type { WithheldQuery } from './job.ts';
import type { Machine } from './machine.ts';
import { placeOf, variablesOfChecks } from './place.ts';

/** Every shell sets these for itself. */
const SET_BY_THE_SHELL = ['PWD', 'OLDPWD', 'SHLVL', '_', 'CI'];
/** A tool makes these again by itself. */
const CACHE = /(^|\/)(__pycache__|\.[\w-]*cache|\.DS_Store|[^/]+\.pyc)$/;
/** What is tried is copied, so build trees and data sets beyond this are left out. */
const LARGEST_TRIED = { entries: 5000, bytes: 100 * 2 ** 20 };
const MOST_TRIED = 200;
const REFUSED = /refused|(failed|unable|could not|couldn't|cannot|can't) (to )?(connect|establish)/i;
const OFFLINE =
  /ENOTFOUND|EAI_AGAIN|could not resolve host|failure in name resolution|no such host|network is unreachable|UnknownHostException/i;

const ofKind = (kind: Withheld['kind'], names: readonly string[]): Withheld[] => names.map((name) => ({ kind, name }));

/** How code would name an ignored file: `_version` for `src/_version.py`, and `env` for `.env.test`. */
const stemOf = (path: string): string => /\w[\w-]*/.exec(basename(path))?.[0] ?? '';

async function wordsInBase({ history }: Machine, words: readonly string[]): Promise<string[]> {
  const search = ['grep', '-I', '-h', '-o', '-w', '-F', '--no-color', '--no-line-number', '--no-column', '-f', '-'];
  const everywhere = [history.base.commit, '--', '.', ':(exclude,glob)**/.*ignore'];
  const { stdout } = await tryGit(history.repository, [...search, ...everywhere], { input: words.join('\n') });
  return stdout.toString().split('\n');
}

function ignoredFiles({ history, workspaces, checkoutStatus }: Machine): string[] {
  const { root } = history.repository;
  return [...checkoutStatus.ignored, ...checkoutStatus.secrets]
    .map((path) => path.replace(/\/$/, ''))
    .filter((path) => !CACHE.test(path) && !history.base.has(path))
    .filter((path) => !realPaths([join(root, path)]).some((real) => withinAny(real, workspaces.dependencyPaths)));
}

function isWorthCopying(path: string): boolean {
  const stats = statSync(path, { throwIfNoEntry: false });
  return stats?.isDirectory()
    ? isSmall(path, { ...LARGEST_TRIED })
    : stats?.isFile() === true && stats.size < LARGEST_TRIED.bytes;
}

/** The files and sockets of this machine that a text names, and that a check cannot see. */
async function namedPaths(machine: Machine, text: string): Promise<Withheld[]> {
  const { root } = machine.history.repository;
  const named = (text.match(/(?<![\w.~-])(?:\.\.)?\/[^\s'"`:,;()<>[\]]*[\w/]/g) ?? []).map((path) =>
    resolve(root, path),
  );
  const outside = [...new Set(named)]
    .filter((path) => !withinAny(path, [root]) && !withinAny(root, [path]))
    .slice(0, MOST_TRIED);
  const existing = outside.filter((path) => realPaths([path]).length > 0);
  if (existing.length === 0) return [];
  const { hidden, userFiles } = await placeOf(machine, machine.workspaces.root, 'untrusted');
  const covered = [...hiddenByDefault(), ...EMPTIED];
  return existing.flatMap((name): Withheld[] => {
    const [real = name] = realPaths([name]);
    if (statSync(real).isSocket()) return [{ kind: 'socket', name }];
    const isNeverShown = withinAny(real, [...hidden, ...agentHomes()]) || covered.includes(real);
    return !isNeverShown && withinAny(real, covered) && !withinAny(real, userFiles.readable)
      ? [{ kind: 'path', name }]
      : [];
  });
}

/** The ports at which a text says that a connection was refused, and at which something on this machine listens. */
function refusedPorts({ settings }: Machine, text: string): string[] {
  if (!REFUSED.test(text)) return [];
  const tables = ['tcp', 'tcp6'].map((name) => readIfThere(`/proc/net/${name}`) ?? '').join('\n');
  const listening = [...tables.matchAll(/^ *\d+: \w+:(\w{4}) \S+ 0A /gm)].map(([, port = '']) =>
    Number.parseInt(port, 16),
  );
  const isNamed = (port: number): boolean =>
    new RegExp(`(?:(?:localhost|127\\.0\\.0\\.1|::1\\]?|0\\.0\\.0\\.0)['"]?[:, ] ?|port[ =]"?)${port}\\b`, 'i').test(
      text,
    );
  return [...new Set(listening)].filter((port) => !settings.allow_ports.includes(port) && isNamed(port)).map(String);
}

/**
 * What the sandbox keeps from checks and a check may want, less what the user keeps out on purpose. These are only
 * candidates to try on the base: each tool words its errors differently, and a silent skip has none.
 */
export async function findWithheld(machine: Machine, { text, searchBase }: WithheldQuery): Promise<Withheld[]> {
  const { settings, history } = machine;
  const given = new Set([...variablesOfChecks(machine), ...SET_BY_THE_SHELL]);
  const variables = Object.keys(process.env).filter((name) => /^\w+$/.test(name) && !given.has(name));
  const files = ignoredFiles(machine);
  const words = [...new Set([...variables, ...files.map(stemOf)])].filter(Boolean);
  const mentioned = new Set([
    ...text.split(/[^\w-]+/),
    ...(searchBase && words.length > 0 ? await wordsInBase(machine, words) : []),
  ]);
  // Libraries load `.env` without being told its name.
  const isWanted = (path: string): boolean =>
    mentioned.has(stemOf(path)) || (searchBase && basename(path).startsWith('.env'));
  const wantedFiles = files.filter(isWanted).slice(0, MOST_TRIED);
  const isOnline = settings.network === 'all';
  return [
    ...ofKind('variable', variables.filter((name) => mentioned.has(name)).sort()),
    ...ofKind(
      'file',
      wantedFiles.filter((path) => isWorthCopying(join(history.repository.root, path))),
    ),
    ...(await namedPaths(machine, text)),
    ...ofKind('port', isOnline ? [] : refusedPorts(machine, text)),
    ...ofKind('network', !isOnline && OFFLINE.test(text) ? ['network'] : []),
  ].filter(({ name }) => !settings.withhold.includes(name));
}
