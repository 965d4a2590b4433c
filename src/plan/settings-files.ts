import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { userDirectory } from '../support/files.ts';
import type { Layer } from './layers.ts';

export function userConfigPath(): string {
  return join(userDirectory('CONFIG'), 'config.yaml');
}

/** The top of the working tree that holds `directory`, found without starting git. */
export function repositoryRoot(directory: string = process.cwd()): string | undefined {
  if (existsSync(join(directory, '.git'))) return directory;
  return dirname(directory) === directory ? undefined : repositoryRoot(dirname(directory));
}

/** Where `fak.yaml` is or would be; undefined outside a repository. */
export function projectFilePath(directory?: string): string | undefined {
  const root = repositoryRoot(directory);
  return root && join(root, 'fak.yaml');
}

export async function readUserConfig(path: string = userConfigPath()): Promise<Layer> {
  return existsSync(path) ? (await import('./settings-formats.ts')).readUserLayer(path) : {};
}

export async function readProjectFile(path: string | undefined = projectFilePath()): Promise<Layer> {
  return path && existsSync(path) ? (await import('./settings-formats.ts')).readProjectLayer(path) : {};
}
