import { spawn } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { privateDirectory } from '../support/files.ts';
import { html } from '../view/report/markup.ts';

const LONGEST_START_MS = 60_000;

export interface Opening {
  /** Only the user can read it. A browser from Snap or Flatpak cannot see the system's temporary directory. */
  directory: string;
  env: NodeJS.ProcessEnv;
  /** Settles once the page was asked for, or is no longer served. */
  done: Promise<unknown>;
}

/**
 * Every user can read a program's arguments, so the browser is given a private file that leads on to the address.
 * Returns false if no browser could be started.
 */
export function openBrowser(address: string, { directory, env, done }: Opening): Promise<boolean> {
  const folder = mkdtempSync(join(privateDirectory(directory), 'opening-'));
  const file = join(folder, 'fak.html');
  const page = html`<!doctype html><meta charset="utf-8"><meta http-equiv="refresh" content="0;url=${address}">
<title>fak</title><a href="${address}">Open fak</a>\n`;
  writeFileSync(file, page.source, { mode: 0o600 });
  const remove = (): void => rmSync(folder, { recursive: true, force: true });
  setTimeout(remove, LONGEST_START_MS).unref();
  void done.then(remove);

  const program = env.BROWSER || (process.platform === 'darwin' ? 'open' : 'xdg-open');
  const child = spawn(program, [pathToFileURL(file).href], { env, detached: true, stdio: 'ignore' });
  child.unref();
  return new Promise((resolve) => {
    const end = (hasOpened: boolean): void => {
      if (!hasOpened) remove();
      resolve(hasOpened);
    };
    child.on('error', () => end(false)).on('exit', (code) => end(code === 0));
    void done.then(() => resolve(true));
  });
}
