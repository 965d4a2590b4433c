import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import type { Mount } from '../sandbox/contract.ts';
import { isWithin } from '../support/files.ts';
import { installedProgram } from './backends.ts';
import type { Vendor } from './vendor.ts';

const RELOCATED = '/run/fak-agent';

export interface Program {
  path: string;
  mounts: Mount[];
}

/** The largest directory around a program that may hold files it needs, and that holds none of the `covered` ones. */
function installationOf(file: string, covered: string[]): string {
  const modules = /^.*?\/node_modules(?=\/)/.exec(file)?.[0];
  const packaged = existsSync(join(file, '../../codex-package.json')) ? join(file, '../..') : undefined;
  const holdsCovered = (root: string): boolean => covered.some((directory) => isWithin(directory, root));
  return [packaged, modules, dirname(file)].find((root) => root && !holdsCovered(root)) ?? file;
}

/**
 * How to start an agent where the directories `covered` are hidden or lead to a workspace. An installation inside one is
 * mounted elsewhere, read-only: a worker's copy of it must never run with the login in sight.
 */
export function locateProgram(vendor: Vendor, covered: string[]): Program {
  const onPath = installedProgram(vendor);
  const real = realpathSync.native(onPath);
  const native = vendor.nativeProgram?.(real);
  const isCovered = (path: string): boolean => covered.some((directory) => isWithin(path, directory));
  const file = native ?? real;
  // A version manager's shim goes by the name that it was called with.
  if (!isCovered(file)) return { path: native ?? (isCovered(onPath) ? real : onPath), mounts: [] };
  const source = installationOf(file, covered);
  const target = join(RELOCATED, basename(source));
  return { path: join(target, relative(source, file)), mounts: [{ kind: 'bind', source, target, writable: false }] };
}
