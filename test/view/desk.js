import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';

const PROJECT = fileURLToPath(new URL('../..', import.meta.url));
const PATIENCE_MS = 60_000;

/** Where a program is on PATH, if it is. */
export const installed = async (name) => (await execa('sh', ['-c', `command -v ${name}`], { reject: false })).stdout;

/** A user's desk: a scratch home, a repository, the built `fak`, and a real terminal on a tmux server of its own. */
export class Desk {
  #terminalOpen = false;

  constructor(files = { 'README.md': 'A project.\n' }) {
    this.root = mkdtempSync('/var/tmp/fak-desk-');
    this.repo = join(this.root, 'repo');
    const programs = [join(this.root, 'bin'), join(PROJECT, 'node_modules/.bin'), dirname(process.execPath)];
    this.env = {
      PATH: [...programs, process.env.PATH].join(':'),
      HOME: join(this.root, 'home'),
      LANG: 'C.UTF-8',
      CODEX_API_KEY: 'sk-scripted-key-for-tests',
      GIT_CONFIG_NOSYSTEM: '1',
    };
    this.write({
      ...files,
      '../home/.gitconfig': '[user]\nname = Desk\nemail = desk@example.invalid\n',
      '../bin/fak': `#!/bin/sh\nexec node '${join(PROJECT, 'bin/fak.js')}' "$@"\n`,
    });
    this.#run('sh', '-c', 'git init -qb main && git add -A && git commit -qm Start');
  }

  #run(program, ...args) {
    return execFileSync(program, args, { cwd: this.repo, env: this.env, encoding: 'utf8' });
  }

  write(files) {
    for (const [name, text] of Object.entries(files)) {
      const path = join(this.repo, name);
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, text, { mode: text.startsWith('#!') ? 0o755 : 0o644 });
    }
  }

  read(name) {
    return readFileSync(join(this.repo, name), 'utf8');
  }

  /** Holds one confined agent, which runs `wait`, until `open` is called. */
  async gate() {
    const server = createServer().listen(0, '127.0.0.1').unref();
    const arrived = once(server, 'connection');
    await once(server, 'listening');
    const { port } = server.address();
    return {
      flags: ['--allow-port', `${port}`],
      wait: `node -e 'require("net").connect(${port}, "127.0.0.1").resume()'`,
      open: () => void arrived.then(([socket]) => socket.end()),
    };
  }

  /** Writes `../task.json`, and gives the flags that name it. */
  task(assignments, more) {
    const task = { schema: 'fak-orchestration-task/1', id: 'desk', text: 'Finish the files.', assignments, ...more };
    this.write({ '../task.json': JSON.stringify(task) });
    return ['--task', '../task.json'];
  }

  /** `fak ultracode …` with pipes. */
  ultracode(...args) {
    return execa('fak', ['ultracode', ...args], { cwd: this.repo, env: this.env, extendEnv: false, reject: false });
  }

  tmux(...args) {
    return this.#run('tmux', '-u', '-f', '/dev/null', '-S', join(this.root, 'tmux'), ...args);
  }

  openTerminal(columns, rows) {
    this.tmux('new-session', '-d', '-x', `${columns}`, '-y', `${rows}`, `env PATH='${this.env.PATH}' PS1='$ ' sh`);
    this.#terminalOpen = true;
    return this.shows(/^\$/m);
  }

  type(line) {
    this.tmux('send-keys', '-l', line, ';', 'send-keys', 'Enter');
  }

  resize(columns, rows) {
    this.tmux('resize-window', '-x', `${columns}`, '-y', `${rows}`);
  }

  screen(...flags) {
    return this.tmux('capture-pane', '-p', ...flags).trimEnd();
  }

  /** The screen, as soon as it matches all of these. */
  async shows(...patterns) {
    for (const end = Date.now() + PATIENCE_MS; ; await sleep(50)) {
      const screen = this.screen();
      if (patterns.every((pattern) => pattern.test(screen))) return screen;
      if (Date.now() > end) throw new Error(`The screen never showed ${patterns.join(' and ')}:\n${screen}`);
    }
  }

  async close() {
    if (this.#terminalOpen) this.tmux('kill-server');
    await execa('sh', ['-c', 'chmod -R u+rwX "$0"; rm -rf "$0"', this.root], { reject: false });
  }
}
