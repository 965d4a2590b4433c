import { execFileSync, spawn } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { test as base, expect } from 'vitest';
import { removeTrees } from '../../src/support/files.ts';
import { packageFile } from '../../src/support/installation.ts';
import { AGENT_PROGRAMS, KEY } from './confined.ts';
import { startModel } from './model.ts';

/** `sh check.sh NAME...` is red until those parts say "ready"; `sh guard.sh` is green until one says "BROKEN". */
export const PARTS = {
  'parts/a': 'empty\n',
  'parts/b': 'empty\n',
  'parts/c': 'empty\n',
  'notes/readme': 'first\nsecond\nthird\n',
  'check.sh':
    '[ $# = 0 ] && set -- a b c\nfor part; do grep -q ready parts/$part || { echo "$part is not ready"; exit 1; }; done\n',
  'guard.sh': '! grep -r BROKEN parts\n',
};

export const complete = (id) => `echo ready > parts/${id}`;
export const part = (id, more) => ({
  id,
  text: `Complete ${id}.`,
  write: [`parts/${id}`],
  checks: [`sh check.sh ${id}`],
  ...more,
});
export const taskOf = (assignments = ['a', 'b', 'c'].map((id) => part(id)), more = {}) => ({
  schema: 'fak-orchestration-task/1',
  id: 'parts',
  text: 'Complete the parts.',
  assignments,
  ...more,
});

/** Flags for `command` workers. One with no script of its own completes its part. */
export function shellWorkers(scripts = {}) {
  const cases = Object.entries({ ...scripts, '*': scripts['*'] ?? complete('$FAK_ASSIGNMENT') });
  return [
    '--agent-command',
    `case $FAK_ASSIGNMENT in\n${cases.map(([id, script]) => `${id})\n${script}\n;;`).join('\n')}\nesac`,
  ];
}

export const NO_REPAIRS = ['--max-repairs', '0'];

/** Resolves to the first truthy value of `look`, for what announces itself by no event. The test's time-out ends it. */
export async function eventually(look) {
  for (;;) {
    const value = await look();
    if (value) return value;
    await sleep(25);
  }
}

/** Asserts a run's verdict, its exit code, and each named assignment's rejection reason or state. Returns the status. */
export function expectOutcome({ code, json, stdout, stderr }, verdict, assignments = {}) {
  const states = Object.fromEntries((json?.assignments ?? []).map(({ id, reason, state }) => [id, reason ?? state]));
  const story = `${stderr.slice(-3000)}\n${json?.outcome?.reason ?? stdout}\n${json?.stop_tail ?? ''}`;
  expect({ verdict: json?.outcome?.verdict, code, states }, story).toMatchObject({
    verdict,
    code: { verified: 0, partial: 4, refuted: 5, unverified: 6 }[verdict],
    states: assignments,
  });
  return json;
}

/** A scratch home and repository, in which the built `fak` is used from outside. */
export class World {
  #closers = [];
  #tasks = 0;

  constructor() {
    this.root = realpathSync(mkdtempSync('/var/tmp/fak-test-'));
    this.repo = join(this.root, 'the project');
    this.home = join(this.root, 'home');
    this.env = {
      PATH: [AGENT_PROGRAMS, dirname(process.execPath), '/usr/local/bin', '/usr/bin', '/bin'].join(':'),
      HOME: this.home,
      LANG: 'C.UTF-8',
      GIT_CONFIG_NOSYSTEM: '1',
      GIT_OPTIONAL_LOCKS: '0',
      CODEX_API_KEY: KEY,
      ANTHROPIC_API_KEY: KEY,
    };
    mkdirSync(this.repo);
    this.write({ [join(this.home, '.gitconfig')]: '[user]\nname = Tester\nemail = tester@example.invalid\n' });
  }

  /** Makes the repository, with these files in its first commit. */
  init(files = PARTS) {
    this.write(files);
    this.sh('git init -q -b main; git add -A; git commit -q -m Start');
    return this;
  }

  write(files) {
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(dirname(resolve(this.repo, name)), { recursive: true });
      writeFileSync(resolve(this.repo, name), content);
    }
  }

  read = (name) => readFileSync(resolve(this.repo, name), 'utf8');
  exists = (name) => existsSync(resolve(this.repo, name));
  #exec = (file, args) =>
    execFileSync(file, args, { cwd: this.repo, env: this.env, encoding: 'utf8', stdio: 'pipe' }).trim();
  sh = (script) => this.#exec('sh', ['-ec', script]);
  git = (...args) => this.#exec('git', args);

  /** A digest of all that a run must leave alone: files with their modes and times, index, HEAD, stash and config. */
  fingerprint = () =>
    this.sh(`find . -name .git -prune -o ! -type d -printf '%p %m %T@ %l\\n' -type f -exec cksum {} + | sort
      git rev-parse HEAD; git stash list; for name in index HEAD config; do cksum < "$(git rev-parse --git-path $name)"; done`);

  taskFile(task) {
    const path = join(this.root, `task-${this.#tasks++}.yaml`);
    writeFileSync(path, typeof task === 'string' ? task : JSON.stringify(task));
    return path;
  }

  /** Starts any program. The promise gives `{code, stdout, stderr, json}`, and carries the `child`. */
  start(file, args, { cwd = this.repo, env, ...options } = {}) {
    const child = spawn(file, args, {
      cwd,
      env: { ...this.env, ...env },
      stdio: ['ignore', 'pipe', 'pipe'],
      ...options,
    });
    this.#closers.push(() => child.kill('SIGKILL'));
    const printed = { stdout: '', stderr: '' };
    for (const name of Object.keys(printed))
      child[name].setEncoding('utf8').on('data', (text) => (printed[name] += text));
    const ended = new Promise((resolve) => child.on('close', resolve)).then((code) => ({
      code,
      ...printed,
      json: /^\{\n.*\n\}\n$/s.test(printed.stdout) ? JSON.parse(printed.stdout) : undefined,
    }));
    return Object.assign(ended, { child });
  }

  fak = (args, options) => this.start(process.execPath, [packageFile('bin/fak.js'), ...args.flat()], options);
  ultracode = (...args) => this.fak(['ultracode', ...args]);
  run = (task, ...flags) => this.ultracode('run', '--task', this.taskFile(task), '--json', ...flags);
  launch = (task, ...flags) => this.ultracode('--task', this.taskFile(task), '--launch', '--json', ...flags);
  status = async (...args) => (await this.ultracode('status', '--json', ...args)).json;

  /** Runs a line as it would be pasted into a shell, such as a status's `next`. */
  paste = (line) =>
    this.start('sh', ['-c', `fak() { "$0" "$FAK" "$@"; }; ${line}`, process.execPath], {
      env: { FAK: packageFile('bin/fak.js') },
    });

  /** Starts a scripted model (see model.ts). Its `flags` point a run at it. */
  async model(script, backend = 'codex') {
    const model = await startModel(backend, script);
    this.#closers.push(() => model.close());
    return { ...model, flags: ['--backend', backend, '--upstream', model.url] };
  }

  async close() {
    for (const close of this.#closers) close();
    if (!process.env.KEEP) await removeTrees([this.root]);
  }
}

/** Vitest's `test`, with an empty `world` for each case. */
export const test = base.extend({
  world: async ({ task: _task }, use) => {
    const world = new World();
    await use(world);
    await world.close();
  },
});
