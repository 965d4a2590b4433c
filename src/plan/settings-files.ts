import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, isAbsolute, join } from 'node:path';
import type { Layer } from './layers.ts';

export function userConfigPath(env: NodeJS.ProcessEnv = process.env): string {
  const directory = env.XDG_CONFIG_HOME ?? '';
  return join(isAbsolute(directory) ? directory : join(homedir(), '.config'), 'fak', 'config.yaml');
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
