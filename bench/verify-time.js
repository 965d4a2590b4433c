// Times `fak verify` on a repository's last commit, laid on its parent as uncommitted work, beside its plain test command.
import { execFileSync } from 'node:child_process';
import { appendFileSync, existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { loadavg } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { FAK, machine, rounded, SCRATCH, target, timed, write } from './rig.js';

const USAGE = `node bench/verify-time.js REPOSITORY --edit FILE --out FILE [options] [-- flags of fak verify]

Check out a fix that has a test, and install the dependencies first. It works on a copy.

  --edit FILE   The product's file to which a further edit adds a comment
  --out FILE    Where the figures go. One file can hold many repositories
  --name NAME   The project's name (default: its directory's)
  --rounds N    How often all but the first use is timed (default: 3)
  --realtime    Gives each timed command precedence over all other work, with chrt. It needs root`;

const MOST_TIMES_THE_SUITE = { first_use: 2.5, no_base_results: 2.5, further_edit: 1.5 };

const text = { type: 'string' };
const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: { edit: text, out: text, name: text, rounds: { ...text, default: '3' }, realtime: { type: 'boolean' } },
});
const [repository, ...flags] = positionals;
if (!repository || !options.edit || !options.out || !/^[1-9]\d*$/.test(options.rounds)) {
  console.error(USAGE);
  process.exit(2);
}

const root = join(SCRATCH, 'project');
const cache = join(SCRATCH, 'cache');
const git = (...args) => execFileSync('git', args, { cwd: root, encoding: 'utf8' }).trim();
// The toolchains are the user's own, so their variables are needed.
const env = { ...process.env, NODE_EXTRA_CA_CERTS: undefined };

async function timeInProject(argv, variables) {
  if (!options.realtime) return timed(argv, root, { ...env, ...variables });
  const result = await timed(['chrt', '-r', '1', ...argv], root, { ...env, ...variables });
  // The other work gets its turn.
  await sleep(result.ms);
  return result;
}

async function verify() {
  const argv = [...FAK, 'verify', '--base', 'HEAD', '--json', ...flags];
  const { ms, stdout } = await timeInProject(argv, { XDG_CACHE_HOME: cache });
  const { checks } = JSON.parse(stdout);
  const logs = readdirSync(dirname(checks[0].log_path)).filter((name) => name.startsWith('check-'));
  return { ms, starts: logs.length, command: checks.map(({ command }) => command).join(' && ') };
}

/** Go would replay the results of its last run. */
const runSuite = (command) => timeInProject(['bash', '-c', command], { CI: 'true', GOFLAGS: '-count=1' });

function forgetBaseResults() {
  for (const name of readdirSync(join(cache, 'fak')))
    rmSync(join(cache, 'fak', name, 'base-checks'), { recursive: true, force: true });
}

function summary(runs) {
  const times = runs.map(({ ms }) => Math.round(ms));
  const median_ms = times.toSorted((a, b) => a - b)[times.length >> 1];
  return { median_ms, all_ms: times.join(' '), starts_of_the_command: runs.at(-1).starts };
}

execFileSync('cp', ['-a', resolve(repository), root]);
const commit = git('rev-parse', 'HEAD');
git('reset', '--quiet', 'HEAD~1');
const load = rounded(loadavg()[0], 2);

const firstUse = await verify();
const { command } = firstUse;
const runs = { suite: [], suite_after_edit: [], first_use: [firstUse], no_base_results: [], further_edit: [] };
await runSuite(command);
for (let round = 1; round <= Number(options.rounds); round++) {
  runs.suite.push(await runSuite(command));
  forgetBaseResults();
  runs.no_base_results.push(await verify());
  appendFileSync(join(root, options.edit), `${/\.(py|rb)$/.test(options.edit) ? '#' : '//'} Edit ${round}.\n`);
  runs.further_edit.push(await verify());
  runs.suite_after_edit.push(await runSuite(command));
}

const times = Object.fromEntries(Object.entries(runs).map(([state, all]) => [state, summary(all)]));
const targets = Object.entries(MOST_TIMES_THE_SUITE).map(([state, most]) =>
  target(`${state} / suite`, rounded(times[state].median_ms / times.suite.median_ms), { most }),
);
const earlier = existsSync(options.out) ? JSON.parse(readFileSync(options.out, 'utf8')).projects : {};
const measured = { commit, command, flags, realtime: Boolean(options.realtime), load_before: load, ...times, targets };
const projects = { ...earlier, [options.name ?? basename(resolve(repository))]: measured };
const witness = { command: 'node bench/verify-time.js', machine: machine(), projects };
write(resolve(options.out), `${JSON.stringify(witness, null, 2)}\n`);
console.table(times);
console.table(targets);
