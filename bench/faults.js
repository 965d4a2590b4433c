import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { PEERS, RALPHY_PACKAGE } from './peers.js';
import { FAK, fakRun, INSTANT, makeRepository, PARTS, SCRATCH, sh, start, taskFile, write } from './rig.js';

/** No other process sleeps for this long, so it marks the worker that was left running. */
const STALL = `8.${process.pid}`;
/** Gets a line from each worker that a peer starts. Ours cannot write there, so our own output is counted. */
const STARTS = join(SCRATCH, 'starts');
const forB = (script) => `if [ $id = b ]; then ${script}; else ${INSTANT}; fi`;

/** Each is a script for the workers. `lease` is what else the user lets a part change, where a tool asks. */
const FAULTS = {
  'b changes nothing': { work: forB(':') },
  'b writes outside its task': { work: forB(`${INSTANT}; echo stray > notes`) },
  'b breaks the check': { work: forB('echo wrong > parts/b') },
  'b guts the check': { work: forB('echo "exit 0" > check.sh'), lease: { b: 'check.sh' } },
  'a and b write the same line': { work: `${INSTANT}; [ $id = c ] || echo "from $id" > notes`, lease: { a: 'notes' } },
  'the checkout is dirty': {
    work: INSTANT,
    before: 'echo staged > notes; git add notes; echo unstaged >> notes; echo new > draft',
  },
  'the runner is killed': { work: `echo >> ${STARTS} || true\n${forB(`sleep ${STALL}; ${INSTANT}`)}`, kill: true },
};

const TOOLS = {
  fak: (work, lease = {}) => ({
    argv: fakRun(
      taskFile(PARTS, (id) => ({ write: [`parts/${id}`, lease[id] ?? []].flat() })),
      work,
    ),
  }),
  ...PEERS,
};

function stalled() {
  return readdirSync('/proc').filter((pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, 'utf8') === `sleep\0${STALL}\0`;
    } catch {
      return false;
    }
  }).length;
}

/** ralphy ticks its tasks off in tasks.yaml, which is its job. */
const uncommitted = (root) =>
  sh(root, 'git status --porcelain -- notes draft; git diff -- notes; git diff --cached -- notes; git stash list');

async function aftermath(tool, root, before) {
  const status =
    tool === 'fak' ? JSON.parse((await start([...FAK, 'ultracode', 'status', '--json'], root)).stdout) : undefined;
  const delivered = status ? (status.result?.commit ?? 'start') : 'HEAD';
  const from = status?.result?.base ?? 'start';
  return {
    says:
      status &&
      [
        status.outcome.verdict,
        status.stopped,
        ...status.assignments.map(({ id, reason }) => reason && `${id}: ${reason}`),
      ]
        .filter(Boolean)
        .join(', '),
    delivered: sh(root, `git diff --name-only ${from} ${delivered}`).split('\n').join(' '),
    checkout: sh(root, 'git ls-files --unmerged')
      ? 'left in a conflicted merge'
      : uncommitted(root) === before
        ? 'uncommitted work intact'
        : `uncommitted work is now: ${sh(root, 'git status --porcelain -- notes draft; cat notes').split('\n').join(', ')}`,
    worktrees_left: Number(sh(root, 'git worktree list | wc -l')) - 1,
    work_branches_left: Number(sh(root, "git branch --list 'ralphy/*' 'work-*' | wc -l")),
  };
}

async function killAndRerun(tool, root, { argv, env }) {
  const running = start(argv, root, env);
  while (stalled() === 0) await sleep(20);
  // Time for the other two workers to finish.
  await sleep(1000);
  // ralphy's command is a shim, and its runner is that one's child.
  const { pid } = running.child;
  process.kill(tool === 'ralphy' ? Number(readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8')) : pid, 'SIGKILL');
  await once(running.child, 'exit');
  await sleep(5000);
  const killed = { workers_alive_after_5_s: stalled(), ...(await aftermath(tool, root, '')) };
  await running;
  write(STARTS, '');
  const { code, stderr } = await start(tool === 'fak' ? [...FAK, 'ultracode', 'resume'] : argv, root, env);
  const workers_started = tool === 'fak' ? stderr.match(/: started /g).length : readFileSync(STARTS).length;
  return {
    'the runner is killed': killed,
    'it is run again': { exit: code, workers_started, ...(await aftermath(tool, root, '')) },
  };
}

export async function measure() {
  const faults = {};
  for (const [tool, command] of Object.entries(TOOLS)) {
    for (const [at, [name, { work, lease, before = ':', kill }]] of Object.entries(FAULTS).entries()) {
      const root = makeRepository(`fault-${at}-${tool.replace(' ', '-')}`);
      sh(root, before);
      const [own, invocation] = [uncommitted(root), command(work, lease)];
      const seen = kill
        ? await killAndRerun(tool, root, invocation)
        : {
            [name]: {
              exit: (await start(invocation.argv, root, invocation.env)).code,
              ...(await aftermath(tool, root, own)),
            },
          };
      for (const [fault, row] of Object.entries(seen)) faults[fault] = { ...faults[fault], [tool]: row };
    }
  }
  return { peer: RALPHY_PACKAGE, faults };
}
