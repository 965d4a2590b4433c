import { cpSync, mkdtempSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { installedProgram, VENDORS } from '../agents/backends.ts';
import { commitScratchRepository } from '../app/scratch-repository.ts';
import { privateDirectory } from '../support/files.ts';
import { packageFile } from '../support/installation.ts';

/** Moves this process into a fresh copy of the demo project, away from the user's logins, settings and cache. */
export async function enterDemoProject(): Promise<string> {
  // In a clone of fak, Codex is among the dev dependencies.
  process.env.PATH = [process.env.PATH, packageFile('node_modules/.bin')].join(delimiter);
  // Without it there is no demo, so nothing is made.
  installedProgram(VENDORS.codex);
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'fak-demo-')));
  const project = join(root, 'text-utils');
  cpSync(packageFile('fixtures/demo/project'), project, { recursive: true });
  await commitScratchRepository(project, 'Add three empty modules and their tests');
  process.chdir(project);
  Object.assign(process.env, {
    CODEX_HOME: privateDirectory(root, 'codex'),
    CODEX_API_KEY: 'not-a-real-key-for-the-demo',
    XDG_CACHE_HOME: join(root, 'cache'),
    XDG_CONFIG_HOME: join(root, 'config'),
  });
  return project;
}
