import { randomUUID } from 'node:crypto';
import { renameSync, statSync, writeFileSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';
import manifest from '../../package.json' with { type: 'json' };
import { realPaths } from '../sandbox/hidden.ts';
import { digest, shortDigest } from '../support/digest.ts';
import { capture } from '../support/exec.ts';
import { readIfThere } from '../support/files.ts';
import { repositoryCache } from '../workspace/cache/cache.ts';
import { joinRecords } from '../workspace/file-names.ts';
import type { Machine } from './machine.ts';
import { variablesOfChecks } from './place.ts';

/** The user's own test runs and dev servers write these among the dependencies all the time. */
const TOOL_CACHES = ['.cache', '.vite', '.vite-temp', '.vitest', '.tmp', '__pycache__'];
/** The user may show a directory of any size. One that takes longer to look through counts as changed. */
const MOST_LOOK_MS = 1000;

const SKIP_CACHES = TOOL_CACHES.flatMap((name) => ['-name', name, '-prune', '-o']);

type HasChanged = (stamp: string, paths: readonly string[]) => Promise<boolean>;

async function dependenciesChanged(stamp: string, paths: readonly string[]): Promise<boolean> {
  const find = `find "$@" ${SKIP_CACHES.join(' ')} -cnewer "$0" -print -quit`;
  const { stdout } = await capture(['xargs', '-0', '/bin/sh', '-c', find, stamp], { input: joinRecords([...paths]) });
  return stdout.length > 0;
}

async function shownFilesChanged(stamp: string, paths: readonly string[]): Promise<boolean> {
  const find = ['find', ...paths, ...SKIP_CACHES, '-cnewer', stamp, '-print', '-quit'];
  const { code, stdout } = await capture(find, { timeout: MOST_LOOK_MS });
  return code === undefined || stdout.length > 0;
}

/** A token that stays the same until something under these paths changes. */
async function versionOf({ history }: Machine, paths: readonly string[], changedSince: HasChanged): Promise<string> {
  if (paths.length === 0) return '';
  const stamp = join(repositoryCache(history.repository), `dependencies-${shortDigest(paths.join('\0'))}`);
  const known = readIfThere(stamp);
  if (known && !(await changedSince(stamp, paths))) return known;
  const version = randomUUID();
  writeFileSync(`${stamp}.${version}`, version);
  renameSync(`${stamp}.${version}`, stamp);
  return version;
}

/** Stands for the files beside the repository that checks can read, such as a script that `--allow-read` shows. */
export function shownFilesVersion(machine: Machine): Promise<string> {
  return versionOf(machine, realPaths(machine.workspaces.shownPaths), shownFilesChanged);
}

/** A digest of what a check's result depends on, beside its base, its tree and its command. */
export async function readSurroundings(machine: Machine): Promise<string> {
  const { settings, sandbox, workspaces } = machine;
  const { setup, allow_ports, allow_read, network, check_timeout_ms, check_concurrency } = settings;
  const variables = variablesOfChecks(machine).map((name) => [name, process.env[name]]);
  // Installing a program changes its directory.
  const programDirectories = (process.env.PATH ?? '').split(delimiter).filter(isAbsolute);
  const programs = programDirectories.map((directory) => statSync(directory, { throwIfNoEntry: false })?.mtimeMs);
  const confinement = [sandbox.kind, allow_ports, allow_read, network, check_timeout_ms, check_concurrency];
  const dependencies = [setup, programs, await versionOf(machine, workspaces.dependencyPaths, dependenciesChanged)];
  return digest(JSON.stringify([manifest.version, variables, confinement, dependencies]));
}
