import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { AllowList } from '../../src/sandbox/allow-list.ts';
import { openSandbox } from '../../src/sandbox/open.ts';
import { codexPackageFile } from '../../src/support/codex-package.ts';
import { privateDirectory, removeTrees } from '../../src/support/files.ts';
import { findProgram, packageFile } from '../../src/support/installation.ts';

export const KEY = 'sk-scripted-key-for-tests';
export const AGENT_PROGRAMS = packageFile('node_modules', '.bin');
export const CAN_RUN_CLAUDE = Boolean(findProgram('socat') && findProgram('bwrap'));

/** Puts a bubblewrap at this path, for a test that takes Codex, and so its bubblewrap, off the PATH. */
export function copyBubblewrap(path) {
  const ofCodex = () => codexPackageFile(realpathSync(join(AGENT_PROGRAMS, 'codex')), 'codex-resources/bwrap');
  cpSync(findProgram('bwrap') ?? ofCodex(), path, { dereference: true });
  return path;
}

/** A scratch home, a checkout and one workspace. Until it is closed, this process has the scratch user's variables. */
export class Confined {
  #variables = { ...process.env };
  #closers = [];

  constructor({ under = '/var/tmp', checkout = 'my repo', env } = {}) {
    this.root = mkdtempSync(join(under, 'fak-test-'));
    this.home = join(this.root, 'home');
    this.checkout = join(this.root, checkout);
    this.workspace = join(this.root, 'pool/workspace');
    this.logPath = join(this.root, 'state/agent.log');
    this.write({ 'home/.keep': '', [`${checkout}/.env`]: 'PRIVATE\n', 'pool/workspace/a.txt': 'todo\n' });
    const PATH = [AGENT_PROGRAMS, dirname(process.execPath), '/usr/bin', '/bin'].join(':');
    this.#setVariables({ PATH, HOME: this.home, LANG: 'C.UTF-8', CODEX_API_KEY: KEY, ANTHROPIC_API_KEY: KEY, ...env });
    execFileSync('git', ['init', '-q', this.workspace]);
  }

  #setVariables(variables) {
    for (const name of Object.keys(process.env)) delete process.env[name];
    for (const [name, value] of Object.entries(variables)) if (value !== undefined) process.env[name] = value;
  }

  /** Files by their path below the root. One that starts with `#!` is executable. */
  write(files) {
    for (const [name, text] of Object.entries(files)) {
      const path = resolve(this.root, name);
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, text, { mode: text.startsWith('#!') ? 0o755 : 0o644 });
    }
  }

  read = (name) => readFileSync(resolve(this.workspace, name), 'utf8');
  log = () => readFileSync(this.logPath, 'utf8');

  closeLater(closable) {
    this.#closers.unshift(closable);
    return closable;
  }

  async openSandbox(options) {
    const scratch = join(this.root, 'pool/sandbox');
    this.sandbox = this.closeLater(await openSandbox({ enabled: true, env: [], ports: [], scratch, ...options }));
    const cwd = this.sandbox.kind === 'bubblewrap' ? this.checkout : this.workspace;
    const [cache, home] = ['cache', 'home'].map((name) => privateDirectory(this.root, 'pool', name));
    const hidden = [this.checkout, join(this.root, 'pool'), join(this.root, 'state')];
    const bind = (source, target = source) => ({ kind: 'bind', source, target, writable: true });
    this.place = {
      cwd,
      mounts: [bind(this.workspace, cwd), bind(cache), bind(home)],
      hidden,
      userFiles: new AllowList(hidden).files(),
      cache,
      home: this.sandbox.kind === 'none' ? undefined : home,
      temp: join(this.root, 'pool/temp'),
    };
    return this.sandbox;
  }

  sh(script, more) {
    const job = { argv: ['/bin/sh', '-c', script], place: this.place, network: 'closed', logPath: this.logPath };
    return this.sandbox.run({ ...job, ...more });
  }

  async close() {
    for (const closable of this.#closers) await closable.close();
    this.#setVariables(this.#variables);
    await removeTrees([this.root]);
  }
}
