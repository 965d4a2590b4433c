import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { availableParallelism, cpus, loadavg, release, totalmem } from 'node:os';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';

export const PROJECT = fileURLToPath(new URL('..', import.meta.url));
export const FAK = [process.execPath, join(PROJECT, 'bin/fak.js')];
export const PARTS = ['a', 'b', 'c'];

/** Removed at exit. Not under /tmp, which may be memory. */
export const SCRATCH = realpathSync(mkdtempSync('/var/tmp/fak-bench-'));
process.on('exit', () =>
  execFileSync('sh', ['-c', 'chmod -R u+rwx "$0"; rm -rf "$0" || true', SCRATCH], { stdio: 'ignore' }),
);

for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(130));

/** Bare, since a variable such as NODE_EXTRA_CA_CERTS triples Node's start-up and would flatter every ratio. */
export const ENV = {
  PATH: [join(PROJECT, 'node_modules/.bin'), dirname(process.execPath), '/usr/bin', '/bin'].join(':'),
  HOME: join(SCRATCH, 'home'),
  LANG: 'C.UTF-8',
  CODEX_API_KEY: 'sk-scripted-key-for-benchmarks',
};

export function write(path, content, mode) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content, { mode });
  return path;
}
write(join(ENV.HOME, '.gitconfig'), '[user]\nname = Bench\nemail = bench@example.invalid\n[gc]\nauto = 0\n');

export const sh = (cwd, script) =>
  execFileSync('sh', ['-ec', script], { cwd, env: ENV, encoding: 'utf8', stdio: 'pipe', maxBuffer: 2 ** 28 }).trim();

/** Source-like files of about `bytes` each, forty to a directory, two levels deep. */
export function fill(root, count, bytes = 3000) {
  for (let at = 0; at < count; at++) {
    const line = `export const value${at} = ${(at * 2654435761) % 2 ** 32};\n`;
    write(
      join(root, `area${Math.floor(at / 1600)}`, `unit${Math.floor(at / 40)}`, `file${at}.js`),
      line.repeat(Math.ceil(bytes / line.length)),
    );
  }
}

/** A packed repository in which `sh check.sh ID` is red until parts/ID says "ready". */
export function makeRepository(name, files = 0, parts = PARTS) {
  const root = join(SCRATCH, name);
  for (const id of parts) write(join(root, 'parts', id), 'empty\n');
  write(join(root, 'check.sh'), 'for part; do grep -q ready parts/$part || exit 1; done\n');
  write(join(root, 'notes'), 'mine\n');
  write(join(root, '.gitignore'), 'node_modules/\n');
  const tasks = parts.map((id) => `  - title: Complete part ${id}\n    completed: false\n    parallel_group: 1\n`);
  write(join(root, 'tasks.yaml'), `tasks:\n${tasks.join('')}`);
  fill(join(root, 'src'), files);
  // An index that is newer than the files, as it is in a checkout that has stood for a second.
  sh(root, 'git init -q -b main; git add -A; git commit -qm Start; git tag start; git gc -q; sleep 1; git status');
  return root;
}

let taskFiles = 0;
export function taskFile(parts = PARTS, more = () => ({})) {
  const assignments = parts.map((id) => ({
    id,
    text: `Complete part ${id}`,
    write: [`parts/${id}`],
    checks: [`sh check.sh ${id}`],
    ...more(id),
  }));
  return write(
    join(SCRATCH, `task-${taskFiles++}.json`),
    JSON.stringify({ schema: 'fak-orchestration-task/1', id: 'parts', text: 'Complete the parts.', assignments }),
  );
}

export const INSTANT = 'echo ready > parts/$id';
export const fakRun = (task, work = INSTANT) => [
  ...FAK,
  'ultracode',
  'run',
  '--task',
  task,
  '--agent-command',
  `id=$FAK_ASSIGNMENT\n${work}`,
];

/** Starts a program. The promise carries the child, and gives its exit code, output and wall time. */
export function start([file, ...args], cwd, env) {
  const begun = performance.now();
  const child = spawn(file, args, { cwd, env: { ...ENV, ...env }, stdio: ['ignore', 'pipe', 'pipe'] });
  const ended = Promise.all([once(child, 'close'), text(child.stdout), text(child.stderr)]);
  return Object.assign(
    ended.then(([[code], stdout, stderr]) => ({ code, stdout, stderr, ms: performance.now() - begun })),
    { child },
  );
}

/** A time counts only if the program did its job. */
export async function timed(argv, cwd, env) {
  const result = await start(argv, cwd, env);
  if (result.code !== 0) throw new Error(`${argv.join(' ')} exited ${result.code}\n${result.stdout}${result.stderr}`);
  return result;
}

/** The same for a Node program, with the most memory that its own process held. */
export async function timedWithPeak([node, ...args], cwd) {
  const peak = join(SCRATCH, 'peak');
  const report = `require('fs').writeFileSync(${JSON.stringify(peak)}, String(process.resourceUsage().maxRSS))`;
  const preload = write(join(SCRATCH, 'report-peak.cjs'), `process.on('exit', () => ${report});`);
  const result = await timed([node, '--require', preload, ...args], cwd);
  return { ...result, peak_mb: Math.round(readFileSync(peak, 'utf8') / 1024) };
}

export const rounded = (value, digits = 1) => Number(value.toFixed(digits));

/** Runs each contender once a round, in an order that turns, after one round that does not count. */
export async function interleaved(rounds, contenders) {
  const names = Object.keys(contenders);
  const times = Object.fromEntries(names.map((name) => [name, []]));
  for (let round = 0; round <= rounds; round++) {
    for (const name of names.map((_, at) => names[(at + round) % names.length])) {
      const { ms } = await contenders[name](round);
      if (round > 0) times[name].push(rounded(ms));
    }
  }
  const summary = (all) => {
    const sorted = all.toSorted((a, b) => a - b);
    return { median_ms: sorted[sorted.length >> 1], min_ms: sorted[0], max_ms: sorted.at(-1), all_ms: all.join(' ') };
  };
  return Object.fromEntries(names.map((name) => [name, summary(times[name])]));
}

export const ratio = (a, b) => rounded(a.median_ms / b.median_ms, 2);

export function target(what, measured, { most, least }) {
  return {
    what,
    measured,
    target: most === undefined ? `at least ${least}` : `at most ${most}`,
    met: measured <= (most ?? Infinity) && measured >= (least ?? 0),
  };
}

export function machine() {
  return {
    cpu: cpus()[0].model,
    cores: availableParallelism(),
    memory_gb: Math.round(totalmem() / 2 ** 30),
    load_before: rounded(loadavg()[0], 2),
    file_system: sh(SCRATCH, 'df --output=fstype . | tail -n 1'),
    linux: release().split('-')[0],
    node: process.version,
    git: sh(SCRATCH, 'git --version'),
    bubblewrap: sh(SCRATCH, "bwrap --version || echo 'the one in Codex'"),
    codex: sh(SCRATCH, 'codex --version'),
  };
}
