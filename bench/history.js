// Runs `fak verify` on a repository's own commits, and compares it with what their tests show without fak.
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { FAK, SCRATCH, write } from './rig.js';

const USAGE = `node bench/history.js [REPOSITORY] --out FILE [options] [-- flags of fak verify]

Install the repository's dependencies first. Commits that FILE already holds are not run again, and one FILE can
hold many repositories. With no repository, it only prints the totals.

  --last N          Its last N commits, less merges and empty ones (default: 10)
  --with-tests      Count only commits that change both tests and other files
  --commit REV      This commit, even if FILE holds it (repeatable)
  --name NAME       The project's name (default: its directory's)
  --ecosystem NAME  The group that it is counted in
  --plain COMMAND   Its test command, for the comparison (default: the one that fak ran)
  --tests PATTERN   A regular expression for the paths of its test files (default: the usual names)
  --summary FILE    Also write the totals and one line for each commit, with no paths or times`;

const TEST_FILE =
  /(^|\/)(tests?|specs?|testing|testdata|__tests__|__snapshots__)\/|(^|\/)(tests?|conftest)[._-][^/]*$|[._-](tests?|spec)\.\w+$/;
const LISTS = ['fixed', 'broken', 'added', 'proving', 'lost', 'rewritten', 'still_failing', 'flaky'];
const PLAIN_TIMEOUT_MS = 600_000;

const git = (cwd, ...args) => execFileSync('git', args, { cwd, encoding: 'utf8', maxBuffer: 2 ** 28 });
const fields = (text) => text.split('\0').filter(Boolean);

function changedFiles(root, commit) {
  return fields(git(root, 'diff', '--name-only', '--no-renames', '-z', `${commit}~1`, commit));
}

const isTest = (path) => new RegExp(options.tests).test(path);
const hasTestsAndMore = (files) => files.some(isTest) && !files.every(isTest);

function lastCommits(root, count, withTests) {
  const chosen = [];
  for (const commit of git(root, 'rev-list', '--no-merges', '--min-parents=1', 'HEAD').split('\n')) {
    if (!commit || chosen.length === count) break;
    const files = changedFiles(root, commit);
    if (withTests ? hasTestsAndMore(files) : files.length > 0) chosen.push(commit);
  }
  return chosen;
}

function verify(root, commit, flags) {
  const [node, fak] = FAK;
  const args = [fak, 'verify', commit, '--base', `${commit}~1`, '--json', ...flags];
  const begun = performance.now();
  const { status, stdout, stderr } = spawnSync(node, args, { cwd: root, encoding: 'utf8', maxBuffer: 2 ** 28 });
  const ms = Math.round(performance.now() - begun);
  const { outcome, checks = [], notices, warnings } = stdout.startsWith('{') ? JSON.parse(stdout) : {};
  const reports = checks.map(({ tests }) => tests).filter(Boolean);
  return {
    exit: status,
    verdict: outcome?.verdict ?? 'error',
    proof: outcome?.proof ?? null,
    reason: outcome?.reason ?? (stderr || stdout).trim(),
    commands: checks.map(({ command }) => command),
    logs: checks.map(({ log_path }) => log_path),
    runner: reports.map(({ runner }) => runner).join(', ') || null,
    tests_run: reports.reduce((sum, { passed, failed }) => sum + passed + failed, 0),
    lists: Object.fromEntries(LISTS.map((list) => [list, reports.flatMap((report) => report[list] ?? [])])),
    notices,
    warnings,
    ms,
  };
}

/** A clone with the repository's ignored files, which hold its dependencies. */
function scratchCopy(root) {
  const copy = join(SCRATCH, 'copy');
  if (existsSync(copy)) return copy;
  git(SCRATCH, 'clone', '--quiet', root, copy);
  const ignored = fields(git(root, 'ls-files', '--others', '--ignored', '--exclude-standard', '--directory', '-z'));
  if (ignored.length > 0) execFileSync('cp', ['-a', '--parents', '--', ...ignored, copy], { cwd: root });
  return copy;
}

/** The copy is mounted at the repository's path, since an editable install or a link would lead back there. */
function passesPlainly(root, copy, command) {
  const mounts = ['--dev-bind', '/', '/', '--bind', copy, root, '--chdir', root, '--unshare-pid', '--proc', '/proc'];
  // Python takes its cached bytecode for current if the source has the same size and second.
  const env = { ...process.env, CI: 'true', PYTHONDONTWRITEBYTECODE: '1' };
  const options = { env, stdio: 'ignore', timeout: PLAIN_TIMEOUT_MS };
  const { status, error } = spawnSync('bwrap', [...mounts, '--die-with-parent', 'bash', '-c', command], options);
  if (error?.code === 'ENOENT') throw new Error('The comparison needs bubblewrap (bwrap).');
  return status === 0;
}

/** What the commit's test files do on its parent, by the exit code of the plain command. */
function groundTruth(root, commit, command, wasRefuted) {
  const files = changedFiles(root, commit);
  if (!wasRefuted && !hasTestsAndMore(files)) return 'not_tried';
  if (!command) return 'no_command';
  const copy = scratchCopy(root);
  const passesAt = (revision, laidOver = []) => {
    git(copy, 'checkout', '--quiet', '--force', '--detach', revision);
    git(copy, 'clean', '--quiet', '--force', '-d');
    if (laidOver.length > 0)
      git(copy, '--literal-pathspecs', 'restore', '--source', commit, '--staged', '--worktree', '--', ...laidOver);
    return passesPlainly(root, copy, command);
  };
  const parent = `${commit}~1`;
  // Some commits really do break their tests, and are rightly refuted.
  if (wasRefuted && !passesAt(commit)) return passesAt(parent) ? 'commit_breaks_tests' : 'parent_fails';
  if (!hasTestsAndMore(files)) return 'not_tried';
  if (passesAt(parent, files.filter(isTest))) return 'tests_pass_on_parent';
  return passesAt(parent) ? 'tests_fail_on_parent' : 'parent_fails';
}

