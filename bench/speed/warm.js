// Three workers each mend a module and run its test, in a project that is already built in the checkout. What is timed
// is the second run, on a new commit. The peer is three git worktrees, and it checks nothing once the workers are done.
import { execFileSync } from 'node:child_process';
import { dirname, join } from 'node:path';
import { PEERS } from '../peers.js';
import {
  ENV,
  fakRun,
  INSTANT,
  interleaved,
  makeRepository,
  PARTS,
  ratio,
  rounded,
  SCRATCH,
  sh,
  target,
  taskFile,
  timed,
  write,
} from '../rig.js';
import { PROJECTS } from './warm-projects.js';

const COPIED = ['--no-sandbox'];

function newCommit(root, round) {
  sh(root, `git reset -q --hard start; echo ${round} > notes; git commit -qam "Round ${round}"; sync`);
}

function environmentOf({ programs, env }) {
  const directoryOf = (name) => dirname(execFileSync('sh', ['-c', `command -v ${name}`], { encoding: 'utf8' }));
  return { ...env, PATH: [ENV.PATH, ...programs.map(directoryOf)].join(':') };
}

async function builtCheckout(name, project, env) {
  const root = join(SCRATCH, name);
  for (const [path, text] of Object.entries({ ...project.files, notes: '' })) write(join(root, path), text);
  project.fetch(root);
  sh(root, 'git init -q -b main; git add -A; git commit -qm Start; git tag start');
  await timed(['sh', '-c', project.build], root, env);
  return root;
}

async function builds(name, project, flags = []) {
  const env = environmentOf(project);
  const root = await builtCheckout(name, project, env);
  const work = `sed -i 's/a - b/a + b/' ${project.module('$id')}\n${project.test('$id').replaceAll("'", '"')} || exit`;
  const task = taskFile(PARTS, (id) => ({ write: [project.module(id)], checks: [project.test(id)] }));
  const secondsOf = async (argv, round) => {
    newCommit(root, round);
    return rounded((await timed(argv, root, env)).ms / 1000);
  };
  const fak = [...fakRun(task, work), ...flags];
  const first_run_s = await secondsOf(fak, 1);
  const second_run_s = await secondsOf(fak, 2);
  const worktrees_s = await secondsOf(PEERS['shell loop'](`${project.inWorktree ?? ''}\n${work}`).argv, 3);
  // The loop does not stop when a worker's test fails, but that worker then commits nothing.
  for (const id of PARTS) sh(root, `grep -q 'a + b' ${project.module(id)}`);
  return { first_run_s, second_run_s, worktrees_s, over_worktrees: rounded(second_run_s / worktrees_s, 2) };
}

/** With instant workers and checks, all the time goes into making workspaces. */
async function copies(files, rounds) {
  const root = makeRepository(`copied-${files}`, files);
  const contender = (argv) => (round) => {
    newCommit(root, round);
    return timed(argv, root);
  };
  const fak = fakRun(taskFile());
  const times = await interleaved(rounds, {
    copies: contender([...fak, ...COPIED]),
    overlays: contender(fak),
    worktrees: contender(PEERS['shell loop'](INSTANT).argv),
  });
  return { ...times, over_worktrees: ratio(times.copies, times.worktrees) };
}

const CASES = {
  cargo: () => builds('cargo', PROJECTS.cargo),
  cmake: () => builds('cmake', PROJECTS.cmake),
  go: () => builds('go', PROJECTS.go),
  typescript: () => builds('typescript', PROJECTS.typescript),
  'copied-tiny': () => copies(0, 5),
  'copied-large': () => copies(20_000, 1),
};
/** These take minutes, and run only when they are named. */
const MORE_CASES = {
  'copied-cargo': () => builds('copied-cargo', PROJECTS.cargo, COPIED),
  'copied-cmake': () => builds('copied-cmake', PROJECTS.cmake, COPIED),
  'copied-go': () => builds('copied-go', PROJECTS.go, COPIED),
};

export async function measure(chosen = Object.keys(CASES)) {
  const all = { ...CASES, ...MORE_CASES };
  const unknown = chosen.find((name) => !Object.hasOwn(all, name));
  if (unknown) throw new Error(`There is no case ${unknown}. Choose from: ${Object.keys(all).join(', ')}.`);
  const cases = {};
  for (const name of chosen) {
    cases[name] = await all[name]();
    console.log(`  ${name}: ${JSON.stringify(cases[name])}`);
  }
  const cargo = cases.cargo && target('Cargo, over three worktrees', cases.cargo.over_worktrees, { most: 0.25 });
  return { targets: cargo ? [cargo] : [], ...cases };
}
