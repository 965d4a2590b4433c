import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { packageFile } from '../../src/support/installation.ts';

const FAK = packageFile('bin/fak.js');
const PATIENCE_MS = 60_000;

/** Where a program is on PATH, or nothing. */
export const installed = (name) => spawnSync('sh', ['-c', `command -v ${name}`], { encoding: 'utf8' }).stdout.trim();

/** A real terminal with a shell that knows `fak`, on a tmux server of its own whose socket is in `root`. */
export class Terminal {
  constructor({ root, repo, env }, columns, rows) {
    const bin = join(root, 'terminal-bin');
    mkdirSync(bin);
    writeFileSync(join(bin, 'fak'), `#!/bin/sh\nexec '${process.execPath}' '${FAK}' "$@"\n`, { mode: 0o755 });
    const [program, server] = [installed('tmux'), ['-u', '-f', '/dev/null', '-S', join(root, 'tmux')]];
    this.tmux = (...args) => execFileSync(program, [...server, ...args], { cwd: repo, env, encoding: 'utf8' });
    this.tmux(
      'new-session',
      '-d',
      '-x',
      `${columns}`,
      '-y',
      `${rows}`,
      'env',
      `PATH=${bin}:${env.PATH}`,
      'PS1=$ ',
      'sh',
    );
  }

  /** Types a line at a prompt, once there is one. */
  async type(line, prompt = /^\$$/m) {
    await this.shows(prompt);
    this.tmux('send-keys', '-l', line, ';', 'send-keys', 'Enter');
  }

  press = (key) => this.tmux('send-keys', key);
  resize = (columns, rows) => this.tmux('resize-window', '-x', `${columns}`, '-y', `${rows}`);
  screen = (...flags) => this.tmux('capture-pane', '-p', ...flags).trimEnd();
  close = () => this.tmux('kill-server');

  /** The screen, as soon as it matches. */
  async shows(pattern, ...flags) {
    for (const end = Date.now() + PATIENCE_MS; ; await sleep(50)) {
      const screen = this.screen(...flags);
      if (pattern.test(screen)) return screen;
      if (Date.now() > end) throw new Error(`The screen never showed ${pattern}:\n${screen}`);
    }
  }
}