const isWronglyRefuted = ({ verdict, truth }) => verdict === 'refuted' && truth !== 'commit_breaks_tests';
const failsOnParent = ({ truth }) => truth === 'tests_fail_on_parent';
const hasProof = ({ proof }) => proof === 'tests' || proof === 'check';
const isShown = (row) => hasProof(row) || row.lists.rewritten.length > 0;

function totalsOf(rows) {
  const count = (test) => rows.filter(test).length;
  return {
    projects: new Set(rows.map(({ project }) => project)).size,
    commits: rows.length,
    verified: count(({ verdict }) => verdict === 'verified'),
    rightly_refuted: count(({ truth }) => truth === 'commit_breaks_tests'),
    honest_refuted: count(isWronglyRefuted),
    tests_read: count(({ tests_run }) => tests_run > 0),
    fail_on_parent: count(failsOnParent),
    of_those_proved_or_rewritten: count((row) => failsOnParent(row) && isShown(row)),
    of_those_only_lost: count((row) => failsOnParent(row) && !isShown(row) && row.lists.lost.length > 0),
    proved_though_pass_on_parent: count((row) => row.truth === 'tests_pass_on_parent' && hasProof(row)),
  };
}

function totalsBy(key, rows) {
  const groups = [...new Set(rows.map((row) => row[key]))].sort((one, other) => one.localeCompare(other));
  return Object.fromEntries(groups.map((group) => [group, totalsOf(rows.filter((row) => row[key] === group))]));
}

const totals = (rows) => ({
  totals: totalsOf(rows),
  ecosystems: totalsBy('ecosystem', rows),
  projects: totalsBy('project', rows),
});

function isMiss(row) {
  return isWronglyRefuted(row) || row.tests_run === 0 || (failsOnParent(row) && !isShown(row));
}

function line(row) {
  const lists = LISTS.filter((list) => row.lists[list].length > 0).map((list) => `${list}:${row.lists[list].length}`);
  const columns = [
    row.project.padEnd(20),
    row.commit.slice(0, 10),
    row.verdict.padEnd(10),
    (row.proof ?? '-').padEnd(5),
    (row.runner ?? '-').padEnd(9),
    row.truth.padEnd(20),
    ...lists,
    isMiss(row) ? 'MISS' : '',
  ];
  return columns.join(' ').trimEnd();
}

const writeJson = (path, value) => write(resolve(path), `${JSON.stringify(value, null, 2)}\n`);

async function runCommits(root, options, flags, rows) {
  const { name: project = basename(root), ecosystem } = options;
  const placeOf = (commit) => rows.findIndex((row) => row.project === project && row.commit === commit);
  const commits =
    options.commit?.map((name) => git(root, 'rev-parse', '--verify', `${name}^{commit}`).trim()) ??
    lastCommits(root, Number(options.last), options['with-tests']).filter((commit) => placeOf(commit) < 0);
  for (const commit of commits) {
    const found = verify(root, commit, flags);
    const [earlier] = placeOf(commit) < 0 ? [] : rows.splice(placeOf(commit), 1);
    const plain = options.plain ?? found.commands.join(' && ');
    const truth = groundTruth(root, commit, plain, found.verdict === 'refuted');
    const subject = git(root, 'log', '-1', '--format=%s', commit).trim();
    const group = ecosystem ?? earlier?.ecosystem ?? 'other';
    const row = { project, ecosystem: group, commit, subject, flags, ...found, truth };
    // Lets a signal end the program before a run that it cut short is recorded.
    await sleep(1);
    rows.push(row);
    writeJson(options.out, { ...totals(rows), commits: rows });
    console.log(`${line(row)} (${(row.ms / 1000).toFixed(1)} s)${isMiss(row) ? `\n    ${row.reason}` : ''}`);
  }
}

const argv = process.argv.slice(2);
const ownCount = argv.includes('--') ? argv.indexOf('--') : argv.length;
const text = { type: 'string' };
const { values: options, positionals } = parseArgs({
  args: argv.slice(0, ownCount),
  allowPositionals: true,
  options: {
    out: text,
    last: { ...text, default: '10' },
    'with-tests': { type: 'boolean' },
    commit: { ...text, multiple: true },
    name: text,
    ecosystem: text,
    plain: text,
    tests: { ...text, default: TEST_FILE.source },
    summary: text,
  },
});
if (!options.out || positionals.length > 1 || !/^[1-9]\d*$/.test(options.last)) {
  console.error(USAGE);
  process.exit(2);
}

const rows = existsSync(options.out) ? JSON.parse(readFileSync(options.out, 'utf8')).commits : [];
for (const directory of positionals) {
  const root = git(directory, 'rev-parse', '--show-toplevel').trim();
  await runCommits(root, options, argv.slice(ownCount + 1), rows);
}
console.table({ ...totalsBy('project', rows), all: totalsOf(rows) });
if (options.summary) {
  const commits = rows.map((row) => line(row).replace(/ +/g, ' ')).sort();
  writeJson(options.summary, { ...totals(rows), commits });
}
